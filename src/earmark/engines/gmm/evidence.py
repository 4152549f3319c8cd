"""What a clip says about a voice, once its noise, channel and room are accounted for."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.clip import Clip
from earmark.engines.gmm.bands import stretches
from earmark.engines.gmm.compensation import Fit, compensate, conditions_precision
from earmark.engines.gmm.model import Model
from earmark.stats.full_gmm import apply

_SATURATION_FRAMES = 20  # more frames of one sound in one stretch add little


class Evidence(NamedTuple):
    """The log-likelihood of a shift d of the means is about sum(pull × d − weight × d² / 2). Evidence adds up."""

    pull: Floats  # (components, bands)
    weight: Floats  # (components, bands): the frames seen, less as far as noise masks them
    counts: Floats  # (components,)

    def shift(self, relevance: float) -> Floats:
        """The MAP estimate of the voice."""
        return self.pull / (self.weight + relevance)

    def times(self, factor: float) -> Evidence:
        return Evidence(*(factor * each for each in self))

    def to_arrays(self) -> Arrays:
        """Means and logarithms stay within float16 however long the clip is."""
        halves = {"shift": self.shift(1), "log_weight": np.log1p(self.weight)}
        return {name: values.astype(np.float16) for name, values in halves.items()} | {"counts": self.counts}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Evidence:
        weight = np.expm1(arrays["log_weight"].astype(np.float32))
        return cls(arrays["shift"] * (weight + 1), weight, arrays["counts"])


def total(parts: Iterable[Evidence]) -> Evidence:
    return Evidence(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))


def gather(model: Model, clip: Clip, bandwidth_hz: float | None = None) -> Evidence:
    """A clip's evidence, from the bands below its own bandwidth or the one given."""
    pull, weight, counts = np.zeros_like(model.means), np.zeros_like(model.means), np.zeros_like(model.weights)
    for stretch in stretches(clip, bandwidth_hz or clip.quality.bandwidth_hz):
        part = _weigh(model, compensate(model, stretch), stretch.bands)
        pull += part.pull
        weight += part.weight
        counts += part.counts
    return Evidence(pull, weight, counts)


def _weigh(model: Model, fit: Fit, bands: slice) -> Evidence:
    """Take from the residuals what channel, noise and the nuisance directions explain. The rest is the voice."""
    counts = fit.counts * _SATURATION_FRAMES / (fit.counts + _SATURATION_FRAMES)
    # How a shift moves the heard means. The last component is noise alone, and none moves it.
    effects = fit.slopes[:-1, :, None] * model.roots[:, bands]
    pulls = fit.precisions[:-1] @ effects * counts[:-1, None, None]
    nuisance, nuisance_pulls = (np.pad(each @ model.nuisance, [(0, 1), (0, 0), (0, 0)]) for each in (effects, pulls))
    size, directions = nuisance.shape[1:]
    across = fit.towards_conditions(nuisance_pulls)
    information = np.block(
        [
            [fit.conditions_information(counts) + conditions_precision(size), across],
            [across.T, np.tensordot(nuisance, nuisance_pulls, ((0, 1), (0, 1))) + np.eye(directions)],
        ]
    )
    gradients = apply(fit.precisions, fit.residuals) * counts[:, None]
    causes = np.linalg.solve(
        information, np.append(fit.towards_conditions(gradients), np.tensordot(gradients, nuisance, 2))
    )
    unexplained = fit.residuals - fit.moved_by(causes[: 2 * size]) - nuisance @ causes[2 * size :].astype(np.float32)
    return Evidence(apply(pulls.mT, unexplained[:-1]), np.einsum("kab,kab->kb", effects, pulls), fit.counts[:-1])
