"""A clip as the gmm engine reads it: log powers in 42 bands, and the noise that remains in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from earmark.arrays import Floats
from earmark.clip import Clip
from earmark.dsp.activity import moving_sum
from earmark.dsp.filterbank import BINS, CENTRES_HZ

# Bins to a band. The low ones stay apart to resolve the voice's harmonics; the lowest two hold only rumble.
_WIDTHS = np.repeat([1, 2, 3], [18, 12, 12])
BANDS = len(_WIDTHS)
_POOLING = np.pad(np.repeat(np.diag(1 / _WIDTHS), _WIDTHS, axis=0), [(BINS - _WIDTHS.sum(), 0), (0, 0)]).astype("f")
BAND_CENTRES_HZ = CENTRES_HZ @ _POOLING

_NARROWBAND_HZ = 4500
_LINE_LOW_HZ = 165  # below this a telephone line passes little but its own noise
_FEWEST_BANDS = 16
_GAIN_FLOOR = 0.1
_GAIN_EXPONENT = 1.5
_CONTEXT_FRAMES = 11
_STRETCH_FRAMES = 1000  # noise changes, so a long clip is read in stretches
_LEAST_FRAMES = 10
_PAUSE_SHARE = 0.08  # a frame with less of the voice than this shows the noise
_NOISE_PRIOR_FRAMES = 20


@dataclass(frozen=True)
class Stretch:
    bands: slice  # those that the recording's bandwidth holds
    frames: Floats  # (frames, bands), in and around speech
    noise_mean: Floats
    noise_covariance: Floats


@cache
def likeness(bands: int, reach: float) -> Floats:
    """A correlation between bands that falls off over `reach` of them."""
    return np.exp(-((np.subtract.outer(np.arange(bands), np.arange(bands)) / reach) ** 2) / 2).astype(np.float32)


def log_bands(power: Floats) -> Floats:
    return np.log(power @ _POOLING + np.float32(1e-7))


def usable_bands(bandwidth_hz: float) -> slice:
    """Bands outside are marginalised, so a telephone clip is compared only on what a telephone carries."""
    low_hz = _LINE_LOW_HZ if bandwidth_hz < _NARROWBAND_HZ else 0
    first, stop = np.searchsorted(BAND_CENTRES_HZ, [low_hz, 0.96 * bandwidth_hz if bandwidth_hz < 7000 else np.inf])
    return slice(int(first), max(int(stop), _FEWEST_BANDS))


def stretches(clip: Clip, bandwidth_hz: float) -> Iterator[Stretch]:
    """The parts of a clip that hold speech, with the noise turned down by the clip's `speech_share`."""
    if not clip.speech.any():
        return
    bands, length = usable_bands(bandwidth_hz), len(clip.speech)
    wanted = moving_sum(clip.speech, _CONTEXT_FRAMES) > 0
    for start, stop in pairwise(np.linspace(0, length, -(-length // _STRETCH_FRAMES) + 1, dtype=int)):
        audible = start + np.flatnonzero(clip.speech_share[start:stop].any(axis=1))
        if np.count_nonzero(wanted[audible]) < _LEAST_FRAMES:
            continue
        share = clip.speech_share[audible]
        power = np.exp(clip.log_mel[audible]) * (share + np.float32(_GAIN_FLOOR)) ** _GAIN_EXPONENT
        frames = log_bands(power[wanted[audible]])[:, bands]
        voiced = (share @ _POOLING)[:, bands].mean(axis=1)
        pauses = voiced <= max(np.quantile(voiced, 0.1), _PAUSE_SHARE)
        noise = log_bands(power[pauses] * (1 - share[pauses]))[:, bands]
        level = frames.mean()
        yield Stretch(bands, frames - level, noise.mean(axis=0) - level, _noise_covariance(noise))


def _noise_covariance(noise: Floats) -> Floats:
    """A few frames cannot fix a full matrix, so distant bands count less and a steady noise's is mixed in."""
    frames, bands = noise.shape
    centred = noise - noise.mean(axis=0)
    steady = 0.3 * np.eye(bands, dtype=np.float32) + 0.1 * likeness(bands, 2) + 0.05
    scatter = centred.T @ centred * (1 + likeness(bands, 3)) / 2
    return (scatter + _NOISE_PRIOR_FRAMES * steady) / (frames + _NOISE_PRIOR_FRAMES)
