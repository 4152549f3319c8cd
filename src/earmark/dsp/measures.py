"""Measures of a recording's quality."""

import numpy as np

from earmark.arrays import RATE_HZ, Floats, Mask
from earmark.dsp.filterbank import CENTRES_HZ, FILTERS, PRE_EMPHASIS

SNR_RANGE_DB = (-15, 45)
_EMPHASIS = 1 + PRE_EMPHASIS**2 - 2 * PRE_EMPHASIS * np.cos(2 * np.pi * CENTRES_HZ / RATE_HZ)
_TELEPHONE_BAND = (((CENTRES_HZ > 300) & (CENTRES_HZ < 3400)) / _EMPHASIS).astype(np.float32)
_BASS, _MIDDLE = ((((low < CENTRES_HZ) & (high > CENTRES_HZ)) / _EMPHASIS) for low, high in ((100, 350), (500, 2500)))
_BIN_WIDTHS = FILTERS.sum(axis=0)
_BAND_EDGE_DB = -42  # under the strongest bin of the pre-emphasised spectrum


def snr_db(power: Floats, speech_share: Floats, speech: Mask) -> float:
    """Active speech over noise in the telephone band, from (frames, 80) mel power and the voice's share of it."""
    total = power @ _TELEPHONE_BAND
    voice = (power * speech_share) @ _TELEPHONE_BAND
    # Under loud speech the rest is mostly the estimate's own error, so each frame counts by how clearly noise shows.
    weights = (1 - voice / total) ** 2 + 1e-6
    noise = ((total - voice) * weights).sum() / weights.sum()
    return float(np.clip(10 * np.log10((voice[speech].mean() + 1e-12) / (noise + 1e-12)), *SNR_RANGE_DB))


def bandwidth_hz(power: Floats) -> float:
    """The highest frequency that (frames, 80) mel power reaches."""
    density = power.mean(axis=0) / _BIN_WIDTHS
    return float(CENTRES_HZ[density >= density.max() * 10 ** (_BAND_EDGE_DB / 10)][-1])


def bass_db(power: Floats) -> float:
    """The power of (frames, 80) mel bins from 100 to 350 Hz, over that from 500 to 2500 Hz."""
    spectrum = power.mean(axis=0) + 1e-20
    return float(10 * np.log10(spectrum @ _BASS / (spectrum @ _MIDDLE)))


def clipped_share(samples: Floats) -> float:
    """The share of samples piled up at the peak level. Resampling and codecs blur that level, hence the margin."""
    magnitudes = np.abs(samples)
    peak = magnitudes.max()
    top, upper = (int(np.count_nonzero(magnitudes > level * peak)) for level in (0.85, 0.7))
    return max(top - (upper - top), 0) / len(samples)
