"""Options and arguments that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earmark.cli.output import Report, progress
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.archive import Archive
    from earmark.audio import Source
    from earmark.recognizer import Recognizer
    from earmark.timeline import Diarization

STDIN = "-"
FALSE_ACCEPT = 0.01  # the library's default, which cannot be imported without NumPy


def seconds(text: str) -> float:
    from earmark.corpus import parse_seconds

    try:
        return parse_seconds(text.strip())
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


Db = Annotated[
    Path | None, typer.Option("--db", help="The store of voices. Default: EARMARK_DB, else your data folder.")
]
Engine = Annotated[
    str, typer.Option("--engine", metavar="NAME", help="auto, neural, gmm, subband or svm; see `earmark models`.")
]
Model = Annotated[
    Path | None, typer.Option("--model", help="An ONNX speaker network. Default: EARMARK_MODEL, else the hub's.")
]
FalseAccept = Annotated[
    float, typer.Option("--false-accept", metavar="RATE", help="The share of strangers' clips that may be accepted.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster, such as tls://HOST:8786.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]
Channel = Annotated[
    int | None, typer.Option("--channel", min=0, metavar="N", help="Use one channel (0 is left), not their mix.")
]
Form = Annotated[Literal["json", "csv"] | None, typer.Option("--format", help="Print this in place of text.")]
Among = Annotated[
    list[str] | None, typer.Option("--among", metavar="NAME", help="Consider only this speaker. Repeat it for more.")
]
Learn = Annotated[
    bool, typer.Option("--learn", help="Keep clips that match beyond doubt and add something new. This stores audio.")
]
ByChannel = Annotated[bool, typer.Option("--by-channel", help="Take each channel of a call on its own.")]
Speakers = Annotated[int | None, typer.Option("--speakers", min=1, metavar="N", help="How many people speak.")]
MinSpeakers = Annotated[int | None, typer.Option("--min-speakers", min=1, metavar="N", help="At least so many speak.")]
MaxSpeakers = Annotated[int | None, typer.Option("--max-speakers", min=1, metavar="N", help="At most so many speak.")]
IndexFile = Annotated[
    Path | None, typer.Option("--index", help="The index. Default: beside the store, its name plus .index.")
]
Start = Annotated[
    float | None, typer.Option("--start", parser=seconds, metavar="TIME", help="Start here: 75.5 or 1:15.5.")
]
End = Annotated[float | None, typer.Option("--end", parser=seconds, metavar="TIME", help="Stop here.")]


def form_of(form: str | None, json: bool) -> str | None:
    if json and form not in (None, "json"):
        raise InputError("choose one of --json and --format")
    return "json" if json else form


def source_of(argument: str | Path) -> Source:
    """The audio that a command-line argument stands for: a file, or standard input for `-`."""
    from earmark.audio.sources import drain

    if str(argument) != STDIN:
        with suppress(OSError):  # reading the file reports it
            if Path(argument).is_fifo():  # such as <(ffmpeg ...), which can be read only once
                with Path(argument).open("rb") as pipe:
                    return drain(pipe)
        return argument
    if sys.stdin.isatty():
        raise InputError("'-' stands for audio piped to standard input, which is a terminal")
    return drain(sys.stdin.buffer)


def is_audio_file(argument: str) -> bool:
    """Whether what should be a name is an existing file with the ending of audio."""
    from earmark.audio.finding import AUDIO_SUFFIX

    return bool(AUDIO_SUFFIX.fullmatch(Path(argument).suffix)) and Path(argument).is_file()


def audio_files(arguments: list[str]) -> list[str]:
    """Files as they were typed, and the audio files under each folder."""
    from earmark.audio.finding import find_audio, is_folder

    files = []
    for argument in arguments:
        found = list(map(str, find_audio([argument]))) if argument != STDIN and is_folder(argument) else [argument]
        if not found:
            raise InputError(f"{argument} holds no audio files")
        files += found
    return files


@contextmanager
def open_recognizer(
    db: Path | None, engine: str = "auto", model: Path | None = None, false_accept: float = FALSE_ACCEPT
) -> Iterator[tuple[Recognizer, Report]]:
    """The recognizer, and the progress display on which it reports enrolments and rebuilds."""
    from earmark.recognizer import Recognizer

    with (
        progress() as report,
        Recognizer(db, engine=engine, model=model, false_accept=false_accept, progress=report) as voices,
    ):
        yield voices, report


@contextmanager
def open_archive(
    index: Path | None, db: Path | None, engine: str, model: Path | None, false_accept: float = FALSE_ACCEPT
) -> Iterator[tuple[Archive, Recognizer]]:
    from earmark.archive import Archive

    with (
        open_recognizer(db, engine, model, false_accept) as (voices, report),
        Archive(voices, index, progress=report) as archive,
    ):
        yield archive, voices


def diarization_of(
    source: Source, archive: Archive, voices: Recognizer, *, by_channel: bool, **choices: int | None
) -> Diarization:
    """From the index, if it holds the file and no choice asks for another analysis."""
    is_plain = isinstance(source, str) and all(each is None for each in choices.values())
    indexed = archive.diarization(str(source), by_channel=by_channel or None) if is_plain else None
    return indexed or voices.diarize(source, by_channel=by_channel, progress=None, **choices)
