"""Labelled recordings, enrolled and tested under simulated noises, channels, devices and days."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import RATE_HZ, Floats
from earmark.clip import analyse
from earmark.corpus.recording import Labelled, by_speaker
from earmark.dsp import synthesis
from earmark.dsp.mixing import active_power
from earmark.engines.base import Engine, Profile
from earmark.errors import CalibrationError
from earmark.gallery import measure
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.training.augmentation import Augmenter, compressed, sharp_band, telephone_line

MIN_SPEAKERS = 10
MAX_SPEAKERS = 100  # of one corpus
CLIPS_EACH = 24
LINES = {"telephone": telephone_line, "radio": sharp_band}
_SET_UP_SPEAKERS = 30  # so many are also heard in each simulated set-up
_LONGEST_RECORDING_S = 20
_MOST_RECORDINGS = 16
_MOST_ENROLLED = 5
_PIECE_S = 3  # the least, where a speaker's only recording is divided

Effect = Callable[[np.random.Generator, Floats], Floats]


class Probe(NamedTuple):
    """A test clip."""

    profile: Profile  # of its features
    other_day: bool


class Person(NamedTuple):
    number: int  # within the corpus
    enrolment: list[Profile]  # the statistics of each recording
    probes: list[Probe]


@dataclass(frozen=True)
class Population:
    """People who share a language and a way of being recorded, as the strangers of any one gallery do."""

    set_up: str
    people: list[Person]


def speakers_of[AnyLabelled: Labelled](recordings: Iterable[AnyLabelled]) -> list[list[AnyLabelled]]:
    return [own[:_MOST_RECORDINGS] for own in by_speaker(recordings).values()]


def load_levelled(recording: Labelled) -> Floats:
    samples = recording.load(RATE_HZ).samples[: _LONGEST_RECORDING_S * RATE_HZ]
    return samples / np.float32(np.sqrt(active_power(samples, rate_hz=RATE_HZ) + 1e-20))


def add_background(samples: Floats, background: Floats, snr_db: float) -> Floats:
    """`background` has unit power."""
    return samples + np.sqrt(active_power(samples, rate_hz=RATE_HZ) * 10 ** (-snr_db / 10)) * background


def simulate(
    engine: Engine,
    recordings: Iterable[Labelled],
    noises: Sequence[Floats] = (),
    *,
    clips_each: int = CLIPS_EACH,
    speakers: int = MAX_SPEAKERS,
    progress: Progress = no_progress,
) -> list[Population]:
    """One corpus as it was recorded, and as if all of it came by telephone, by radio and from one noisy room."""
    takes: list[list[Floats]] = []
    for own in map(_takes, speakers_of(recordings)):
        takes += [own] if len(own) >= 2 else []
        if len(takes) == speakers:
            break
    _check_count(len(takes), "with 2 recordings or more each")
    talkers = [own[0] for own in takes]
    seed = zlib.crc32(repr([len(each) for each in talkers]).encode())
    set_ups = _set_ups(np.random.default_rng(seed), Augmenter(noises, talkers))
    jobs = [(name, number) for name in set_ups for number in range(len(takes))]
    jobs = [(name, number) for name, number in jobs if not set_ups[name] or number < _SET_UP_SPEAKERS]

    def person(job: int) -> Person:
        name, number = jobs[job]
        rng, augmenter = np.random.default_rng([seed, job]), Augmenter(noises, talkers[:number] + talkers[number + 1 :])
        return Person(number, *_enrol_and_test(engine, rng, takes[number], augmenter, set_ups[name], clips_each))

    populations = {name: Population(name, []) for name in set_ups}
    for done, ((name, _), each) in enumerate(zip(jobs, ordered_map(person, range(len(jobs))), strict=True), 1):
        if each.enrolment and each.probes:
            populations[name].people.append(each)
        progress("Simulating trials", done, len(jobs))
    found = list(populations.values())
    _check_count(len(found[0].people), "whose recordings hold speech")
    return [each for each in found if len(each.people) > 1]


def _check_count(speakers: int, kind: str) -> None:
    if speakers < MIN_SPEAKERS:
        raise CalibrationError(f"calibration needs {MIN_SPEAKERS} speakers {kind}, and there are {speakers}")


def _takes(recordings: Sequence[Labelled]) -> list[Floats]:
    takes = [samples for each in recordings if len(samples := load_levelled(each)) > RATE_HZ // 10]
    if len(takes) == 1:
        return np.array_split(takes[0], max(len(takes[0]) // (_PIECE_S * RATE_HZ), 1))
    return takes


def _set_ups(rng: np.random.Generator, augmenter: Augmenter) -> dict[str, Effect | None]:
    response, hubbub = augmenter.room(rng), augmenter.noise(rng, 30 * RATE_HZ)

    def room(rng: np.random.Generator, samples: Floats) -> Floats:
        noise = np.resize(np.roll(hubbub, rng.integers(len(hubbub))), len(samples))
        return add_background(synthesis.convolve(samples, response), noise, rng.uniform(3, 20))

    return {"as recorded": None, **LINES, "room": room}


def _enrol_and_test(
    engine: Engine,
    rng: np.random.Generator,
    takes: Sequence[Floats],
    augmenter: Augmenter,
    set_up: Effect | None,
    clips: int,
) -> tuple[list[Profile], list[Probe]]:
    enrolled = int(rng.integers(min(len(takes) // 2, 2 if set_up else _MOST_ENROLLED))) + 1
    enrolment = (analyse(set_up(rng, take) if set_up else take) for take in takes[:enrolled])
    statistics, probes = [measure(engine, clip) for clip in enrolment if clip.quality.has_speech], []
    for _ in range(-(-clips // 4) if set_up else clips):
        samples, other_day = _excerpt(rng, takes[enrolled:]), rng.random() < 0.35
        if other_day:
            samples = _on_another_day(rng, samples, augmenter)
        if rng.random() < (0.4 if set_up else 0.72):
            samples = _in_noise(rng, samples, augmenter)
        channel = set_up or (None, telephone_line, sharp_band)[rng.choice(3, p=[0.78, 0.13, 0.09])]
        clip = analyse(channel(rng, samples) if channel else samples)
        if clip.quality.has_speech:
            probes.append(Probe(Profile(engine.features(clip), clip.quality), other_day))
    return statistics, probes


def _excerpt(rng: np.random.Generator, takes: Sequence[Floats]) -> Floats:
    """Mostly one recording, at times a part of one or several in a row."""
    kind = rng.random()
    count = rng.integers(2, 9) if kind > 0.9 else 1
    samples = np.concatenate([takes[index] for index in rng.permutation(len(takes))[:count].tolist()])
    if kind < 0.3 and (spare := len(samples) - int(rng.uniform(0.8, 2.5) * RATE_HZ)) > 0:
        lead = int(spare * rng.uniform(0.2, 0.8))
        return samples[lead : len(samples) - (spare - lead)]
    return samples


def _on_another_day(rng: np.random.Generator, samples: Floats, augmenter: Augmenter) -> Floats:
    """A slightly different voice, on another device. Most corpora hold one sitting, and recognising it is no merit."""
    samples = synthesis.at_speed(samples, rng.uniform(0.96, 1.04))
    in_room = rng.random() < 0.5
    response = augmenter.room(rng) if in_room else synthesis.colouring(rng, spread_db=4, tilt_db=rng.uniform(-8, 8))
    samples = synthesis.convolve(samples, response)
    return compressed(rng, samples) if rng.random() < 0.35 else samples


def _in_noise(rng: np.random.Generator, samples: Floats, augmenter: Augmenter) -> Floats:
    if rng.random() < 0.12:
        return add_background(samples, augmenter.television(rng, len(samples)), rng.uniform(3, 15))
    return add_background(samples, augmenter.noise(rng, len(samples)), rng.triangular(-8, 3, 25))
