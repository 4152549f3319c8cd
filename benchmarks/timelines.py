"""Measure timelines and live identification: python -m benchmarks.timelines DATA MODEL"""

import resource
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.accuracy.cache import Cache
from benchmarks.accuracy.corpora import ENROLMENT_FILES, NAMES, Corpus
from benchmarks.accuracy.systems import Earmark
from benchmarks.conversations import Conversation
from benchmarks.discussions import discussion, speech_of
from benchmarks.timing import run_python
from benchmarks.turn_scoring import described, diarization_errors, naming_errors, read_rttm
from earmark.arrays import RATE_HZ, Floats
from earmark.audio import Source, load, write_blocks
from earmark.dsp.channels import telephone
from earmark.engines import registry
from earmark.gallery import Gallery
from earmark.plumbing.parallel import ordered_map
from earmark.timeline import Diarization, Stream, Turn, segments, summarise, turns_of
from earmark.timeline.segmenters import Segmenter, best_segmenter, detector

ENROLLED, SPEAKING = 20, 4
SNRS_DB = (None, 5)
LIVE_LIMIT_S = 2.0
HOUR_S = (900, 900, 900, 600, 300, 50, 35, 20)  # of speech, for each of eight people
LENGTHS_MIN = (12, 120)


@dataclass(frozen=True)
class Study:
    data: Path
    model: Path
    system: Earmark
    segmenter: Segmenter
    corpora: Sequence[Corpus]
    count: int

    def timeline(self, source: Source, gallery: Gallery, **options: bool) -> list[Turn]:
        return turns_of(Diarization(segments(source, gallery.engine, segmenter=self.segmenter, **options)), gallery)

    def gallery(self, corpus: Corpus, people: Sequence[int]) -> Gallery:
        voiceprints = self.system.voiceprints(corpus) if len(people) else []
        return Gallery(self.system.engine_for(corpus), list(map(str, people)), [voiceprints[each] for each in people])

    def built(self, corpus: Corpus, snr_db: float | None, count: int) -> Iterator[tuple[Conversation, Gallery]]:
        """Four of twenty enrolled people and a stranger. Two in three are in a room."""
        noises = corpus.files("noise")
        for number in range(count):
            random = np.random.default_rng([NAMES.index(corpus.name), number])
            stranger, *enrolled = random.permutation(len(corpus.people))[: ENROLLED + 1].tolist()
            voices = {str(each): _speech(corpus, each) for each in (stranger, *enrolled[:SPEAKING])}
            talk = discussion(voices, random, room=number % 3 > 0)
            noisy = talk if snr_db is None else talk.in_noise(noises[number % len(noises)], snr_db)
            yield noisy, self.gallery(corpus, enrolled)

    def named(self) -> Iterator[str]:
        for snr_db in SNRS_DB:
            shares = []
            for corpus in self.corpora:
                built = list(self.built(corpus, snr_db, self.count))
                found = ordered_map(lambda each: self.timeline(each[0].audio, each[1]), built)
                errors = sum(
                    (naming_errors(a.turns, b, g.names) for (a, g), b in zip(built, found, strict=True)), Counter()
                )
                lost = errors["missed detection"] + errors["confusion"]
                shares.append((lost / errors["total"], errors["stranger named"] / errors["stranger"]))
                yield (
                    f"{corpus.name}, {_noise(snr_db)}: {described(errors)} of {errors['total'] / 60:.0f} min; "
                    f"missed or misnamed {shares[-1][0]:.1%}; strangers' speech named {shares[-1][1]:.1%}"
                )
            yield "mean: missed or misnamed {:.1%}; strangers' speech named {:.1%}".format(*np.mean(shares, axis=0))

    def real(self) -> Iterator[str]:
        """With nobody enrolled, and the engine as it ships."""
        nobody = Gallery(registry.create(self.system.name, self.model), (), ())
        files = sorted(each for name in ("conversations", "meeting") for each in (self.data / name).glob("*.flac"))
        noises = self.corpora[0].files("noise")
        for snr_db in SNRS_DB:
            errors: Counter[str] = Counter()
            for number, file in enumerate(files):
                talk = Conversation(load(file, rate=RATE_HZ), read_rttm(file.with_suffix(".rttm")))
                talk = talk if snr_db is None else talk.in_noise(noises[number % len(noises)], snr_db)
                errors += diarization_errors(talk.turns, self.timeline(talk.audio, nobody))
            yield f"meetings, {_noise(snr_db)}: {described(errors)}"
        errors, voices = Counter(), Counter[int]()
        for file in sorted((self.data / "headsets").glob("*.flac")):
            found = self.timeline(file, nobody, by_channel=True)
            errors += diarization_errors(read_rttm(file.with_suffix(".rttm")), found)
            voices[len({turn.speaker for turn in found})] += 1
        yield f"headsets, by channel: {described(errors)}; recordings by their number of voices: {dict(voices)}"

    def hours(self) -> Iterator[str]:
        """Nobody has so much speech, so theirs recurs. The first person is enrolled, and also comes by telephone."""
        for number, corpus in enumerate(self.corpora):
            random = np.random.default_rng([len(NAMES), number])
            people = random.permutation(len(corpus.people))[: len(HOUR_S)].tolist()
            voices = {str(each): _lasting(_speech(corpus, each), s) for each, s in zip(people, HOUR_S, strict=True)}
            caller = str(people[0])
            voices["telephone"] = [telephone(each, rate_hz=RATE_HZ) for each in _lasting(voices[caller], 150)]
            talk = discussion(voices, random, room=number % 2 == 1, longest_s=3600)
            found = self.timeline(talk.audio, self.gallery(corpus, people[:1]))
            calls = [(start_s, end_s, caller) for start_s, end_s, name in talk.turns if name == "telephone"]
            lost = naming_errors(calls, [each for each in found if each.known], [caller])
            truth = [(start_s, end_s, caller if name == "telephone" else name) for start_s, end_s, name in talk.turns]
            yield (
                f"{corpus.name}: {len(summarise(found))} voices in {talk.audio.duration_s / 60:.0f} min, "
                f"{described(diarization_errors(truth, found))}; "
                f"{1 - lost['missed detection'] / lost['total']:.0%} of the telephone speech named"
            )

    def live(self) -> Iterator[str]:
        """Over turns in which nobody else speaks."""
        for snr_db in SNRS_DB:
            built = [each for corpus in self.corpora for each in self.built(corpus, snr_db, max(self.count // 4, 1))]
            streams = ordered_map(lambda each: Stream(lambda: each[1], RATE_HZ).feed(each[0].audio.samples), built)
            delays_s, right, strangers_named = [], [], []
            for (talk, gallery), updates in zip(built, streams, strict=True):
                for start_s, end_s, name in talk.turns:
                    if any(a < end_s - 0.5 and b > start_s + 0.5 and other != name for a, b, other in talk.turns):
                        continue
                    during = [each for each in updates if start_s < each.end <= end_s]
                    settled = [each.result.speaker for each in during if each.end > start_s + LIVE_LIMIT_S]
                    if name not in gallery.names:
                        strangers_named += map(bool, settled)
                    elif end_s - start_s >= LIVE_LIMIT_S:
                        delays_s.append(next((u.end - start_s for u in during if u.result.speaker == name), np.inf))
                        right += [each == name for each in settled]
            yield (
                f"{_noise(snr_db)}: {np.mean(np.array(delays_s) <= LIVE_LIMIT_S):.0%} of {len(delays_s)} turns named "
                f"within {LIVE_LIMIT_S:g} s, and {np.mean(right):.0%} of later updates; "
                f"{np.mean(strangers_named):.1%} of {len(strangers_named)} updates of strangers named"
            )

    def cost(self) -> Iterator[str]:
        """Whole processes, with an empty store. The recordings are conversations in noise, repeated."""
        samples = np.concatenate([talk.audio.samples for talk, _ in self.built(self.corpora[0], 10, 8)])
        with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
            path = Path(scratch) / "long.wav"
            for minutes in LENGTHS_MIN:
                length = minutes * 60 * RATE_HZ
                parts = (samples[: length - start] for start in range(0, length, len(samples)))
                write_blocks(path, parts, rate=RATE_HZ, channels=1)
                words = ["timeline", path, "--json", "--db", path.with_suffix(".db"), "--engine", self.system.name]
                before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                done = run_python("-m", "earmark", *words, "--model", self.model)
                cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s
                speeds = (
                    f"{60 * minutes / done.seconds:.0f} s of audio a second, {60 * minutes / cpu_s:.0f} a CPU second"
                )
                yield f"{minutes} min: {speeds}, {done.peak_bytes / 1e6:.0f} MB"


PARTS: dict[str, Callable[[Study], Iterator[str]]] = {
    each.__name__: each for each in (Study.real, Study.named, Study.hours, Study.live, Study.cost)
}


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora, the conversations and noise/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX speaker network.")],
    parts: Annotated[str, typer.Option(help="What to measure, with commas.")] = ",".join(PARTS),
    engine: str = "neural",
    corpora: Annotated[str, typer.Option(help="Those to judge on, with commas.")] = ",".join(NAMES),
    count: Annotated[int, typer.Option(help="Conversations for each corpus and condition.")] = 16,
    offline: Annotated[bool, typer.Option("--offline", help="Use the built-in detector as the segmenter.")] = False,
    shipped: Annotated[bool, typer.Option("--shipped", help="Do not refit with each corpus left out.")] = False,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers, training noises.")] = False,
    cache: Annotated[Path | None, typer.Option(help="As for benchmarks.accuracy.")] = None,
) -> None:
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        kept = Cache(cache or Path(scratch))
        kept.folder.mkdir(parents=True, exist_ok=True)
        system = Earmark(registry.create(engine, model), data, kept, left_out=not shipped)
        judged = [each for name in corpora.split(",") if (each := Corpus(data, name, 80, dev)).people]
        study = Study(data, model.absolute(), system, detector if offline else best_segmenter(), judged, count)
        for part in parts.split(","):
            for line in PARTS[part](study):
                print(f"{part}: {line}", flush=True)


@cache
def _speech(corpus: Corpus, person: int) -> list[Floats]:
    return speech_of(corpus.people[person][ENROLMENT_FILES:])


def _lasting(takes: Sequence[Floats], seconds: float) -> list[Floats]:
    repeated = list(takes) * int(seconds * RATE_HZ / sum(map(len, takes)) + 1)
    return repeated[: np.searchsorted(np.cumsum([len(each) for each in repeated]), seconds * RATE_HZ) + 1]


def _noise(snr_db: float | None) -> str:
    return "clean" if snr_db is None else f"{snr_db:g} dB"


if __name__ == "__main__":
    typer.run(main)
