"""One enrolment recording as it would sound in the conditions that clips come in."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import soxr

from earmark.arrays import RATE_HZ, Floats
from earmark.clip import Clip, analyse
from earmark.dsp import synthesis
from earmark.dsp.filterbank import HOP_SAMPLES

_LONGEST_FRAMES = 2000  # of speech; more tells nothing new about how noise changes a voice
_TAPS = np.arange(-48, 49)
_TELEPHONE_BAND = (6800 * np.sinc(6800 / RATE_HZ * _TAPS) - 600 * np.sinc(600 / RATE_HZ * _TAPS)) * np.hanning(
    len(_TAPS)
)


class View(NamedTuple):
    snr_db: float | None = None
    room: bool = False
    telephone: bool = False


DEGRADED = (View(10), View(3), View(-3), View(12, room=True), View(telephone=True), View(8, telephone=True))


def degraded_views(clip: Clip, views: Iterable[View] = DEGRADED) -> Iterator[Clip]:
    """The clip under each view. Its own content seeds the noise, so a rebuild gives the same views."""
    rng = np.random.default_rng(zlib.crc32(clip.samples.tobytes()))
    spoken = np.flatnonzero(clip.speech)[:_LONGEST_FRAMES]
    clip = clip.window(max(spoken[0] - 50, 0), spoken[-1] + 50)
    for view in views:
        samples = clip.samples
        if view.room:
            response = synthesis.room_response(rng, reverberation_s=rng.uniform(0.3, 0.8), direct_db=rng.uniform(-3, 6))
            samples = synthesis.convolve(samples, response)
        if view.snr_db is not None:
            noise = synthesis.rumble(rng, len(samples), swell_db=2)
            voice_power = _band_powers(samples)[: len(clip.speech)][clip.speech].mean()
            samples = samples + noise * np.sqrt(voice_power / _band_powers(noise).mean() / 10 ** (view.snr_db / 10))
        if view.telephone:
            line = soxr.resample(synthesis.convolve(samples, _TELEPHONE_BAND), RATE_HZ, 8000)
            samples = soxr.resample(line, 8000, RATE_HZ)
        yield analyse(samples)


def _band_powers(samples: Floats) -> Floats:
    banded = synthesis.convolve(samples, _TELEPHONE_BAND)
    return (banded[: len(banded) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES) ** 2).mean(axis=1)
