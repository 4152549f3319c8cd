"""Add noise to speech at a stated signal-to-noise ratio."""

from typing import Literal

import numpy as np
from scipy import ndimage, signal

from earmark.arrays import Floats
from earmark.dsp.channels import telephone_band

# "p56": the speech's active level against the noise's power, both in the telephone band, as Aurora mixes.
# "whole": both powers over the whole file and band; about 3 dB easier where half the file is speech.
Level = Literal["p56", "whole"]

_SMOOTHING_S = 0.03
_HANGOVER_S = 0.2
_MARGIN_DB = 15.9


def power(samples: Floats) -> float:
    """The mean square; zero for no samples."""
    return float(np.square(samples, dtype=np.float64).sum() / max(len(samples), 1))


def active_power(samples: Floats, *, rate_hz: int) -> float:
    """The mean square over the time that speech is active, by ITU-T P.56 method B.

    The standard interpolates between thresholds 6 dB apart. Here every value of the envelope is a threshold, so the
    result follows the gain exactly.
    """
    if not np.any(samples):
        return 0.0
    decay = np.exp(-1 / (_SMOOTHING_S * rate_hz))
    envelope = signal.lfilter([(1 - decay) ** 2], [1, -2 * decay, decay**2], np.abs(samples))
    span = round(_HANGOVER_S * rate_hz) + 1
    held = ndimage.maximum_filter1d(envelope, span, origin=(span - 1) // 2, mode="constant")
    thresholds = np.sort(held[:: max(rate_hz // 1000, 1)])
    powers = power(samples) * len(thresholds) / np.arange(len(thresholds), 0, -1)
    # With no threshold inside the margin (a lone click), argmax picks the first: the whole file counts as active.
    return float(powers[np.argmax(powers <= thresholds**2 * 10 ** (_MARGIN_DB / 10))])


def noise_excerpt(noise: Floats, length: int, *, seed: int) -> Floats:
    """`length` samples from a random start, looped only if the noise is too short."""
    starts = len(noise) - length + 1 if len(noise) >= length else len(noise)
    start = int(np.random.default_rng(seed).integers(starts))
    return np.take(noise, np.arange(start, start + length) % len(noise))


def scaled_noise(
    speech: Floats, noise: Floats, snr_db: float, *, rate_hz: int, seed: int, level: Level = "p56"
) -> Floats:
    """The excerpt that `add_noise` adds. It is silent where the speech, or all of the noise, is."""
    excerpt = noise_excerpt(noise, len(speech), seed=seed)
    if not excerpt.any():  # it fell into a gap of digital silence: leave the gaps out
        excerpt = noise_excerpt(noise[noise != 0] if noise.any() else noise, len(speech), seed=seed)
    if level == "p56":
        speech_power = active_power(telephone_band(speech, rate_hz=rate_hz), rate_hz=rate_hz)
        noise_power = power(telephone_band(excerpt, rate_hz=rate_hz))
    else:
        speech_power, noise_power = power(speech), power(excerpt)
    gain = np.sqrt(speech_power / noise_power / 10 ** (snr_db / 10)) if noise_power else 0.0
    return (excerpt * gain).astype(np.float32)


def add_noise(speech: Floats, noise: Floats, snr_db: float, *, rate_hz: int, seed: int, level: Level = "p56") -> Floats:
    """Speech plus a seeded excerpt of noise of the same rate. The speech keeps its level, so peaks may pass 1."""
    added = scaled_noise(speech, noise, snr_db, rate_hz=rate_hz, seed=seed, level=level)
    return np.asarray(speech, np.float32) + added
