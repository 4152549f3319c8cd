"""Spectral subtraction, the first baseline of Wang et al., and the noise that a clip's pauses hold."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats

_TINY = 1e-30
_PAUSE_FRAME_S = 0.064
_PAUSE_SHARE = 0.2
_PAUSE_BANDS = 16


@dataclass(frozen=True)
class SpectralSubtraction:
    """Boll's method with Berouti's over-subtraction and floor: |X|^p = max(|Y|^p − a |N|^p, (floor |Y|)^p)."""

    frame_s: float = 0.064
    exponent: float = 2.0  # p: 1 subtracts magnitudes, 2 powers
    over_subtraction: float = 4.0  # a
    floor: float = 0.05
    smoothing: float = 0.3  # the weight of each neighbouring frame in |Y|^p

    def __call__(self, samples: Floats, noise: Floats, rate_hz: int) -> Floats:
        """Enhance mono samples, given a stretch of the noise alone."""
        window = _window(self.frame_s, rate_hz)
        hop = len(window) // 2
        spectra = np.fft.rfft(_frames(np.pad(samples, (hop, 2 * hop)), len(window), hop) * window)
        noise_frames = _frames(np.resize(noise, max(len(noise), len(window))), len(window), hop)
        noise_level = (np.abs(np.fft.rfft(noise_frames * window)) ** self.exponent).mean(axis=0)
        level = np.pad(np.abs(spectra) ** self.exponent, ((1, 1), (0, 0)), "edge")
        level = (1 - 2 * self.smoothing) * level[1:-1] + self.smoothing * (level[:-2] + level[2:])
        kept = np.maximum(1 - self.over_subtraction * noise_level / (level + _TINY), self.floor**self.exponent)
        return _overlap_add(np.fft.irfft(spectra * kept ** (1 / self.exponent)) * window)[hop : hop + len(samples)]


def pause_noise(samples: Floats, rate_hz: int) -> Floats:
    """The quietest fifth of a clip, cross-faded into one stretch of noise. Digital silence is not a pause."""
    window = _window(_PAUSE_FRAME_S, rate_hz)
    frames = _frames(samples, len(window), len(window))
    frames = frames[np.count_nonzero(np.diff(frames), axis=1) > len(window) // 8] * window
    if len(frames) < 2:
        return np.zeros(len(window), samples.dtype)
    # The mean of log energies shows speech in any band, even under a rumble that holds most of the power.
    edges = np.linspace(0, min(4000 * _PAUSE_FRAME_S, len(window) // 2), _PAUSE_BANDS + 1).astype(int)
    energies = np.add.reduceat(np.abs(np.fft.rfft(frames)) ** 2, edges, axis=1)[:, :-1]
    loudness = np.log(energies + _TINY).mean(axis=1)
    quietest = np.sort(np.argsort(loudness)[: max(round(_PAUSE_SHARE * len(frames)), 2)])
    return _overlap_add(frames[quietest])[len(window) // 2 : -len(window) // 2]


def _window(frame_s: float, rate_hz: int) -> Floats:
    """Vorbis's window: its squares add up to one at half overlap, and it leaks little rumble into higher bands."""
    size = 2 * max(round(frame_s * rate_hz / 2), 1)
    return np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2).astype(np.float32)


def _frames(samples: Floats, size: int, hop: int) -> Floats:
    return sliding_window_view(samples, size)[::hop] if len(samples) >= size else np.zeros((0, size), samples.dtype)


def _overlap_add(frames: Floats) -> Floats:
    first, second = np.hsplit(frames, 2)
    return (np.pad(first, ((0, 1), (0, 0))) + np.pad(second, ((1, 0), (0, 0)))).ravel()
