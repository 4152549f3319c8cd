"""identify, verify and compare."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from earmark.cli import options
from earmark.cli.clips import Files, Input, Manifest, clips_of, each_clip, print_csv, record_of
from earmark.cli.failures import ERROR, NOT_ACCEPTED
from earmark.cli.output import print_json, print_table, say
from earmark.errors import EarmarkError, InputError

if TYPE_CHECKING:
    from earmark.results import Result, Verification

_CSV_COLUMNS = (
    *("channel", "start", "end", "decision", "speaker", "llr", "threshold", "reason"),
    *("speech_s", "snr_db", "several_voices", "engine", "learnt", "error"),
)

AudioFile = Annotated[str, typer.Argument(help="An audio file, or - for standard input.")]


def identify(
    files: Files = None,
    manifest: Manifest = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to list.")] = 5,
    among: options.Among = None,
    learn: options.Learn = False,
    json: options.Json = False,
    form: options.Form = None,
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
      earmark identify call.wav --among ada --among ben --format csv
      earmark identify call.wav --channel 1 --start 0:30 --end 0:45
    """
    chosen, clips = options.form_of(form, json), clips_of(files, manifest, channel, start, end)
    with options.open_recognizer(db, engine, model, false_accept) as (voices, report):
        voices.identify_many([], among=among)  # a wrong store or name is one error, and any rebuild gets all cores

        def work(clip: Input) -> Result:
            return voices.identify(clip.source(), top=top, among=among, learn=learn, **clip.part)

        outcomes = each_clip(clips, work, report, "Identifying")
        decisions = _print_all(outcomes, chosen, _report if len(clips) == 1 else None)
    if "error" in decisions:
        raise typer.Exit(ERROR)


def verify(
    name: Annotated[
        str | None, typer.Argument(help="The enrolled speaker. With --from, by default each row's.")
    ] = None,
    files: Files = None,
    manifest: Manifest = None,
    json: options.Json = False,
    form: options.Form = None,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    channel: options.Channel = None,
    start: options.Start = None,
    end: options.End = None,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Check that files are the voice of one enrolled speaker. Exits with 1 if any is not.

    Examples:
      earmark verify ada call.wav
      earmark verify ada call.wav --false-accept 0.001 --json
      earmark verify --from speakers.csv --format csv
    """
    chosen = options.form_of(form, json)
    clips = [each._replace(speaker=name or each.speaker) for each in clips_of(files, manifest, channel, start, end)]
    if not all(each.speaker for each in clips):
        raise InputError("give a name, or a manifest with a speaker in each row")
    with options.open_recognizer(db, engine, model, false_accept) as (voices, report):
        if name:
            voices.gallery_for(name)

        def work(clip: Input) -> Verification:
            return voices.verify(clip.speaker, clip.source(), **clip.part)

        outcomes = each_clip(clips, work, report, "Verifying")
        decisions = _print_all(outcomes, chosen, _verdict, claimed=True)
    if decisions != {"match"}:
        raise typer.Exit(ERROR if "error" in decisions else NOT_ACCEPTED)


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
    if json:
        print_json({"file": second, "reference": first} | result.to_dict())
    else:
        for line in _conclusion(subject, result):
            say(line)
    if not result.accepted:
        raise typer.Exit(NOT_ACCEPTED)


def _print_all(
    outcomes: Iterable[tuple[Input, Result | EarmarkError]],
    form: str | None,
    lines: Callable[[Input, Result], Iterator[str]] | None,
    *,
    claimed: bool = False,
) -> set[str]:
    """As they come; without a form or `lines`, as a table. Returns the decisions that there were, and "error"."""
    decisions, rows = set[str](), []
    columns = ["file", *(["claimed", "accepted"] if claimed else []), *_CSV_COLUMNS]
    if form == "csv":
        print_csv(columns)
    for clip, outcome in outcomes:
        decisions.add("error" if isinstance(outcome, EarmarkError) else outcome.decision)
        record: dict[str, Any] = record_of(clip.file, outcome) | ({"claimed": clip.speaker} if claimed else {})
        if form == "json":
            print_json(record)
        elif form == "csv":
            print_csv([(record | record.get("quality", {})).get(each) for each in columns])
        elif isinstance(outcome, EarmarkError):
            continue
        elif lines:
            for line in lines(clip, outcome):
                say(line)
        else:
            rows.append(_row(clip.file, outcome))
    if rows:
        print_table(["File", "Decision", "Speaker", "llr", "Speech", "SNR", "Engine", "Why"], rows)
    return decisions


def _verdict(clip: Input, result: Result) -> Iterator[str]:
    return _conclusion(f"{clip.file} {'is' if result.decision == 'match' else 'as'} {clip.speaker}", result)


def _conclusion(subject: str, result: Result) -> Iterator[str]:
    yield f"{'accepted' if result.decision == 'match' else 'not accepted'}: {subject} ({_evidence(result)})"
    if result.advice:
        yield result.advice


def _evidence(result: Result) -> str:
    quality = result.quality
    parts = [] if result.llr is None else [f"llr {result.llr:.1f}, needs {result.threshold:.1f}"]
    if result.decision == "no_speech":
        parts.append("no speech")
    else:
        parts.append(f"{quality.speech_s:.1f} s of speech, SNR {quality.snr_db:.0f} dB")
    return "; ".join([*parts, f"{result.engine} engine" + ", your calibration" * (result.calibration == "own")])


def _report(clip: Input, result: Result) -> Iterator[str]:
    yield f"{clip.file}: {result.speaker or result.decision} ({_evidence(result)})" + ", learnt" * result.learnt
    if result.advice:
        yield result.advice
    for candidate in result.candidates:
        yield f"{candidate.llr:8.1f}  {candidate.speaker}"


def _row(file: str, result: Result) -> list[str | None]:
    quality = result.quality
    return [
        file,
        result.decision + " (learnt)" * result.learnt + (" (several voices)" if quality.several_voices else ""),
        result.speaker,
        None if result.llr is None else f"{result.llr:.1f}",
        f"{quality.speech_s:.1f} s",
        f"{quality.snr_db:.0f} dB" if quality.has_speech else None,
        result.engine,
        result.advice,
    ]
