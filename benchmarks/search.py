"""How well and how fast archives are searched: python -m benchmarks.search DATA [--dev]."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.conversations import conversations
from benchmarks.rows import Row, relative
from benchmarks.timing import Finished, in_turns, median_runs, run_python
from earmark import Archive, Audio, Recognizer
from earmark.archive import Hit
from earmark.archive.index import FileState, Index, Scan
from earmark.archive.search import find
from earmark.arrays import RATE_HZ, unit
from earmark.audio import load, write
from earmark.cli.output import print_table
from earmark.corpus import read_corpus
from earmark.engines.base import EMBEDDING
from earmark.evaluation import Split, make_split

LONG_TURN_S = 3
YARDSTICK_S = 300
Span = tuple[str, float, float]  # file, start, end


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora, with manifests, and noise/.")],
    corpora: str = "speechocean,an4,librispeech",
    engine: str = "auto",
    model: Path | None = None,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers and training noises.")] = False,
    count: Annotated[int, typer.Option(help="Conversations per corpus.")] = 40,
    snr_db: float = 10,
    hours: Annotated[int, typer.Option(help="The size of the synthetic index; 0 skips the timing.")] = 1000,
    keep: Annotated[Path | None, typer.Option(help="Work in this folder, and leave the indexes there.")] = None,
) -> None:
    """Search conversations for every enrolled speaker, then time a search of a large index."""
    found: list[list[object]] = []
    timed: list[Row] = []
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        for corpus in corpora.split(","):
            folder = ((keep or Path(scratch)) / corpus).resolve()
            split = make_split(read_corpus(data / corpus), dev=dev)
            turns = record(folder / "audio", split, count, data / "noise" / ("train" if dev else "test"), snr_db)
            with Recognizer(folder / "voices.db", engine=engine, model=model) as voices, Archive(voices) as archive:
                list(voices.enroll_many(split.enrolment, force=True))
                archive.index(folder / "audio")
                with closing(Index(archive.path)) as index:
                    alone = {name: find(index, voices.gallery_for(name), name) for name in split.speakers}
                together = {name: archive.search(name) for name in split.speakers}
                found += [[corpus, "all", *accuracy(together, turns)], [corpus, "one", *accuracy(alone, turns)]]
                if hours and not timed:
                    name = next(name for name in turns if name in split.enrolment)
                    timed = list(speed(voices, archive.path, name, folder, hours))
    header = [
        "Corpus",
        "Enrolled",
        "Hours",
        "Searches",
        "Turns",
        "Found (%)",
        "False hits an hour",
        "False (% of hits)",
    ]
    print_table(header, found)
    if timed:
        print_table(Row.HEADER, [row.cells() for row in timed])


def record(folder: Path, split: Split, count: int, noises: Path, snr_db: float) -> dict[str, list[Span]]:
    """Write the conversations, and return each speaker's turns."""
    folder.mkdir(parents=True, exist_ok=True)
    turns: dict[str, list[Span]] = {}
    for number, each in enumerate(conversations(split, count, noises=noises, snr_db=snr_db)):
        path = folder / f"{number}.wav"
        write(path, Audio(each.audio.samples * 0.5 / np.abs(each.audio.samples).max(), RATE_HZ))
        for start, end, name in each.turns:
            turns.setdefault(name, []).append((str(path), start, end))
    return turns


def accuracy(hits: dict[str, list[Hit]], turns: dict[str, list[Span]]) -> list[object]:
    """A turn is found if hits cover half of it. A hit is false if less than half of it is the person's."""
    ends = {file: end for file, _, end in sorted(span for own in turns.values() for span in own)}
    found, false, hours = [], [], sum(ends.values()) / 3600
    for name, own in hits.items():
        spans, truth = [(hit.file, hit.start, hit.end) for hit in own], turns.get(name, [])
        found += [_half_covered(turn, spans) for turn in truth if turn[2] - turn[1] >= LONG_TURN_S]
        false += [not _half_covered(span, truth) for span in spans]
    figures = f"{100 * np.mean(found):.1f}", f"{sum(false) / len(hits) / hours:.2f}", f"{100 * np.mean(false or 0):.1f}"
    return [f"{hours:.1f}", len(hits), len(found), *figures]


def _half_covered(span: Span, others: Sequence[Span]) -> bool:
    file, start, end = span
    return sum(max(min(end, b) - max(start, a), 0) for other, a, b in others if other == file) >= (end - start) / 2


def speed(voices: Recognizer, real: Path, name: str, folder: Path, hours: int) -> Iterator[Row]:
    large, short = folder / "large.index", folder / "five-minutes.wav"
    segments = _synthetic_index(voices, real, large, hours)
    samples = np.concatenate([load(path).samples for path in sorted((folder / "audio").iterdir())[:12]])
    write(short, Audio(np.resize(samples, YARDSTICK_S * RATE_HZ), RATE_HZ))

    def search(_: int) -> None:
        with Archive(voices, large) as archive:
            archive.search(name)

    def index(number: int) -> None:
        with Archive(voices, folder / f"warm-{number}.index") as archive:
            archive.index(short)
            archive.delete()

    def command(*words: object) -> Finished:
        model = ["--model", voices.model] if voices.model else []
        return run_python("-m", "earmark", *words, "--db", voices.store.path, "--engine", voices.engine.name, *model)

    work, beside = f"Searching {hours:,} hours ({segments:,} segments)", "indexing five minutes"
    warm = np.median(in_turns([search, index], range(4)), axis=1).tolist()
    yield relative(f"{work}, warm", warm[0], beside, warm[1], "ms", at_most=1)
    commands = [
        lambda _: command("search", name, "--json", "--index", large),
        lambda number: command("index", short, "--index", folder / f"cold-{number}.index"),
    ]
    cold = median_runs(commands, 3)
    yield relative(f"{work}, cold command", cold[0].seconds, beside, cold[1].seconds, "ms", at_most=1)
    for path in (large, *folder.glob("cold-*.index")):
        path.unlink()


def _synthetic_index(voices: Recognizer, real: Path, path: Path, hours: int) -> int:
    """The real segments over and over, as hours of unbroken speech. All but every hundredth copy have other voices."""
    random = np.random.default_rng(0)
    with closing(Index(real)) as source, closing(Index(path)) as target:
        totals = source.totals(voices.engine)
        heard = [each for entry in source.entries() for each in source.segments(entry.id) if each.features]
        embeddings = np.array([each.features[EMBEDDING] for each in heard], np.float32)
        target.save_roots([])
        for copy in range(round(hours * 3600 / totals.speech_s)):
            shown = unit(embeddings + random.normal(0, 0.01, embeddings.shape)).astype(np.float32)
            if copy % 100:
                shown = shown[:, random.permutation(shown.shape[1])]
            rows = [
                replace(each, features=each.features | {EMBEDDING: own}) for each, own in zip(heard, shown, strict=True)
            ]
            target.add(
                [Scan(FileState(f"/synthetic/{copy}.wav", "0", None, None), False, 2, None, rows)], voices.engine
            )
        return target.totals(voices.engine).segments


if __name__ == "__main__":
    typer.run(main)
