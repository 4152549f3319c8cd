"""What the rows work on: WAV files, stores and sizes. Each is made once, when a row first needs it."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from benchmarks.timing import Finished, run_python
from earmark.arrays import RATE_HZ, Floats
from earmark.audio import Audio, find_audio, write
from earmark.corpus import Recording, read_corpus
from earmark.evaluation import Condition, Split, load_samples, make_split
from earmark.plumbing.fingerprint import digest
from earmark.plumbing.parallel import ordered_map

CORPORA = ("speechocean", "librispeech")
CLIP_S = 3
SNR_DB = 5


@dataclass(frozen=True)
class Bench:
    data: Path
    model: Path
    scratch: Path
    quick: bool

    def size(self, full: int, *, quick: int) -> int:
        return quick if self.quick else full

    def arguments(self, *words: object) -> list[str]:
        """What makes Python run this earmark command."""
        return ["-m", "earmark", *map(str, words), "--model", str(self.model)]

    def earmark(self, *words: object) -> Finished:
        return run_python(*self.arguments(*words), statuses=(0, 1))

    @cache  # noqa: B019  there is one bench
    def split(self, corpus: str = CORPORA[0]) -> Split:
        recordings = read_corpus(self.data / corpus / "manifest.csv")
        if self.quick:
            return make_split(recordings, enrol_files=1, test_files=4, speakers=3, strangers=0)
        return make_split(recordings, test_files=5)

    @cached_property
    def noise(self) -> Condition:
        return Condition("noisy", SNR_DB, tuple(find_audio([self.data / "noise" / "test"])))

    def wavs(self, recordings: Iterable[Recording], *, noisy: bool = False) -> list[Path]:
        """Decoded beforehand, so that no row times a codec. Noisy files go to a folder of their corpus's own."""

        def save(recording: Recording) -> Path:
            folder = self.scratch / (recording.path.relative_to(self.data).parts[0] if noisy else "clean")
            path = folder / f"{digest(recording.path)}.wav"
            if not path.exists():
                folder.mkdir(exist_ok=True)
                samples = load_samples(recording)
                write(path, Audio(self.noise.apply(samples, recording) if noisy else samples, RATE_HZ))
            return path

        return list(ordered_map(save, recordings))

    def manifest(self, name: str, by_role: Mapping[str, Sequence[Recording]]) -> Path:
        path = self.scratch / f"{name}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(["path", "speaker", "role"])
            for role, recordings in by_role.items():
                wavs = self.wavs(recordings)
                rows.writerows([wav, each.speaker, role] for wav, each in zip(wavs, recordings, strict=True))
        return path

    def enrolments(self, corpus: str = CORPORA[0]) -> list[Recording]:
        return [each for own in self.split(corpus).enrolment.values() for each in own]

    def store(self, corpus: str = CORPORA[0]) -> Path:
        """A store of the corpus's enrolled speakers."""
        path = self.scratch / f"{corpus}.db"
        if not path.exists():
            manifest = self.manifest(corpus, {"enroll": self.enrolments(corpus)})
            self.earmark("enroll", "--from", manifest, "--force", "--db", path)
        return path

    @cached_property
    def clips(self) -> list[Path]:
        """The middle three seconds of test files, in noise."""
        paths: list[Path] = []
        for recording in self.split().tests[:: self.size(10, quick=1)]:
            samples = load_samples(recording)
            if (spare := len(samples) - CLIP_S * RATE_HZ) >= 0:
                paths.append(self.scratch / f"clip-{len(paths)}.wav")
                middle = samples[spare // 2 :][: CLIP_S * RATE_HZ]
                write(paths[-1], Audio(self.noise.apply(middle, recording), RATE_HZ))
        return paths

    @cached_property
    def short_clips(self) -> list[Path]:
        """The middle 1.5 to 3 s of test files, in noise, in a folder of their own."""
        (self.scratch / "short").mkdir(exist_ok=True)
        lengths = np.linspace(CLIP_S / 2, CLIP_S, len(self.split().tests), endpoint=False) * RATE_HZ

        def save(number: int) -> Path:
            recording, path = self.split().tests[number], self.scratch / "short" / f"{number}.wav"
            samples, length = load_samples(recording), int(lengths[number])
            write(
                path,
                Audio(self.noise.apply(samples[max(len(samples) - length, 0) // 2 :][:length], recording), RATE_HZ),
            )
            return path

        return list(ordered_map(save, range(len(lengths))))

    def speech(self, seconds: int, *, skip: int = 0) -> Floats:
        """Background recordings one after another, from the `skip`-th on."""
        parts: list[Floats] = []
        for recording in self.split().background[skip:]:
            parts.append(load_samples(recording))
            if sum(map(len, parts)) >= seconds * RATE_HZ:
                break
        return np.concatenate(parts)[: seconds * RATE_HZ]
