"""Kaldi's 80-bin filterbank of 16 kHz audio: 25 ms frames every 10 ms, no dither."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import RATE_HZ, Floats

BINS = 80
FRAME_SAMPLES = 400
HOP_SAMPLES = 160
FFT_SIZE = 512
PRE_EMPHASIS = 0.97
POWER_FLOOR = float(np.finfo(np.float32).eps)
_BLOCK_FRAMES = 256  # keeps the intermediate arrays in cache

Window = Literal["povey", "hamming"]


def hz_to_mel(hz: Floats | float) -> Floats:
    return 1127 * np.log1p(np.asarray(hz) / 700)


def mel_to_hz(mel: Floats) -> Floats:
    return 700 * np.expm1(mel / 1127)


def mel_filters(*, bins: int, fft_size: int, rate_hz: int, low_hz: float, high_hz: float) -> Floats:
    """Triangles of equal width on the mel scale, (fft_size // 2 + 1, bins)."""
    edges = np.linspace(hz_to_mel(low_hz), hz_to_mel(high_hz), bins + 2)
    distances = np.abs(hz_to_mel(np.fft.rfftfreq(fft_size, 1 / rate_hz))[:, None] - edges[1:-1])
    return np.maximum(1 - distances / (edges[1] - edges[0]), 0).astype(np.float32)


FILTERS = mel_filters(bins=BINS, fft_size=FFT_SIZE, rate_hz=RATE_HZ, low_hz=20, high_hz=RATE_HZ / 2)
_FORWARD_FILTERS = FILTERS * FFT_SIZE**2
CENTRES_HZ = mel_to_hz(np.linspace(hz_to_mel(20), hz_to_mel(RATE_HZ / 2), BINS + 2)[1:-1])


@cache
def _taper(window: Window) -> Floats:
    return (np.hanning(FRAME_SAMPLES) ** 0.85 if window == "povey" else np.hamming(FRAME_SAMPLES)).astype(np.float32)


def mel_power(samples: Floats, *, window: Window = "povey") -> Floats:
    """Power in each bin, (frames, 80). Audio shorter than a frame gives no frames."""
    if len(samples) < FRAME_SAMPLES:
        return np.zeros((0, BINS), np.float32)
    samples = np.asarray(samples, np.float32)
    emphasised = np.append(samples[:1], samples[1:] - np.float32(PRE_EMPHASIS) * samples[:-1])
    raw, framed = (sliding_window_view(x, FRAME_SAMPLES)[::HOP_SAMPLES] for x in (samples, emphasised))
    power = np.empty((len(raw), BINS), np.float32)
    padded = np.zeros((min(len(raw), _BLOCK_FRAMES), FFT_SIZE), np.float32)
    for start in range(0, len(raw), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        offsets = np.einsum("fs->f", raw[block])[:, None] / FRAME_SAMPLES
        frames = padded[: len(offsets), :FRAME_SAMPLES]
        # Kaldi removes each frame's offset and then pre-emphasises inside it; this is the same, done once.
        np.subtract(framed[block], (1 - PRE_EMPHASIS) * offsets, out=frames)
        frames[:, :1] = (1 - PRE_EMPHASIS) * (raw[block, :1] - offsets)
        frames *= _taper(window)
        # With its default norm, NumPy would work in double precision.
        parts = np.fft.rfft(padded[: len(offsets)], norm="forward").view(np.float32)
        np.square(parts, out=parts)
        np.matmul(parts[:, ::2] + parts[:, 1::2], _FORWARD_FILTERS, out=power[block])
    return power


def log_mel(samples: Floats, *, window: Window = "povey") -> Floats:
    """Natural log of `mel_power`, floored as Kaldi floors it."""
    return np.log(np.maximum(mel_power(samples, window=window), POWER_FLOOR))
