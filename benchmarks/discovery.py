"""How well and how fast voices are discovered: python -m benchmarks.discovery DATA MODEL"""

import resource
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.accuracy.cache import Cache
from benchmarks.accuracy.corpora import NAMES, Corpus
from benchmarks.accuracy.systems import Earmark
from benchmarks.discussions import discussion, speech_of
from earmark import Archive, Audio, Quality, Recognizer
from earmark.archive.index import FileState, Index, Scan
from earmark.arrays import FRAMES_PER_S, RATE_HZ, Mask, unit
from earmark.audio import write
from earmark.engines import registry
from earmark.engines.base import EMBEDDING, Engine
from earmark.plumbing.parallel import ordered_map
from earmark.timeline import Segment

FILES, PEOPLE_IN_A_FILE, LEAST_S = 3, 3, 30
SNRS_DB = (10, 30)
ONE_VOICE_SHARE = 0.8
_COLLAR_FRAMES = 25

Turns = list[tuple[float, float, str]]


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora, noise/ and microphones/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX speaker network.")],
    corpora: Annotated[str, typer.Option(help="Those to judge on, with commas; none for the timing alone.")] = ",".join(
        NAMES
    ),
    people: Annotated[int, typer.Option(help="Of each corpus, at most.")] = 45,
    hours: Annotated[int, typer.Option(help="The size of the synthetic index; 0 skips the timing.")] = 1000,
    minutes: Annotated[float, typer.Option(help="The length of its files.")] = 30,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers, training noises.")] = False,
    cache: Annotated[Path | None, typer.Option(help="As for benchmarks.accuracy.")] = None,
) -> None:
    engine = registry.create("neural", model)
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        if hours:  # first, so that the peak of memory is its own
            print(_speed(engine, Path(scratch), hours, minutes), flush=True)
        system = Earmark(engine, data, Cache(cache or Path(scratch)), left_out=True)
        for name in filter(None, corpora.split(",")):
            corpus, folder = Corpus(data, name, people, dev), Path(scratch) / name
            truth = _record(corpus, folder)
            with Recognizer(folder / "none.db", engine=system.engine_for(corpus)) as voices, Archive(voices) as archive:
                voices.segmenter = Recognizer(model=model).segmenter
                archive.index(folder)
                print(f"{name}: {_scores(archive, truth)}", flush=True)


def _record(corpus: Corpus, folder: Path) -> dict[str, Turns]:
    """Each person's speech is shared among three files, each with its own company, room, microphone and noise."""
    random, noises, casts = np.random.default_rng(0), corpus.files("noise"), []
    speech = list(ordered_map(speech_of, corpus.people))
    for share in range(FILES):
        order = random.permutation(len(speech)).tolist()
        for cast in zip_longest(*[iter(order)] * PEOPLE_IN_A_FILE):
            casts.append({str(each): speech[each][share::FILES] for each in cast if each is not None})
    folder.mkdir()

    def record(number: int) -> tuple[str, Turns]:
        own, path = np.random.default_rng(number), folder / f"{number}.flac"
        talk = discussion(casts[number], own, room=True, microphones=corpus.files("microphones"), longest_s=300)
        samples = talk.in_noise(noises[number % len(noises)], own.uniform(*SNRS_DB)).audio.samples
        write(path, Audio(samples * 0.5 / np.abs(samples).max(), RATE_HZ))
        return str(path.resolve()), talk.turns

    return dict(ordered_map(record, range(len(casts))))


def _scores(archive: Archive, truth: dict[str, Turns]) -> str:
    """Over the time in which one person speaks, less 0.25 s on each side of a boundary."""
    alone = {file: dict(_alone(turns)) for file, turns in truth.items()}
    spoken = [(name, end_s - start_s) for turns in truth.values() for start_s, end_s, name in turns]
    wanted = [name for name in dict(spoken) if sum(seconds for each, seconds in spoken if each == name) >= LEAST_S]
    heard: dict[str, Counter[str]] = defaultdict(Counter)
    for voice in archive.discover(everyone=True):
        for hit in archive.search(voice.voice):
            span = slice(round(hit.start * FRAMES_PER_S), round(hit.end * FRAMES_PER_S))
            heard[voice.voice].update({name: frames[span].sum() for name, frames in alone[hit.file].items()})
    homes = {name: max(heard, key=lambda voice: heard[voice][name]) for name in wanted}
    whole = sum(
        heard[voice].most_common(1)[0][0] == name
        and heard[voice][name] >= ONE_VOICE_SHARE * sum(each[name] for each in heard.values())
        for name, voice in homes.items()
    )
    if not wanted:
        return f"nobody has {LEAST_S} s"
    own = [heard[voice] for voice in set(homes.values())]
    purity = sum(max(each.values()) for each in own) / sum(each.total() for each in own)
    return f"{whole} of {len(wanted)} people come out as one voice ({whole / len(wanted):.0%}); purity {purity:.1%}"


def _alone(turns: Turns) -> Iterator[tuple[str, Mask]]:
    names = sorted({name for *_, name in turns})
    active = np.zeros((len(names), round(max(end_s for _, end_s, _ in turns) * FRAMES_PER_S) + 1), bool)
    for start_s, end_s, name in turns:
        active[names.index(name), round(start_s * FRAMES_PER_S) : round(end_s * FRAMES_PER_S)] = True
    changes = np.convolve(np.diff(active, prepend=False).any(axis=0), np.ones(2 * _COLLAR_FRAMES), "same") > 0
    return zip(names, active & (active.sum(axis=0) == 1) & ~changes, strict=True)


def _speed(engine: Engine, folder: Path, hours: int, minutes: float) -> str:
    """Four people a file: one of twenty hosts, and guests of whom most recur a few times."""
    random, count = np.random.default_rng(0), round(hours * 60 / minutes)
    people = unit(random.standard_normal((20 + count, 192), np.float32))

    def scan(number: int) -> Scan:
        cast = [number % 20, *(20 + random.choice(count, 3, replace=False))]
        today = unit(people[cast] + 0.5 * unit(random.standard_normal((4, 192), np.float32)))
        voices = np.arange(round(minutes * 12)) % 4
        embeddings = unit(today[voices] + 0.7 * unit(random.standard_normal((len(voices), 192), np.float32)))
        found = [
            Segment(
                5 * at,
                5 * at + 4.5,
                {EMBEDDING: embedding, "blend": np.eye(5, dtype=np.float32)[0]},
                Quality(4, 20, 8000),
                voice,
            )
            for at, (embedding, voice) in enumerate(zip(embeddings, voices.tolist(), strict=True))
        ]
        return Scan(FileState(f"/synthetic/{number}.wav", "0", None, None), False, 2, 60 * minutes, found)

    with (
        Recognizer(folder / "none.db", engine=engine) as voices,
        Archive(voices) as archive,
        closing(Index(archive.path)) as index,
    ):
        index.save_roots([])
        for batch in np.array_split(np.arange(count), 200):
            index.add([scan(number) for number in batch.tolist()], engine)
        times_s = [time.perf_counter()]
        found = archive.discover()
        times_s.append(time.perf_counter())
        index.add([scan(count)], engine)
        archive.discover()
        first_s, next_s = np.diff([*times_s, time.perf_counter()])
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"{hours} hours in {count} files: {len(found)} voices in {first_s:.0f} s and {peak_gb:.2f} GB; "
        f"adding a file and listing them again takes {next_s:.1f} s"
    )


if __name__ == "__main__":
    typer.run(main)
