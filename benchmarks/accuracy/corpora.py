"""The people who are enrolled and tested, and the settings in which they are heard."""

import subprocess
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import RATE_HZ, Floats, Ints
from earmark.corpus import Recording, by_speaker, read_corpus
from earmark.dsp import codecs, synthesis
from earmark.dsp.mixing import add_noise
from earmark.evaluation import Condition, load_samples
from earmark.training.augmentation import Augmenter

NAMES = ("an4", "arabic", "commands", "librispeech", "malayalam", "speechocean")
ENROLMENT_FILES, TEST_FILES = 2, 4
_FILE_S = 8  # a longer clip is several recordings in a row


class Setting(NamedTuple):
    snr_db: float | None = None
    seconds: float = _FILE_S  # the loudest stretch is kept
    noise: str = ""  # how the names of the noises begin, or "television"
    room: bool = False
    telephone: bool = False
    channel: str | None = None  # one of CHANNELS


CLEAN, NOISY, COMMAND = Setting(), Setting(5), Setting(15, seconds=1.5)
TELEPHONE, ROOM = Setting(10, telephone=True), Setting(10, room=True)
EVERYDAY = (CLEAN, NOISY, COMMAND)
DEGRADED = (Setting(10), NOISY, Setting(0), Setting(-5), TELEPHONE, ROOM)


class Enrolment(NamedTuple):
    setting: Setting | None = None  # whole and as recorded, without one
    files: int = ENROLMENT_FILES


AS_RECORDED = Enrolment()


def _amr(samples: Floats) -> Floats:
    """At 7.4 kbit/s, by SoX: PyAV has no encoder for it."""
    raw = ["-t", "f32", "-r", str(RATE_HZ), "-c", "1", "-"]
    data = (samples / np.abs(samples).max() / 2).astype(np.float32).tobytes()
    for words in ([*raw, "-r", "8000", "-C", "4", "-t", "amr-nb", "-"], ["-t", "amr-nb", "-", *raw]):
        data = subprocess.run(["sox", "-R", *words], input=data, capture_output=True, check=True).stdout
    return np.frombuffer(data, np.float32)


CHANNELS: dict[str, Callable[[Floats], Floats]] = {
    "MP3, 24 kbit/s": partial(codecs.transcode, codec=codecs.MP3),
    "AAC, 20 kbit/s": partial(codecs.transcode, codec=codecs.AAC),
    "Opus, 12 kbit/s": partial(codecs.transcode, codec=codecs.OPUS),
    "µ-law": partial(codecs.transcode, codec=codecs.MU_LAW),
    "GSM": partial(codecs.transcode, codec=codecs.GSM),
    "AMR, 7.4 kbit/s": _amr,
    "300 to 3000 Hz": lambda samples: synthesis.band_pass(samples, 300, 3000, taps=1025),
    "500 to 2500 Hz": lambda samples: synthesis.band_pass(samples, 500, 2500, taps=1025),
}


@dataclass(frozen=True)
class Corpus:
    data: Path
    name: str
    speakers: int  # at most
    dev: bool = False

    @property
    def manifest(self) -> Path:
        return self.data / self.name / "manifest.csv"

    @cached_property
    def people(self) -> list[list[Recording]]:
        """Each one's recordings. Background speakers are tested only for tuning, or where there are no others."""
        recordings = read_corpus(self.manifest)
        chosen = [each for each in recordings if (each.role == "background") == self.dev] or recordings
        return [own for own in by_speaker(chosen).values() if len(own) >= ENROLMENT_FILES + 2][-self.speakers :]

    @cached_property
    def tests(self) -> list[tuple[int, Recording]]:
        """With the number of each one's speaker."""
        return [(at, each) for at, own in enumerate(self.people) for each in own[ENROLMENT_FILES:][-TEST_FILES:]]

    @property
    def truth(self) -> Ints:
        return np.array([speaker for speaker, _ in self.tests])

    def files(self, kind: str, name: str = "") -> tuple[Path, ...]:
        """Of noise, rooms or microphones."""
        return tuple(sorted((self.data / kind / ("train" if self.dev else "test")).glob(f"{name}*")))

    def takes(self, own: list[Recording], enrolment: Enrolment) -> list[Floats]:
        """Never one of those that are tested."""
        setting, own = enrolment.setting, own[: max(len(own) - TEST_FILES, ENROLMENT_FILES)]
        return [
            self._degraded(load_samples(each), each, setting) if setting else load_samples(each)
            for each in own[: enrolment.files]
        ]

    def clip(self, test: tuple[int, Recording], setting: Setting) -> Floats:
        speaker, recording = test
        others = [each for each in self.people[speaker][ENROLMENT_FILES:] if each != recording]
        parts = [recording, *others] if setting.seconds > _FILE_S else [recording]
        return self._degraded(np.concatenate([load_samples(each) for each in parts]), recording, setting)

    def _degraded(self, samples: Floats, recording: Recording, setting: Setting) -> Floats:
        samples = _loudest(samples, setting.seconds)
        if setting.noise == "television":
            seed = zlib.crc32(recording.path.name.encode())
            programme = self.broadcaster.television(np.random.default_rng(seed), len(samples))
            return add_noise(samples, programme, setting.snr_db, rate_hz=RATE_HZ, seed=0)
        condition = Condition(
            "",
            setting.snr_db,
            self.files("noise", setting.noise),
            room=setting.room,
            rooms=self.files("rooms"),
            microphones=self.files("microphones"),
            telephone=setting.telephone,
        )
        samples = condition.apply(samples, recording)
        return CHANNELS[setting.channel](samples) if setting.channel else samples

    @cached_property
    def broadcaster(self) -> Augmenter:
        readers = [each for each in read_corpus(self.data / "librispeech/manifest.csv") if each.role == "background"]
        return Augmenter((), [load_samples(each) for each in readers[-40:]])


def _loudest(samples: Floats, seconds: float) -> Floats:
    size = min(int(seconds * RATE_HZ), len(samples))
    sums = np.append(0, np.abs(samples).cumsum(dtype=float))
    return samples[np.argmax(sums[size:] - sums[:-size]) :][:size]
