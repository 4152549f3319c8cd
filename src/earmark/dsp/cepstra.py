"""Mel-frequency cepstra, full-band and multiband, at any rate and frame size."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats
from earmark.dsp.filterbank import POWER_FLOOR, mel_filters

_filters = cache(mel_filters)


def magnitude_spectra(samples: Floats, *, frame_samples: int, hop_samples: int, pre_emphasis: float = 0.97) -> Floats:
    """|DFT| of Hamming-windowed frames, zero-padded to a power of two: (frames, fft_size // 2 + 1)."""
    fft_size = 1 << (frame_samples - 1).bit_length()
    if len(samples) < frame_samples:
        return np.zeros((0, fft_size // 2 + 1), np.float32)
    samples = np.asarray(samples, np.float32)
    emphasised = np.append(samples[:1], samples[1:] - np.float32(pre_emphasis) * samples[:-1])
    frames = sliding_window_view(emphasised, frame_samples)[::hop_samples]
    return np.abs(np.fft.rfft(frames * np.hamming(frame_samples).astype(np.float32), fft_size))


def log_energies(
    spectra: Floats, *, channels: int, rate_hz: int, low_hz: float = 0, high_hz: float | None = None
) -> Floats:
    """Natural log of the energy in each mel channel of magnitude spectra: (frames, channels)."""
    fft_size = 2 * (spectra.shape[1] - 1)
    filters = _filters(bins=channels, fft_size=fft_size, rate_hz=rate_hz, low_hz=low_hz, high_hz=high_hz or rate_hz / 2)
    return np.log(np.maximum(np.square(spectra) @ filters, POWER_FLOOR))


@cache
def cosine_basis(channels: int, coefficients: int, bands: int = 1, first: int = 1) -> Floats:
    """Equation 1 of Kim, Ji and Kim as a matrix, (channels, bands * coefficients).

    Each of `bands` equal runs of channels gets its own cepstra j = first, first + 1, ...; `first=0` includes c0.
    """
    width, left_over = divmod(channels, bands)
    if left_over or first + coefficients > width + 1:
        raise ValueError(f"{channels} channels do not give {bands} equal bands of {coefficients} cepstra")
    angles = np.outer(np.arange(width) + 0.5, np.arange(first, first + coefficients)) * np.pi / width
    return np.kron(np.eye(bands), np.sqrt(2 / width) * np.cos(angles)).astype(np.float32)


def mfcc(
    samples: Floats,
    *,
    rate_hz: int,
    frame_samples: int,
    hop_samples: int,
    channels: int,
    coefficients: int,
    bands: int = 1,
    first: int = 1,
    pre_emphasis: float = 0.97,
) -> Floats:
    """Cepstra of mono samples, (frames, bands * coefficients). Without c0 they do not depend on the level."""
    spectra = magnitude_spectra(
        samples, frame_samples=frame_samples, hop_samples=hop_samples, pre_emphasis=pre_emphasis
    )
    return log_energies(spectra, channels=channels, rate_hz=rate_hz) @ cosine_basis(
        channels, coefficients, bands, first
    )
