"""The linear estimator of Wang et al., equations 2 to 12, for all frames of many signals at once."""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats

# Prior SNRs as power ratios, (signals, frames) -> γ in units of the noise variance, the β of equation 10.
Attenuation = Callable[[Floats], Floats]

_TINY = 1e-30
# Floors that keep whitening well conditioned: the noise's variance as a share of the signal's, and its weakest
# direction as a share of its variance.
_QUIETEST_NOISE = 1e-10
_WEAKEST_DIRECTION = 1e-4
_BLOCK_VALUES = 1 << 18  # vectors repeat each sample `order` times, so they are built a block at a time
_LARGEST_JACOBI = 4
_JACOBI_SWEEPS = 4  # convergence is quadratic: this reaches single precision


def klt_filter(
    signals: Floats, noises: Floats, attenuation: Attenuation, *, order: int, hop: int, span: int, whiten: bool
) -> Floats:
    """Filter each row of `signals` by equations 4 and 11, against the noise in the same row of `noises`.

    Every `order` consecutive samples are a vector, and `hop` consecutive vectors are a frame with its own H, from
    the covariance of the `span` frames around it. A sample lies in `order` vectors and becomes the mean of its
    estimates. With `whiten`, the noise is first made white, as equation 3 needs; otherwise it is taken to be.

    A stationary signal's covariance is the same forwards and backwards, so its eigenvectors are even or odd. The two
    kinds are solved apart, as problems of half the (even) order.
    """
    count, length = signals.shape
    frames = -(-(length + order - 1) // hop)
    axes, variances = _noise_directions(noises, np.square(signals).mean(axis=1), order, whiten)
    deviations = np.sqrt(variances)[..., None]

    padded = np.pad(signals, ((0, 0), (order - 1, frames * hop - length)))
    step = max(_BLOCK_VALUES // (count * order * hop), 1)
    blocks = [slice(first, min(first + step, frames)) for first in range(0, frames, step)]

    def whitened(block: slice) -> Floats:
        """Vectors as (signals, even or odd, frames, order // 2, hop), in units of the noise's deviation."""
        delayed = [padded[:, block.start * hop + i : block.stop * hop + i] for i in range(order)]
        vectors = (axes / deviations) @ np.stack(delayed, axis=1)[:, None]
        return vectors.reshape(count, 2, order // 2, -1, hop).swapaxes(2, 3)

    products = np.concatenate([vectors @ vectors.mT.copy() for vectors in map(whitened, blocks)], axis=2)
    covariances = _smoothed(products / hop, span)
    snr = np.einsum("sktii,ski->st", covariances, variances) / variances.sum(axis=(1, 2))[:, None] - 1
    values, basis = _eigh(covariances)
    clean = np.maximum(values - 1, 0)
    gains = clean / (clean + attenuation(np.maximum(snr, 0))[:, None, :, None] + _TINY)  # equations 12 and 17
    filters = (basis * gains[..., None, :]) @ basis.mT

    colourer = (axes * deviations).reshape(count, order, order).mT / order
    enhanced = np.zeros_like(padded)
    for block in blocks:
        estimates = colourer @ (filters[:, :, block] @ whitened(block)).swapaxes(2, 3).reshape(count, order, -1)
        for i in range(order):
            enhanced[:, block.start * hop + i : block.stop * hop + i] += estimates[:, i]
    return enhanced[:, order - 1 :][:, :length]


def _noise_directions(noises: Floats, signal_power: Floats, order: int, whiten: bool) -> tuple[Floats, Floats]:
    """Orthonormal even and odd directions, (signals, 2, order // 2, order), and the noise's variance along each."""
    noises = np.pad(noises, ((0, 0), (0, max(order - noises.shape[1], 0))), "wrap")
    vectors = _even_and_odd(order) @ sliding_window_view(noises, order, axis=1).mT.astype(float, order="C")[:, None]
    variances, axes = np.linalg.eigh(vectors @ vectors.mT / vectors.shape[-1])
    mean = np.maximum(variances.mean(axis=(1, 2)), _QUIETEST_NOISE * signal_power + _TINY)[:, None, None]
    variances = np.maximum(variances, _WEAKEST_DIRECTION * mean) if whiten else np.broadcast_to(mean, variances.shape)
    return (axes.mT @ _even_and_odd(order)).astype(signal_power.dtype), variances.astype(signal_power.dtype)


@cache
def _even_and_odd(order: int) -> Floats:
    """Orthonormal bases of the vectors that reversal keeps and negates, (2, order // 2, order)."""
    half = np.eye(order)[: order // 2]
    return np.stack([half + half[:, ::-1], half - half[:, ::-1]]) / np.sqrt(2)


def _smoothed(covariances: Floats, span: int) -> Floats:
    """A Hann-weighted mean over `span` frames, repeating the first and the last."""
    weights = np.hanning(span + 2)[1:-1]
    frames = covariances.shape[2]
    padded = covariances[:, :, np.clip(np.arange(frames + span - 1) - span // 2, 0, frames - 1)]
    smoothed = np.zeros_like(covariances)
    for shift, weight in enumerate((weights / weights.sum()).tolist()):
        smoothed += weight * padded[:, :, shift : shift + frames]
    return smoothed


def _eigh(matrices: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, in any order, and eigenvectors as columns.

    LAPACK takes a microsecond to start on each matrix, so tiny ones get Jacobi rotations, all matrices at once.
    """
    size = matrices.shape[-1]
    if size > _LARGEST_JACOBI:
        return np.linalg.eigh(matrices)
    entries = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    vectors = np.zeros_like(entries)
    vectors[range(size), range(size)] = 1
    for p, q in list(combinations(range(size), 2)) * _JACOBI_SWEEPS:
        gap, coupling = (entries[q, q] - entries[p, p]) / 2, entries[p, q]
        tangent = coupling / (gap + np.copysign(np.sqrt(gap * gap + coupling * coupling) + _TINY**0.5, gap))
        cosine = 1 / np.sqrt(1 + tangent * tangent)
        sine = tangent * cosine
        for rows in (entries, entries.swapaxes(0, 1), vectors):
            rows[p], rows[q] = cosine * rows[p] - sine * rows[q], sine * rows[p] + cosine * rows[q]
    return np.diagonal(entries), np.ascontiguousarray(np.moveaxis(vectors, (0, 1), (-1, -2)))
