"""The background, speaker and noise models of one design, and their likelihoods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.engines.subband import frontend, selection
from earmark.engines.subband.systems import Design, Recombination, Selection, Settings
from earmark.stats.gmm import ALL, Bank, Mixture, adapt, fit, moments

# A mixture for each band under likelihood recombination; otherwise one for all bands.
Model = Sequence[Mixture]


def observe(designs: Iterable[Design], samples: Floats) -> dict[Design, Arrays]:
    """For each design: a clip's `cepstra`, which frames are `noise`, and which are `kept` by frame dropping."""
    spectra_of = cache(partial(frontend.spectra_of, samples))

    @cache
    def masks(settings: Settings) -> Arrays:
        spectra = spectra_of(pre_emphasis=settings.pre_emphasis)
        noise = frontend.noise_frames(spectra, margin_db=settings.margin_db)
        snrs_db = frontend.frame_snrs_db(spectra, noise)
        return {"noise": noise, "kept": frontend.kept_frames(snrs_db, least_share=settings.least_kept_share)}

    def cepstra(layout: frontend.Layout, settings: Settings) -> Floats:
        spectra = spectra_of(pre_emphasis=settings.pre_emphasis)
        return layout.cepstra(spectra, low_hz=settings.low_hz, high_hz=settings.high_hz)

    return {each: {"cepstra": cepstra(each.layout, each.settings), **masks(each.settings)} for each in designs}


def training_frames(design: Design, clip: Arrays) -> Floats:
    return clip["cepstra"] if design.settings.train_on_pauses else clip["cepstra"][~clip["noise"]]


def _parts(design: Design) -> list[slice]:
    return design.layout.slices if design.per_band else [ALL]


@dataclass(frozen=True)
class Background:
    """The universal background model, from which speaker and noise models are adapted."""

    design: Design
    model: Model

    @classmethod
    def fit(cls, design: Design, frames: Floats) -> Background:
        components, iterations = design.settings.components, design.settings.iterations
        return cls(
            design, [fit(frames[:, part], components=components, iterations=iterations) for part in _parts(design)]
        )

    def moments(self, frames: Floats) -> Floats:
        """What adaptation needs of some frames. Those of several recordings add up."""
        return np.stack(
            [moments(prior, frames[:, part]) for prior, part in zip(self.model, _parts(self.design), strict=True)]
        )

    def speaker(self, sums: Floats) -> Model:
        settings = self.design.settings
        return [
            adapt(prior, own, relevance=settings.relevance, parameters=settings.adapted)
            for prior, own in zip(self.model, sums, strict=True)
        ]

    def noise(self, clip: Arrays) -> Model:
        """Section IV's adaptive noise model, from the clip's own noise frames.

        Its weights follow the counts. Under the usual rule a component that saw no noise keeps its weight, so the
        noise model stays a good model of speech, and selection discards the evidence against wrong speakers.
        """
        settings, model = self.design.settings, []
        for prior, sums in zip(self.model, self.moments(clip["cepstra"][clip["noise"]]), strict=True):
            counts = sums[:, -1] + settings.noise_prior_frames * prior.weights
            adapted = adapt(prior, sums, relevance=settings.noise_relevance, parameters=settings.noise_adapted)
            model.append(replace(adapted, weights=counts / counts.sum()))
        return model

    def to_array(self) -> Floats:
        """(mixtures, components, weight + means + variances)."""
        return np.stack([np.column_stack([each.weights, each.means, each.variances]) for each in self.model])

    @classmethod
    def from_array(cls, design: Design, array: Floats) -> Background:
        return cls(design, [Mixture(rows[:, 0], *np.hsplit(rows[:, 1:], 2)) for rows in array.astype(float)])


class Streams:
    """Models prepared to give the likelihoods that a recombination adds up."""

    def __init__(self, design: Design, recombination: Recombination, models: Sequence[Model]) -> None:
        marginals = design.layout.slices if recombination == "sfr" else [ALL]
        self._banks = [
            (part, Bank(mixtures, marginal))
            for part, mixtures in zip(_parts(design), zip(*models, strict=True), strict=True)
            for marginal in marginals
        ]

    def log_likelihoods(self, cepstra: Floats) -> Floats:
        """(streams, models, frames)."""
        return np.stack([bank.log_likelihoods(cepstra[:, part]) for part, bank in self._banks])


class Speakers:
    """Speaker models under one recombination."""

    def __init__(self, background: Background, recombination: Recombination, models: Sequence[Model]) -> None:
        self._background, self._recombination = background, recombination
        self._streams = Streams(background.design, recombination, [background.model, *models])

    def evidence(self, clip: Arrays) -> Evidence:
        return Evidence(self._background, self._recombination, clip, self._streams.log_likelihoods(clip["cepstra"]))


class Evidence:
    """One clip's likelihoods, computed once for every kind of selection."""

    def __init__(self, background: Background, recombination: Recombination, clip: Arrays, likelihoods: Floats) -> None:
        self._background, self._recombination, self._clip = background, recombination, clip
        self._likelihoods = likelihoods
        self._noise_likelihoods: Floats | None = None

    def _noise(self) -> Floats:
        if self._noise_likelihoods is None:
            streams = Streams(self._background.design, self._recombination, [self._background.noise(self._clip)])
            odds = np.float32(self._background.design.settings.speech_odds_nats) * ~self._clip["noise"]
            self._noise_likelihoods = streams.log_likelihoods(self._clip["cepstra"])[:, 0] - odds
        return self._noise_likelihoods

    def scores(self, kind: Selection) -> Floats:
        """A score for each speaker."""
        match kind:
            case "none":
                return selection.mean_ratio(self._likelihoods)
            case "dropping":
                return selection.mean_ratio(self._likelihoods[:, :, self._clip["kept"]])
            case "substitution":
                return selection.substitution(self._likelihoods, self._noise())
            case "exclusion":
                return selection.exclusion(self._likelihoods, self._noise())

    def reliable_shares(self) -> Floats:
        """For each speaker, the share of features that are reliable (Table 3)."""
        kept = selection.reliable(self._likelihoods[:, 1:], self._noise())
        return kept.sum(axis=(0, 2)) / max(kept[:, 0].size, 1)
