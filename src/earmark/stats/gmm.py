"""Gaussian mixtures with diagonal covariances: EM, MAP adaptation, and exact scoring of many models at once.

A component's log-density is linear in (x², x, 1), so all components of all models are one float32 matrix product.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats

ALL = slice(None)
_BLOCK_VALUES = 1 << 17  # log-densities handled at a time, so that every pass over them stays in cache
_SCORING_FRAMES = 160
_TRAINING_FRAMES = 512
_RANGE_BITS = 110  # past 126 float32 overflows or turns denormal, which is many times slower
_BITS_PER_NAT = np.float32(1 / np.log(2))


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (components,)
    means: Floats  # (components, dimensions)
    variances: Floats  # (components, dimensions)

    def marginal(self, dimensions: slice) -> Mixture:
        """The density of some dimensions alone (Kim, Ji and Kim, equation 3)."""
        return Mixture(self.weights, self.means[..., dimensions], self.variances[..., dimensions])

    def coefficients(self) -> Floats:
        """Rows whose product with `monomials(x)` is each component's weighted log-density."""
        precisions = 1 / self.variances
        spread = (self.means**2 * precisions + np.log(2 * np.pi * self.variances)).sum(axis=-1)
        constants = np.log(np.maximum(self.weights, 1e-30)) - spread / 2
        return np.concatenate([-precisions / 2, self.means * precisions, constants[..., None]], -1, dtype=np.float32)

    def log_likelihoods(self, frames: Floats) -> Floats:
        """log p(x) of each frame."""
        return Bank([self]).log_likelihoods(frames)[0]

    def posteriors(self, frames: Floats) -> Floats:
        """Each component's share of each frame, (frames, components)."""
        densities, _ = _relative_densities(self.coefficients(), monomials(frames))
        return (densities / densities.sum(axis=0)).T


def monomials(frames: Floats) -> Floats:
    """x², x and 1 for each frame, (2 * dimensions + 1, frames)."""
    return np.concatenate([frames.T**2, frames.T, np.ones((1, len(frames)))], dtype=np.float32)


def _relative_densities(rows: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """Each component's density over the frame's highest, (components, frames), and the log of that highest."""
    densities = rows @ terms
    peaks = densities.max(axis=0)
    densities -= peaks
    return np.exp(densities.clip(-_RANGE_BITS / 2, 0, out=densities), out=densities), peaks


def _blocks(total: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, total, size))


class Bank:
    """Mixtures of one shape, prepared for exact scoring on all `dimensions` or on a marginal.

    Each is scored as a change from the first. Adapted models lie near each other, so that keeps the sums in range
    without a search for their peaks, and whatever the models share (often their variances) is computed once.
    """

    def __init__(self, mixtures: Sequence[Mixture], dimensions: slice = ALL) -> None:
        self._dimensions = dimensions
        self._rows = np.stack([mixture.marginal(dimensions).coefficients() for mixture in mixtures])
        changes = (self._rows - self._rows[0]) * _BITS_PER_NAT
        self._changing = changes.any(axis=(0, 1))
        self._changes = np.ascontiguousarray(changes[..., self._changing])

    def log_likelihoods(self, frames: Floats) -> Floats:
        """log p(x | model), (models, frames)."""
        result = np.empty((len(self._rows), len(frames)), np.float32)
        for block in _blocks(len(frames), _SCORING_FRAMES):
            result[:, block] = self._score_block(monomials(frames[block, self._dimensions]))
        return result

    def _score_block(self, terms: Floats) -> Floats:
        first = self._rows[0] @ terms
        peaks = first.max(axis=0)
        first, changing_terms = (first - peaks) * _BITS_PER_NAT, terms[self._changing]
        sums, ones = np.empty((len(self._rows), len(peaks)), np.float32), np.ones(len(first), np.float32)
        for group in _blocks(len(sums), max(_BLOCK_VALUES // first.size, 1)):
            bits = self._changes[group] @ changing_terms
            bits += first
            sums[group] = ones @ np.exp2(bits.clip(-_RANGE_BITS, _RANGE_BITS, out=bits), out=bits)
        result = np.log(sums) + peaks
        clipped = (sums < 2.0 ** (35 - _RANGE_BITS)) | (sums >= 2.0 ** (_RANGE_BITS - 1))
        for model in np.flatnonzero(clipped.any(axis=1)):
            densities, tops = _relative_densities(self._rows[model], terms[:, clipped[model]])
            result[model, clipped[model]] = np.log(densities.sum(axis=0)) + tops
        return result


def moments(mixture: Mixture, frames: Floats) -> Floats:
    """Sums of x², x and 1 over each component's share of the frames, (components, 2 * dimensions + 1).

    They add up over recordings, and are all that `adapt` needs.
    """
    rows = mixture.coefficients()
    total = np.zeros(rows.shape)
    for block in _blocks(len(frames), _TRAINING_FRAMES):
        terms = monomials(frames[block])
        densities, _ = _relative_densities(rows, terms)
        total += densities @ (terms / densities.sum(axis=0)).T
    return total


def _split(sums: Floats) -> tuple[Floats, Floats, Floats]:
    squares, values = np.hsplit(sums[:, :-1], 2)
    return squares, values, sums[:, -1:]


def adapt(prior: Mixture, sums: Floats, *, relevance: float, parameters: str = "m") -> Mixture:
    """MAP adaptation (Reynolds, Quatieri and Dunn, 2000) of `parameters`: any of w(eights), m(eans), v(ariances)."""
    squares, values, counts = _split(sums)
    weights, means, variances = prior.weights, prior.means, prior.variances
    if "w" in parameters:
        shares = (counts / (counts + relevance))[:, 0]
        weights = shares * counts[:, 0] / max(float(counts.sum()), 1e-10) + (1 - shares) * weights
        weights = weights / weights.sum()
    adapted_means = (values + relevance * prior.means) / (counts + relevance)
    if "m" in parameters:
        means = adapted_means
    if "v" in parameters:
        second = (squares + relevance * (prior.variances + prior.means**2)) / (counts + relevance)
        variances = np.maximum(second - 2 * means * adapted_means + means**2, 0.01 * prior.variances)
    return Mixture(weights, means, variances)


def maximise(sums: Floats, variance_floor: Floats) -> Mixture:
    """The mixture under which the frames behind `sums` are likeliest: EM's second step."""
    squares, values, counts = _split(sums)
    counts = counts + 1e-10
    means = values / counts
    return Mixture(counts[:, 0] / counts.sum(), means, np.maximum(squares / counts - means**2, variance_floor))


def fit(frames: Floats, *, components: int, iterations: int = 20, floor_share: float = 0.01, seed: int = 0) -> Mixture:
    """Train by EM from randomly drawn frames. No variance falls below `floor_share` of the data's."""
    if len(frames) < components:
        raise ValueError(f"{len(frames)} frames are too few for {components} components")
    spread = frames.var(axis=0, dtype=float) + 1e-10
    means = frames[np.random.default_rng(seed).choice(len(frames), components, replace=False)].astype(float)
    mixture = Mixture(np.full(components, 1 / components), means, np.tile(spread / 2, (components, 1)))
    for _ in range(iterations):
        mixture = maximise(moments(mixture, frames), floor_share * spread)
    return mixture
