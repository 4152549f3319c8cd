"""Many clips for one command: files, folders or a manifest in; a JSON line or a CSV row for each out."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Protocol

import typer

from earmark.cli import options
from earmark.cli.output import Report, notice
from earmark.errors import EarmarkError, InputError

if TYPE_CHECKING:
    from earmark.audio import Source


Files = Annotated[list[str] | None, typer.Argument(help="Audio files, folders of them, or - for standard input.")]
Manifest = Annotated[
    Path | None, typer.Option("--from", help="Take the files, channels and times from a CSV manifest or a corpus.")
]


class Described(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


class Input(NamedTuple):
    file: str
    id: str
    part: dict[str, Any]  # channel, start_s and end_s
    speaker: str = ""  # that a manifest gives

    def source(self) -> Source:
        return options.source_of(self.file)


def clips_of(
    files: list[str] | None, manifest: Path | None, channel: int | None, start_s: float | None, end_s: float | None
) -> list[Input]:
    """Of a corpus with roles, those that are tests."""
    from earmark.corpus import read_corpus

    part = {"channel": channel, "start_s": start_s, "end_s": end_s}
    if bool(files) == bool(manifest):
        raise InputError(
            "give audio files, or a manifest with --from, not both" if files else "give audio files, or --from"
        )
    if not manifest:
        return [Input(file, file, part) for file in options.audio_files(files or [])]
    rows = [each for each in read_corpus(manifest, needs_speakers=False) if each.role in (None, "test")]
    if not rows:
        raise InputError(f"{manifest} has no rows with the role 'test'")
    return [
        Input(
            str(row.path),
            row.id,
            {key: part[key] if (own := getattr(row, key)) is None else own for key in part},
            row.speaker,
        )
        for row in rows
    ]


def each_clip[Outcome](
    clips: Sequence[Input], work: Callable[[Input], Outcome], report: Report, task: str
) -> Iterator[tuple[Input, Outcome | EarmarkError]]:
    """On all cores, in order. A bad clip is reported and stops nothing; a bad store or model stops everything."""
    from earmark.errors import CalibrationError, ModelError, StoreError
    from earmark.plumbing.parallel import ordered_map

    def attempt(clip: Input) -> Outcome | EarmarkError:
        try:
            return work(clip)
        except CalibrationError, ModelError, StoreError:
            raise
        except EarmarkError as error:
            return error

    for done, (clip, outcome) in enumerate(zip(clips, ordered_map(attempt, clips), strict=True), 1):
        if isinstance(outcome, EarmarkError):
            notice(f"error: {outcome}")
        yield clip, outcome
        report(task, done, len(clips))


def record_of(file: str, outcome: Described | EarmarkError) -> dict[str, Any]:
    fields = {"error": str(outcome), "code": outcome.code} if isinstance(outcome, EarmarkError) else outcome.to_dict()
    return {"file": file} | fields


def print_csv(cells: Sequence[object]) -> None:
    from earmark.plumbing.csv_text import csv_text

    sys.stdout.flush()
    sys.stdout.buffer.write(csv_text([cells]).encode(errors="replace"))
