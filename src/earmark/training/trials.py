"""Trials for calibration: labelled recordings, enrolled and tested under many simulated conditions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import RATE_HZ, Arrays, Floats, Mask
from earmark.clip import Clip, analyse
from earmark.corpus.recording import AnyLabelled, Labelled, by_speaker
from earmark.dsp import synthesis
from earmark.dsp.mixing import active_power
from earmark.engines.base import Engine
from earmark.errors import CalibrationError
from earmark.gallery import Gallery, Profile, measure
from earmark.parallel import ordered_map
from earmark.quality import Quality
from earmark.results import Progress, no_progress
from earmark.training.scenes import Scenery, narrowband

MIN_SPEAKERS = 10
_LONGEST_RECORDING_S = 20
_MOST_RECORDINGS = 16
_MOST_ENROLLED = 5
_MOST_SPEAKERS = 100  # in one gallery
_BATCH_CLIPS = 64


@dataclass(frozen=True)
class Trials:
    """Every clip against every speaker of one gallery."""

    scores: Floats  # (clips, speakers)
    same: Mask  # likewise
    clips: Sequence[Quality]
    enrolments: Sequence[Quality]


@dataclass(frozen=True)
class _Speaker:
    enrolments: list[list[Profile]]  # one for each way of enrolling
    features: list[Arrays]
    qualities: list[Quality]


def speakers_of(recordings: Iterable[AnyLabelled]) -> list[list[AnyLabelled]]:
    """The recordings of each speaker who has one to enrol and one to test."""
    return [own[:_MOST_RECORDINGS] for own in by_speaker(recordings).values() if len(own) >= 2]


def load_levelled(recording: Labelled) -> Floats:
    samples = recording.load(RATE_HZ).samples[: _LONGEST_RECORDING_S * RATE_HZ]
    return samples / np.float32(np.sqrt(active_power(samples, rate_hz=RATE_HZ) + 1e-20))


def hear_degraded(
    rng: np.random.Generator, samples: Floats, scenery: Scenery, *, snr_db: float | None, room: bool, narrow: bool
) -> Clip:
    # Another microphone every time: most corpora give a speaker just one, and recognising it is no merit.
    response = scenery.room(rng) if room else synthesis.colouring(rng, spread_db=3, tilt_db=rng.uniform(-6, 6))
    samples = synthesis.convolve(samples, response)
    if snr_db is not None:
        level = np.sqrt(active_power(samples, rate_hz=RATE_HZ) * 10 ** (-snr_db / 10))
        samples = samples + level * scenery.noise(rng, len(samples))
    return analyse(narrowband(rng, samples[None])[0] if narrow else samples)


def _probe(rng: np.random.Generator, tests: Sequence[Floats], scenery: Scenery) -> Clip:
    """A test clip: mostly one recording, at times a part of one or several in a row."""
    kind = rng.random()
    samples = np.concatenate([tests[i] for i in rng.permutation(len(tests))[: rng.integers(2, 7) if kind > 0.9 else 1]])
    if kind < 0.3 and (spare := len(samples) - int(rng.uniform(0.8, 3) * RATE_HZ)) > 0:
        lead = int(spare * rng.uniform(0.3, 0.7))
        samples = samples[lead : len(samples) - (spare - lead)]
    snr_db = None if rng.random() < 0.15 else rng.triangular(-8, 2, 22)
    return hear_degraded(rng, samples, scenery, snr_db=snr_db, room=rng.random() < 0.2, narrow=rng.random() < 0.25)


def _poor_takes(rng: np.random.Generator, takes: Sequence[Floats], scenery: Scenery, *, narrow: bool) -> list[Clip]:
    """An enrolment made in noise, or by telephone."""
    snr_db = rng.uniform(8, 40) if narrow else rng.uniform(0, 15)
    room, chosen = rng.random() < 0.2, takes[: int(rng.integers(1, 4))]
    return [hear_degraded(rng, each, scenery, snr_db=snr_db, room=room, narrow=narrow) for each in chosen]


def simulate(
    engine: Engine,
    speakers: Sequence[Sequence[Labelled]],
    noises: Sequence[Floats] = (),
    *,
    clips_each: int,
    progress: Progress = no_progress,
) -> list[Trials]:
    """Trials among speakers of one corpus, enrolled from all their takes, from one, in noise and by telephone.

    Across corpora, strangers would be too easy to tell apart.
    """
    if len(speakers) < MIN_SPEAKERS:
        raise CalibrationError(
            f"calibration needs {MIN_SPEAKERS} speakers with 2 recordings or more each, and there are {len(speakers)}"
        )
    talkers = [samples for own in speakers[:_MOST_SPEAKERS] if len(samples := load_levelled(own[0])) > RATE_HZ // 10]

    def hear(index: int) -> _Speaker:
        rng = np.random.default_rng(index)
        takes = [samples for each in speakers[index] if len(samples := load_levelled(each)) > RATE_HZ // 10]
        if len(takes) < 2:
            return _Speaker([], [], [])
        scenery = Scenery(noises, [each for each in talkers if not np.array_equal(each, takes[0])], ())
        cut = min(len(takes) // 2, _MOST_ENROLLED)
        plain = [measure(engine, analyse(take)) for take in takes[:cut]]
        poor = [_poor_takes(rng, takes[:cut], scenery, narrow=narrow) for narrow in (False, True)]
        degraded = [[measure(engine, clip) for clip in clips] for clips in poor]
        probes = [clip for _ in range(clips_each) if (clip := _probe(rng, takes[cut:], scenery)).quality.has_speech]
        # The likest strangers are clean and on the enrolment's own microphone.
        untouched = [analyse(take) for take in takes[cut:][: clips_each // 4 + 1]]
        probes += [clip for clip in untouched if clip.quality.has_speech]
        features = [engine.features(clip) for clip in probes]
        return _Speaker([plain, plain[:1], *degraded], features, [clip.quality for clip in probes])

    trials, done = [], 0
    for group in np.array_split(np.arange(len(speakers)), -(-len(speakers) // _MOST_SPEAKERS)):
        heard = []
        for speaker in ordered_map(hear, group.tolist()):
            heard += [speaker] if speaker.features else []
            progress("Simulating trials", done := done + 1, len(speakers))
        if len(heard) < 2:
            raise CalibrationError("too few of these recordings hold speech to calibrate on")
        trials += [_score(engine, heard, way) for way in range(len(heard[0].enrolments))]
    return trials


def _score(engine: Engine, speakers: Sequence[_Speaker], way: int) -> Trials:
    gallery = Gallery.from_statistics(engine, {str(i): each.enrolments[way] for i, each in enumerate(speakers)})
    features = [clip for speaker in speakers for clip in speaker.features]
    scores = np.vstack([gallery.scores(features[i : i + _BATCH_CLIPS]) for i in range(0, len(features), _BATCH_CLIPS)])
    same = np.repeat(np.eye(len(speakers), dtype=bool), [len(each.features) for each in speakers], axis=0)
    return Trials(scores, same, [clip for speaker in speakers for clip in speaker.qualities], gallery.enrolments)
