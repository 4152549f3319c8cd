"""timeline: who spoke when."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earmark.cli import options
from earmark.cli.output import clock, count, notice, print_table, printable, say
from earmark.errors import EnrolmentError, InputError, Refusal, error_of

if TYPE_CHECKING:
    from earmark.audio import Source
    from earmark.recognizer import Recognizer
    from earmark.timeline import Turn

Form = Literal["json", "rttm", "csv", "vtt", "srt", "txt", "audacity"]
_FORM_OF_SUFFIX = {".jsonl": "json", **{f".{form}": form for form in ("json", "rttm", "csv", "vtt", "srt", "txt")}}


def timeline(
    file: Annotated[str, typer.Argument(help="An audio or video file, or - for standard input.")],
    json: options.Json = False,
    form: Annotated[Form | None, typer.Option("--format", help="Write this in place of a table.")] = None,
    transcript: Annotated[
        Path | None, typer.Option(help="Write this SRT, WebVTT or Whisper JSON transcript with names.")
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Give each person's talk time, share, turns and interruptions.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write to this file, by default in the form of its ending.")
    ] = None,
    picture: Annotated[Path | None, typer.Option(help="Also draw the turns: a .png, .svg or .pdf file.")] = None,
    enroll: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=NAME", help="First enrol a voice of this recording, such as unknown-1=ada."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="With --enroll: take a voice that enrolment doubts.")] = False,
    channel: options.Channel = None,
    by_channel: options.ByChannel = False,
    speakers: options.Speakers = None,
    min_speakers: options.MinSpeakers = None,
    max_speakers: options.MaxSpeakers = None,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    index_file: options.IndexFile = None,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Tell who spoke when. The recording's Nth voice, if it is not enrolled, is unknown-N.

    An indexed file is answered from the index, with ids such as voice-7.

    Examples:
      earmark timeline meeting.mp3
      earmark timeline meeting.mp3 --speakers 3 --summary
      earmark timeline meeting.mp3 -o meeting.rttm --picture meeting.png
      earmark timeline meeting.mp3 --transcript meeting.srt -o named.txt
      earmark timeline meeting.mp3 --enroll unknown-1=ada --enroll unknown-2=ben
    """
    from earmark.audio.overwriting import check_output
    from earmark.plumbing.atomic import write_text
    from earmark.timeline import picture as pictures
    from earmark.timeline.excerpts import own_turns
    from earmark.timeline.reports import Report

    report = Report.of(
        _form(options.form_of(form, json), out, bool(transcript)), transcript=transcript, summary=summary
    )
    if out and not report.form:
        raise InputError(f"give --format, or end the name {out} in {', '.join(_FORM_OF_SUFFIX)}")
    names, source = _names_of_labels(enroll or []), options.source_of(file)
    title = "stdin" if file == options.STDIN else printable(Path(file).stem)
    if picture:
        pictures.check(picture)
        if out and out.resolve() == picture.resolve():
            raise InputError("--out and --picture name the same file")
    with options.open_archive(index_file, db, engine, model, false_accept) as (archive, voices):
        for target in filter(None, (out, picture)):
            check_output(target, [file, transcript, voices.store.path, archive.path, model])
        if out:
            _check_ending(out, report.form)
        if db and not (names or voices.store.exists()):
            notice(f"there is no store at {db}, so no voice gets a name")
        counts = {"speakers": speakers, "min_speakers": min_speakers, "max_speakers": max_speakers}
        found = options.diarization_of(source, archive, voices, by_channel=by_channel, channel=channel, **counts)
        if names and found.labels:
            for label, name in names.items():
                own_turns(voices.turns(found), label)
                notice(
                    f"{count(archive.enroll(name, label, force=force).added, 'recording')} of {label} added to {name}"
                )
            found = archive.diarization_of(file)
        elif names:
            _enrol(voices, source, voices.turns(found), names, channel, force=force)
        turns = voices.turns(found)
    if not report.form:
        _print(turns, summary=summary)
    elif out:
        write_text(out, report.text(turns, title))
    else:
        sys.stdout.buffer.write(report.text(turns, title).encode(errors="replace"))
        sys.stdout.flush()
    if picture:
        pictures.draw(turns, picture, title=title)


def _form(chosen: str | None, out: Path | None, has_transcript: bool) -> str | None:
    form = chosen or (_FORM_OF_SUFFIX.get(out.suffix.lower()) if out else None)
    return "audacity" if form == "txt" and not (chosen or has_transcript) else form


def _check_ending(out: Path, form: str | None) -> None:
    """Any text may go into a .txt file, or one whose ending means nothing here."""
    from earmark.audio.finding import AUDIO_SUFFIX

    if _FORM_OF_SUFFIX.get(out.suffix.lower(), form) not in (form, "txt") or AUDIO_SUFFIX.fullmatch(out.suffix):
        raise InputError(f"the output is {form}, which does not belong in a file that ends in {out.suffix}")


def _names_of_labels(pairs: list[str]) -> dict[str, str]:
    from earmark.store.names import canonical

    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--enroll takes a label and a name, such as unknown-1=ada; not {malformed[0]!r}")
    return {label.strip(): canonical(name) for label, name in (pair.split("=", 1) for pair in pairs)}


def _enrol(
    voices: Recognizer,
    source: Source,
    turns: list[Turn],
    names: dict[str, str],
    channel: int | None,
    *,
    force: bool,
) -> None:
    from earmark.timeline import excerpts_of

    # A wrong label is found before anyone is enrolled.
    clips = {label: excerpts_of(source, turns, label, channel=channel) for label in names}
    known = {turn.speaker for turn in turns if turn.known}
    for label, name in names.items():
        if label in known and label != name and not force:
            raise InputError(
                f"{label} is enrolled: `earmark speakers rename` or `merge` changes their name, "
                f"and --force enrols this speech as {name} and keeps {label}"
            )
    before = {name: _recording_ids(voices, name) for name in names.values()}
    added, refused = {}, []
    for label, name in names.items():
        try:
            added[label] = voices.enroll(name, *clips[label], force=force).added
        except EnrolmentError as error:
            refused += [Refusal(label, EnrolmentError(f"{label}: {each.error}")) for each in error.refused]
    if refused:  # all or none, so that the same command can be tried again
        for name, held in before.items():
            for recording_id in _recording_ids(voices, name) - held:
                voices.drop(name, recording_id)
        raise error_of(refused)
    for label, name in names.items():
        notice(f"{count(added[label], 'recording')} of {label} added to {name}")


def _recording_ids(voices: Recognizer, name: str) -> set[int]:
    return {each.id for each in voices.recordings(name)} if voices.store.exists() and voices.store.find(name) else set()


def _print(turns: list[Turn], *, summary: bool) -> None:
    from earmark.timeline import summarise

    if not turns:
        say("No speech.")
        return
    if summary:
        talks = [[t.speaker, clock(t.speech_s), f"{t.share:.0%}", t.turns, t.interruptions] for t in summarise(turns)]
        print_table(["Speaker", "Talk time", "Share", "Turns", "Interruptions"], talks)
        return
    by_channel = turns[0].channel is not None
    rows: list[list[object]] = [
        [clock(turn.start), clock(turn.end), turn.speaker, None if turn.llr is None else f"{turn.llr:.1f}"]
        + [turn.channel] * by_channel
        for turn in turns
    ]
    print_table(["Start", "End", "Speaker", "llr"] + ["Channel"] * by_channel, rows)
