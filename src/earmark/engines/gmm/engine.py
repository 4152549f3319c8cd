"""MAP enrolment under several conditions, and a whole gallery scored by matrix products."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Arrays, Floats, unit
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip, analyse
from earmark.engines.base import DECOY_COSINE, EMBEDDING, Capabilities, Scorer
from earmark.engines.gmm.evidence import Evidence, gather, total
from earmark.engines.gmm.model import COMMONS_FILE, MODEL_FILE, Model
from earmark.engines.views import View, decoys, degraded_views
from earmark.plumbing.fingerprint import digest
from earmark.quality import Quality

_VERSION = 3  # counts changes to the code that alter stored statistics, voiceprints or features
_EMBEDDING_RELEVANCE = 16
_USAGE_WEIGHT = 0.2  # how often a voice uses each component, beside how it shifts them
_VIEWS = (View(3), View(15, room=True))
_VIEW_FRAMES = 2000  # of speech; more tells nothing new about how noise changes a voice
_MARGIN_FRAMES = 50
# A voiceprint holds two prototypes: for noisy clips, and for clear ones.
_COPY_WEIGHTS = (1, 0.1)  # of the degraded copies, beside the recordings themselves
_RELEVANCES = (36, 12)
_USAGE_WEIGHTS = (_USAGE_WEIGHT, 0.1)
_NOISY_TO_CLEAR_DB = (10, 22)


def usage(model: Model, counts: Floats) -> Floats:
    """The direction in which the counts depart from the background's weights."""
    return unit(np.sqrt(counts) - np.sqrt(model.weights * counts.sum()))


def supervector(model: Model, evidence: Evidence) -> Floats:
    """All of a voice in one vector, for the embedding to shorten."""
    shift = unit(evidence.shift(_EMBEDDING_RELEVANCE).ravel() * model.shift_scale)
    return np.append(shift, usage(model, evidence.counts) * _USAGE_WEIGHT**0.5)


def _blend(quality: Quality) -> Floats:
    """How much each prototype counts for a clip."""
    clear = np.interp(quality.snr_db, _NOISY_TO_CLEAR_DB, (0, 1))
    return np.array([1 - clear, clear])


def _opening(clip: Clip) -> Clip:
    spoken = np.flatnonzero(clip.speech)[:_VIEW_FRAMES].tolist()
    return clip.window(max(spoken[0] - _MARGIN_FRAMES, 0), spoken[-1] + _MARGIN_FRAMES)


class GmmEngine:
    name = "gmm"
    capabilities = Capabilities(embeds=True)

    def __init__(
        self, model: Model | None = None, commons: Arrays | None = None, calibration: Calibration | None = None
    ) -> None:
        """All as shipped, unless a model is given. `commons` are directions that whole populations share."""
        if model is None:
            with np.load(MODEL_FILE) as arrays, np.load(COMMONS_FILE) as directions:
                model, commons, calibration = Model.from_arrays(arrays), dict(directions), shipped(self.name)
        self.model, self.calibration, self._commons = model, calibration, commons or {}
        parameters = model.means, model.nuisance, model.centre, *self._commons.values()
        self.key = f"gmm-{digest(_VERSION, ANALYSIS_VERSION, *parameters)}"

    def _distinctive(self, name: str, prototypes: Floats) -> Floats:
        """Less what everyone with a language or a kind of microphone has."""
        if name not in self._commons:
            return prototypes
        directions = self._commons[name].astype(np.float32)
        return prototypes - (prototypes[:, None] @ directions @ directions.mT)[:, 0]

    def _embedding(self, evidence: Evidence) -> Floats:
        return unit(supervector(self.model, evidence) @ self.model.projection - self.model.centre)

    def features(self, clip: Clip) -> Arrays:
        return self._features(gather(self.model, clip), _blend(clip.quality))

    def pool(self, features: Sequence[Arrays], speech_s: Floats) -> Arrays:
        blend = np.average([each["blend"] for each in features], 0, speech_s)
        return self._features(total(map(Evidence.from_arrays, features)), blend)

    def _features(self, evidence: Evidence, blend: Floats) -> Arrays:
        return evidence.to_arrays() | {EMBEDDING: self._embedding(evidence), "blend": blend.astype(np.float32)}

    def worth(self, quality: Quality) -> float:
        return quality.speech_s / 3

    def statistics(self, clip: Clip) -> Arrays:
        return self.features_and_statistics(clip)[1]

    def features_and_statistics(self, clip: Clip) -> tuple[Arrays, Arrays]:
        """Degraded copies add how this voice comes through, which the compensation predicts only roughly."""
        spoke = clip.speech.any()
        opening = _opening(clip) if spoke else clip
        copies = map(analyse, degraded_views(opening, _VIEWS) if spoke else [])
        strangers = map(analyse, decoys(opening, len(opening.speech))) if spoke else (clip, clip)
        # The added noise is wideband, whatever the recording was.
        own, *others = (gather(self.model, each, clip.quality.bandwidth_hz) for each in (clip, *copies))
        prototypes = [total([own, *(each.times(weight) for each in others)]) for weight in _COPY_WEIGHTS]
        embeddings = [self._embedding(gather(self.model, each)) for each in strangers]
        statistics = Evidence(*map(np.stack, zip(*prototypes, strict=True))).to_arrays()
        return self._features(own, _blend(clip.quality)), statistics | {"decoys": np.array(embeddings)}

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        prototypes = [Evidence(*parts) for parts in zip(*total(map(Evidence.from_arrays, statistics)), strict=True)]
        shifts = [each.shift(relevance).ravel() for each, relevance in zip(prototypes, _RELEVANCES, strict=True)]
        lower, higher = unit(np.sum([each["decoys"] for each in statistics], axis=0))
        scale = self.model.shift_scale
        return {
            "shift": (self._distinctive("shift", np.array(shifts) * scale) / scale).astype(np.float16),
            "usage": unit(
                self._distinctive("usage", np.array([usage(self.model, each.counts) for each in prototypes]))
            ),
            EMBEDDING: self._embedding(prototypes[0]),
            DECOY_COSINE: np.array(lower @ higher),
        }

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        # (prototypes, speakers, dimensions)
        shifts, usages = (
            np.stack([each[name] for each in voiceprints], axis=1, dtype=np.float32) for name in ("shift", "usage")
        )
        squares = shifts**2

        def score(clips: Sequence[Arrays]) -> Floats:
            """The cosine of the clip's shift and each speaker's, with every band weighed by how well it was heard."""
            pulls, weights, counts = map(np.stack, zip(*map(Evidence.from_arrays, clips), strict=True))
            pulls, weights = pulls.reshape(len(clips), -1), weights.reshape(len(clips), -1)
            lengths = (pulls**2 / (weights + 0.05)).sum(axis=1, keepdims=True) * (weights @ squares.mT)
            used = np.stack([usage(self.model, each) for each in counts]) @ usages.mT
            scores = pulls @ shifts.mT / np.sqrt(lengths + 1e-12) + np.reshape(_USAGE_WEIGHTS, (-1, 1, 1)) * used
            return np.einsum("pcs,cp->cs", scores, [each["blend"] for each in clips])

        return score
