"""Part of an enrolment recording as it would sound in other conditions, and from other people."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Mask
from earmark.clip import Clip
from earmark.dsp import synthesis
from earmark.dsp.filterbank import FRAME_SAMPLES, HOP_SAMPLES

# At these speeds a voice is someone else's, with the same language and microphone.
DECOY_SPEEDS = (0.8, 1.25)
_GOLDEN_RATIO = 0.618  # steps of this share spread any number of pieces evenly


class View(NamedTuple):
    snr_db: float | None = None
    room: bool = False
    band_hz: tuple[float, float] | None = None
    frames: int | None = None  # at most; by default all


def degraded_views(clip: Clip, views: Iterable[View]) -> Iterator[Floats]:
    """The samples of another piece under each view. The clip seeds the noise, so a rebuild gives the same views."""
    rng = np.random.default_rng(zlib.crc32(np.ascontiguousarray(clip.samples).data))
    for number, view in enumerate(views):
        samples, speech = _piece(clip, view.frames or len(clip.speech), number * _GOLDEN_RATIO % 1)
        if view.room:
            response = synthesis.room_response(rng, reverberation_s=rng.uniform(0.4, 0.9), direct_db=rng.uniform(-8, 0))
            samples = synthesis.convolve(samples, response)
        if view.snr_db is not None:
            noise = synthesis.rumble(rng, len(samples), swell_db=2)
            voice_power = np.average(synthesis.band_powers(samples)[: len(speech)], weights=speech + 1e-6)
            noise_power = synthesis.band_powers(noise).mean()
            samples = samples + noise * np.float32(np.sqrt(voice_power / noise_power / 10 ** (view.snr_db / 10)))
        yield synthesis.band_pass(samples, *view.band_hz, taps=257) if view.band_hz else samples


def decoys(clip: Clip, frames: int) -> Iterator[Floats]:
    """The samples of strangers who are as like this speaker as their language and recording make them."""
    samples, _ = _piece(clip, frames, 0.5)
    return (synthesis.at_speed(samples, speed) for speed in DECOY_SPEEDS)


def _piece(clip: Clip, frames: int, place: float) -> tuple[Floats, Mask]:
    """At most so many frames' samples, and which of them are speech. `place` runs from 0, the start, to 1."""
    first = int(place * max(len(clip.speech) - frames, 0))
    samples = clip.samples[first * HOP_SAMPLES :][: (frames - 1) * HOP_SAMPLES + FRAME_SAMPLES]
    return samples, clip.speech[first : first + frames]
