"""One enrolment recording as it would sound in other conditions, and from other people."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from earmark.arrays import Floats
from earmark.clip import Clip, analyse
from earmark.dsp import synthesis
from earmark.dsp.filterbank import HOP_SAMPLES

TELEPHONE_HZ, RADIO_HZ = (300, 3500), (450, 2700)
COMPRESSED_HZ = (0, 5800)  # what MP3 and AAC keep at low rates
# At these speeds a voice is someone else's, with the same language and microphone.
DECOY_SPEEDS = (0.8, 1.25)
_BABBLE_SPEEDS = (0.62, 0.68, 0.75, 0.82, 1.22, 1.33, 1.45, 1.6)
_LONGEST_FRAMES = 2000  # of speech; more tells nothing new about how noise changes a voice


class View(NamedTuple):
    snr_db: float | None = None
    noise: Literal["rumble", "babble"] = "rumble"
    room: bool = False
    band_hz: tuple[float, float] | None = None


def degraded_views(clip: Clip, views: Iterable[View]) -> Iterator[Clip]:
    """The clip under each view. Its own content seeds the noise, so a rebuild gives the same views."""
    rng = np.random.default_rng(zlib.crc32(np.ascontiguousarray(clip.samples).data))
    clip = _opening(clip)
    for view in views:
        samples = clip.samples
        if view.room:
            response = synthesis.room_response(rng, reverberation_s=rng.uniform(0.4, 0.9), direct_db=rng.uniform(-8, 0))
            samples = synthesis.convolve(samples, response)
        if view.snr_db is not None:
            noise = _babble(rng, samples) if view.noise == "babble" else synthesis.rumble(rng, len(samples), swell_db=2)
            voice_power = _band_powers(samples)[: len(clip.speech)][clip.speech].mean()
            samples = samples + noise * np.sqrt(voice_power / _band_powers(noise).mean() / 10 ** (view.snr_db / 10))
        yield analyse(synthesis.band_pass(samples, *view.band_hz, taps=257) if view.band_hz else samples)


def decoys(clip: Clip) -> Iterator[Clip]:
    """Strangers who are as like this speaker as their language and recording make them."""
    samples = _opening(clip).samples
    return (analyse(synthesis.at_speed(samples, speed)) for speed in DECOY_SPEEDS)


def _opening(clip: Clip) -> Clip:
    spoken = np.flatnonzero(clip.speech)[:_LONGEST_FRAMES]
    return clip.window(max(spoken[0] - 50, 0), spoken[-1] + 50)


def _babble(rng: np.random.Generator, samples: Floats) -> Floats:
    """A crowd made of the recording itself, backwards and at other speeds."""
    voices = (synthesis.at_speed(samples[::-1], speed) for speed in _BABBLE_SPEEDS)
    return np.sum([np.resize(np.roll(each, rng.integers(len(each))), len(samples)) for each in voices], axis=0)


def _band_powers(samples: Floats) -> Floats:
    banded = synthesis.band_pass(samples, *TELEPHONE_HZ)
    return (banded[: len(banded) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES) ** 2).mean(axis=1) + 1e-20
