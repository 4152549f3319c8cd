"""What a telephone line or a room does to speech."""

from functools import cache

import numpy as np
import soxr
from scipy import signal

from earmark.arrays import Floats
from earmark.dsp.synthesis import TELEPHONE_BAND_HZ, decaying

TELEPHONE_RATE_HZ = 8000
_MU = 255
_MU_LAW_STEPS = 127  # on either side of zero, in eight bits
_LINE_PEAK = 0.5


@cache
def _band_filter(rate_hz: int) -> Floats:
    return signal.butter(4, TELEPHONE_BAND_HZ, "bandpass", fs=rate_hz, output="sos")


def telephone_band(samples: Floats, *, rate_hz: int) -> Floats:
    """Keep 300 to 3400 Hz. The rate must be 8 kHz or more."""
    samples = np.asarray(samples, np.float32)
    return signal.sosfilt(_band_filter(rate_hz), samples).astype(np.float32) if len(samples) else samples


def mu_law(samples: Floats) -> Floats:
    """Round samples in [-1, 1] to eight bits on the μ = 255 companding curve."""
    codes = np.round(np.log1p(_MU * np.abs(samples).clip(max=1)) / np.log1p(_MU) * _MU_LAW_STEPS)
    return (np.sign(samples) * np.expm1(codes / _MU_LAW_STEPS * np.log1p(_MU)) / _MU).astype(np.float32)


def telephone(samples: Floats, *, rate_hz: int) -> Floats:
    """Pass speech down a line: the telephone band, 8 kHz, μ-law. Rate, length and in-band level are kept."""
    banded = telephone_band(samples, rate_hz=rate_hz)
    if not banded.any():
        return banded
    gain = _LINE_PEAK / np.abs(banded).max()
    line = mu_law(soxr.resample(banded * gain, rate_hz, TELEPHONE_RATE_HZ))
    received = soxr.resample(line, TELEPHONE_RATE_HZ, rate_hz)[: len(banded)] / gain
    return np.pad(received, (0, len(banded) - len(received)))


def reverberate(samples: Floats, response: Floats) -> Floats:
    """Apply a room's or a microphone's impulse response of the same rate. Length, timing and power are kept."""
    samples = np.asarray(samples, np.float32)
    if not samples.any():
        return samples
    direct = int(np.argmax(np.abs(response)))
    wet = signal.oaconvolve(samples, response[: direct + len(samples)])[direct : direct + len(samples)]
    return (wet * (np.linalg.norm(samples) / max(float(np.linalg.norm(wet)), 1e-20))).astype(np.float32)


def synthetic_room(*, rate_hz: int, reverberation_s: float, direct_db: float, seed: int) -> Floats:
    """A direct path, `direct_db` above decaying white noise. For testing: the engines learn on `room_response`."""
    echoes = np.append(0, np.random.default_rng(seed).standard_normal(round(reverberation_s * rate_hz) - 1))
    return decaying(echoes, rate_hz=rate_hz, reverberation_s=reverberation_s, direct_db=direct_db).astype(np.float32)
