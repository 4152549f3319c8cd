"""identify, verify and compare."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli import options
from earmark.cli.failures import ERROR, NOT_ACCEPTED
from earmark.cli.output import notice, print_json, print_table, say
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.results import Result, Verification

AudioFile = Annotated[str, typer.Argument(help="An audio file, or - for standard input.")]


def identify(
    files: Annotated[list[str], typer.Argument(help="Audio files, folders of them, or - for standard input.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to list.")] = 5,
    json: options.Json = False,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    channel: options.Channel = None,
    start: options.Start = None,
    end: options.End = None,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Name the speaker of each file, or say that the voice is unknown.

    Examples:
      earmark identify call.wav
      earmark identify voicemail/ --json --top 3
      earmark identify call.wav --channel 1 --start 0:30 --end 0:45
    """
    files = options.audio_files(files)
    failed = False
    rows = []
    with options.open_recognizer(db, engine, model, false_accept) as (voices, report):
        results = voices.identify_many(
            map(options.source_of, files), top=top, channel=channel, start_s=start, end_s=end, return_errors=True
        )
        for done, (file, result) in enumerate(zip(files, results, strict=True), 1):
            if isinstance(result, EarmarkError):
                failed = True
                if json:
                    print_json({"file": file, "error": str(result), "code": result.code})
                notice(f"error: {result}")
            elif json:
                print_json({"file": file} | result.to_dict())
            elif len(files) == 1:
                for line in _report(file, result):
                    say(line)
            else:
                rows.append(_row(file, result))
            report("Identifying", done, len(files))
    if rows:
        print_table(["File", "Decision", "Speaker", "llr", "Speech", "SNR", "Engine", "Why"], rows)
    if failed:
        raise typer.Exit(ERROR)


def verify(
    name: Annotated[str, typer.Argument(help="The enrolled speaker.")],
    file: AudioFile,
    json: options.Json = False,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    channel: options.Channel = None,
    start: options.Start = None,
    end: options.End = None,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Check that a file is the voice of one enrolled speaker. Exits with 1 if it is not.

    Examples:
      earmark verify ada call.wav
      earmark verify ada call.wav --false-accept 0.001 --json
    """
    with options.open_recognizer(db, engine, model, false_accept) as (voices, _):
        result = voices.verify(name, options.source_of(file), channel=channel, start_s=start, end_s=end)
    _conclude(result, {"file": file}, f"{file} is {name}" if result.accepted else f"{file} as {name}", json=json)


def compare(
    first: AudioFile,
    second: AudioFile,
    json: options.Json = False,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    db: Annotated[
        Path | None, typer.Option("--db", help="Use the calibration in this store. Its voices play no part.")
    ] = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Check that two files are the same voice, with no store. Exits with 1 if they are not.

    Examples:
      earmark compare monday.wav tuesday.m4a
    """
    from earmark import recognizer

    sources = options.source_of(first), options.source_of(second)
    if db is None:
        result = recognizer.compare(*sources, engine=engine, model=model, false_accept=false_accept)
    else:
        with options.open_recognizer(db, engine, model, false_accept) as (voices, _):
            voices.store.generation()  # a mistyped store would otherwise mean the shipped calibration
            result = voices.compare(*sources)
    subject = f"{first} and {second}" + (" are the same voice" if result.accepted else " as one voice")
    _conclude(result, {"file": second, "reference": first}, subject, json=json)


def _conclude(result: "Verification", files: dict[str, str], subject: str, *, json: bool) -> None:
    if json:
        print_json(files | result.to_dict())
    else:
        say(f"{'accepted' if result.accepted else 'not accepted'}: {subject} ({_evidence(result)})")
        if result.advice:
            say(result.advice)
    if not result.accepted:
        raise typer.Exit(NOT_ACCEPTED)


def _evidence(result: "Result") -> str:
    quality = result.quality
    parts = [] if result.llr is None else [f"llr {result.llr:.1f}, needs {result.threshold:.1f}"]
    if result.decision == "no_speech":
        parts.append("no speech")
    else:
        parts.append(f"{quality.speech_s:.1f} s of speech, SNR {quality.snr_db:.0f} dB")
    return "; ".join([*parts, f"{result.engine} engine" + ", your calibration" * (result.calibration == "own")])


def _report(file: str, result: "Result") -> Iterator[str]:
    yield f"{file}: {result.speaker or result.decision} ({_evidence(result)})"
    if result.advice:
        yield result.advice
    for candidate in result.candidates:
        yield f"{candidate.llr:8.1f}  {candidate.speaker}"


def _row(file: str, result: "Result") -> list[str | None]:
    quality = result.quality
    return [
        file,
        result.decision + (" (several voices)" if quality.several_voices else ""),
        result.speaker,
        None if result.llr is None else f"{result.llr:.1f}",
        f"{quality.speech_s:.1f} s",
        f"{quality.snr_db:.0f} dB" if quality.has_speech else None,
        result.engine,
        result.advice,
    ]
