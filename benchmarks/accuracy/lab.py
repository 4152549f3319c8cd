"""Corpora under the standard conditions, heard once by each system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.sherpa_peer import extractor
from earmark.arrays import RATE_HZ, Floats, Ints, unit
from earmark.clip import analyse
from earmark.corpus import Recording, read_corpus
from earmark.engines.base import Engine
from earmark.evaluation import Split, conditions, hear, make_split
from earmark.gallery import Gallery, Profile, combine, measure
from earmark.parallel import ordered_map

CLEAN, NOISY, TELEPHONE = "clean", "5 dB", "telephone 10 dB"
# Ways of enrolling: (condition, recordings, seconds of each)
ENROLMENTS = {
    "as recorded": (CLEAN, None, None),
    "at 5 dB": (NOISY, None, None),
    "by telephone": (TELEPHONE, None, None),
    "3 s": (CLEAN, 1, 3),
}


class Earmark:
    def __init__(self, engine: Engine) -> None:
        self.name, self.engine = engine.name, engine

    def voiceprint(self, takes: Sequence[Floats]) -> Profile:
        return combine(self.engine, [measure(self.engine, analyse(take)) for take in takes])

    def features(self, samples: Floats) -> Profile:
        clip = analyse(samples)
        return Profile(self.engine.features(clip) if clip.quality.has_speech else {}, clip.quality)

    def gallery(self, voiceprints: Sequence[Profile], *, as_cohort: bool = True) -> Gallery:
        return Gallery(self.engine, list(map(str, range(len(voiceprints)))), voiceprints, as_cohort=as_cohort)

    def scores(self, voiceprints: Sequence[Profile], clips: Sequence[Profile]) -> Floats:
        return llr(self.gallery(voiceprints), clips)


def llr(gallery: Gallery, clips: Sequence[Profile]) -> Floats:
    """Minus infinity for clips without speech."""
    result = np.full((len(clips), len(gallery.names)), -np.inf)
    heard = np.flatnonzero([each.quality.has_speech for each in clips])
    for rows in np.array_split(heard, len(heard) // 64 + 1):
        result[rows] = gallery.llr([clips[row].arrays for row in rows], [clips[row].quality for row in rows])
    return result


class Sherpa:
    name = "sherpa-onnx"

    def __init__(self, model: Path) -> None:
        self._network = extractor(str(model), 1)

    def voiceprint(self, takes: Sequence[Floats]) -> Floats:
        return unit(np.sum([self.features(take) for take in takes], axis=0))

    def features(self, samples: Floats) -> Floats:
        stream = self._network.create_stream()
        stream.accept_waveform(RATE_HZ, samples)
        stream.input_finished()
        return unit(np.array(self._network.compute(stream)))

    def scores(self, voiceprints: Sequence[Floats], clips: Sequence[Floats]) -> Floats:
        return np.array(clips) @ np.array(voiceprints).T


System = Earmark | Sherpa


def loudest(samples: Floats, seconds: float | None) -> Floats:
    size = min(int(seconds * RATE_HZ), len(samples)) if seconds else len(samples)
    sums = np.append(0, np.abs(samples).cumsum(dtype=float))
    return samples[np.argmax(sums[size:] - sums[:-size]) :][:size]


@dataclass
class Corpus:
    data: Path
    name: str
    test_files: int | None
    dev: bool = False
    _kept: dict[tuple[Any, ...], list[Any]] = field(default_factory=dict)

    @cached_property
    def split(self) -> Split:
        recordings = read_corpus(self.data / self.name / "manifest.csv")
        return make_split(recordings, test_files=self.test_files, dev=self.dev)

    @cached_property
    def conditions(self) -> dict[str, Any]:
        side = "train" if self.dev else "test"
        noises, rooms, microphones = (
            sorted((self.data / kind / side).iterdir()) for kind in ("noise", "rooms", "microphones")
        )
        made = conditions(
            noises=noises,
            snrs_db=(10, 5, 0, -5),
            telephone=True,
            rooms=rooms,
            microphones=microphones,
            channel_snr_db=10,
        )
        return {each.name: each for each in made}

    def tests(self, each: int | None = None) -> Ints:
        """The positions of each speaker's first few test recordings."""
        speakers = [test.speaker for test in self.split.tests]
        return np.flatnonzero([speakers[:at].count(speaker) < (each or np.inf) for at, speaker in enumerate(speakers)])

    def sound(self, recording: Recording, condition: str, seconds: float | None = None) -> Floats:
        """A clip longer than 15 s is all of the speaker's test recordings in a row."""
        parts = [recording]
        if seconds and seconds > 15:
            parts = [each for each in self.split.tests if each.speaker == recording.speaker]
        samples = loudest(np.concatenate([hear(each) for each in parts]), seconds)
        return self.conditions[condition].apply(samples, recording)

    def voiceprints(self, system: System, way: str = "as recorded") -> list[Any]:
        condition, count, seconds = ENROLMENTS[way]

        def enrol(own: Sequence[Recording]) -> Any:
            return system.voiceprint([self.sound(each, condition, seconds) for each in own[:count]])

        return self._once((system.name, way), enrol, list(self.split.enrolment.values()))

    def features(self, system: System, condition: str, rows: Ints, seconds: float | None = None) -> list[Any]:
        recordings = [self.split.tests[row] for row in rows]
        return self._once(
            (system.name, condition, seconds),
            lambda each: system.features(self.sound(each, condition, seconds)),
            recordings,
        )

    def _once(self, key: tuple[Any, ...], compute: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        keys = [(*key, repr(item)) for item in items]
        missing = {each: item for each, item in zip(keys, items, strict=True) if each not in self._kept}
        self._kept.update(zip(missing, ordered_map(compute, missing.values()), strict=True))
        return [self._kept[each] for each in keys]
