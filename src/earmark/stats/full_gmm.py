"""Gaussian mixtures with full covariances, in float32 and with all components in one batch."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats

_BLOCK_FRAMES = 256
_DIRECT_SIZE = 4
_LOWEST_EXPONENT = -40  # keeps later products clear of slow denormal numbers


def invert(matrices: Floats) -> tuple[Floats, Floats]:
    """The inverses and log-determinants of a stack of positive definite matrices.

    Halving by Schur complements leaves the work to matrix products, several times as fast as LAPACK at these sizes.
    """
    if matrices.shape[-1] <= _DIRECT_SIZE:
        return np.linalg.inv(matrices), np.linalg.slogdet(matrices)[1]
    head, tail = slice(matrices.shape[-1] // 2), slice(matrices.shape[-1] // 2, None)
    upper, upper_log = invert(matrices[:, head, head])
    regression = upper @ matrices[:, head, tail]
    lower, lower_log = invert(matrices[:, tail, tail] - matrices[:, tail, head] @ regression)
    corner = regression @ lower
    inverses = np.empty_like(matrices)
    inverses[:, head, head], inverses[:, head, tail] = upper + corner @ regression.mT, -corner
    inverses[:, tail, head], inverses[:, tail, tail] = -corner.mT, lower
    return inverses, upper_log + lower_log


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix of a stack times its own vector."""
    return (matrices @ vectors[..., None])[..., 0]


def products(frames: Floats) -> Floats:
    """Each frame's outer product with itself, flattened."""
    return (frames[:, :, None] * frames[:, None, :]).reshape(len(frames), -1)


@dataclass(frozen=True)
class FullMixture:
    weights: Floats  # (components,)
    means: Floats  # (components, dimensions)
    precisions: Floats  # (components, dimensions, dimensions)
    log_determinants: Floats  # of the covariances

    @classmethod
    def of(cls, weights: Floats, means: Floats, covariances: Floats) -> FullMixture:
        return cls(weights, means, *invert(covariances))

    def posteriors(self, frames: Floats, frame_products: Floats) -> Floats:
        """Each component's share of each frame, (frames, components)."""
        pulls = apply(self.precisions, self.means)
        constants = np.log(self.weights) - ((pulls * self.means).sum(axis=1) + self.log_determinants) / 2
        densities = frames @ pulls.T - frame_products @ self.precisions.reshape(len(pulls), -1).T / 2 + constants
        densities = np.exp((densities - densities.max(axis=1, keepdims=True)).clip(_LOWEST_EXPONENT, 0))
        return densities / densities.sum(axis=1, keepdims=True)


def refine(
    frames: Floats, posteriors: Floats, *, iterations: int, shared_frames: float, variance_floor: float
) -> tuple[Floats, Floats, Floats]:
    """Weights, means and covariances by EM from first `posteriors`.

    Each covariance leans towards the mean of all by `shared_frames` frames, and gains `variance_floor` on its diagonal.
    """
    components, size = posteriors.shape[1], frames.shape[1]
    mixture = None
    for _ in range(iterations):
        counts, sums, squares = np.full(components, 1e-6), np.zeros((components, size)), np.zeros((components, size**2))
        for start in range(0, len(frames), _BLOCK_FRAMES):
            block = frames[start : start + _BLOCK_FRAMES]
            squared = products(block)
            shares = (
                posteriors[start : start + _BLOCK_FRAMES] if mixture is None else mixture.posteriors(block, squared)
            )
            counts += shares.sum(axis=0)
            sums += shares.T @ block
            squares += shares.T @ squared
        means = sums / counts[:, None]
        scatters = (squares - counts[:, None] * products(means)).reshape(-1, size, size)
        leaning = shared_frames * scatters.sum(axis=0) / counts.sum()
        covariances = (scatters + leaning) / (counts + shared_frames)[:, None, None] + variance_floor * np.eye(size)
        fitted = (counts / counts.sum()).astype(np.float32), means.astype(np.float32), covariances.astype(np.float32)
        mixture = FullMixture.of(*fitted)
    return fitted
