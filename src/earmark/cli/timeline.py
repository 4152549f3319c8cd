"""timeline: who spoke when."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earmark.cli import options
from earmark.cli.output import clock, count, notice, print_table, printable, say
from earmark.errors import InputError
from earmark.outputs import check_output

if TYPE_CHECKING:
    from earmark.audio import Source
    from earmark.recognizer import Recognizer
    from earmark.timeline import Turn

Form = Literal["json", "rttm", "csv", "vtt", "audacity"]


def timeline(
    file: Annotated[str, typer.Argument(help="An audio or video file, or - for standard input.")],
    json: options.Json = False,
    form: Annotated[Form | None, typer.Option("--format", help="Write this in place of a table.")] = None,
    transcript: Annotated[
        Path | None, typer.Option(help="Write this SRT, WebVTT or Whisper JSON transcript back with names.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write to this file, by default in the form of its ending.")
    ] = None,
    picture: Annotated[Path | None, typer.Option(help="Also draw the turns: a .png, .svg or .pdf file.")] = None,
    enroll: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=NAME", help="First enrol a voice of this recording, such as unknown-1=ada."),
    ] = None,
    channel: options.Channel = None,
    by_channel: Annotated[bool, typer.Option("--by-channel", help="Take each channel of a call on its own.")] = False,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Tell who spoke when. Voices that are not enrolled become unknown-1, unknown-2 and so on.

    Examples:
      earmark timeline meeting.mp3
      earmark timeline meeting.mp3 -o meeting.rttm --picture meeting.png
      earmark timeline meeting.mp3 --transcript meeting.srt -o named.srt
      earmark timeline meeting.mp3 --enroll unknown-1=ada --enroll unknown-2=ben
    """
    from earmark.timeline import formats, transcripts
    from earmark.timeline import picture as pictures

    if sum(map(bool, (json and form != "json", form, transcript))) > 1:
        raise InputError("choose one of --json, --format and --transcript")
    chosen = "json" if json else form or (formats.FORM_OF_SUFFIX.get(out.suffix.lower()) if out else None)
    if out and not (chosen or transcript):
        raise InputError(f"give --format, or end the name {out} in {', '.join(formats.FORM_OF_SUFFIX)}")
    words = transcripts.Transcript(transcript) if transcript else None
    names, source = _names_of_labels(enroll or []), options.source_of(file)
    title = "stdin" if file == options.STDIN else printable(Path(file).stem)
    if picture:
        pictures.check(picture)
    with options.open_recognizer(db, engine, model, false_accept) as (voices, _):
        for target in filter(None, (out, picture)):
            check_output(target, [file, transcript, voices.store.path, model])
        if db and not (names or voices.store.exists()):
            notice(f"there is no store at {db}, so no voice gets a name")
        turns = voices.timeline(source, channel=channel, by_channel=by_channel)
        if names:
            _enrol(voices, source, turns, names, channel)
            turns = voices.timeline(source, channel=channel, by_channel=by_channel)
    text = words.named(turns) if words else formats.render(turns, chosen, title) if chosen else None
    if text is None:
        _print(turns, by_channel=by_channel)
    elif out:
        out.write_text(text, encoding="utf-8", errors="replace")
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
    if picture:
        pictures.draw(turns, picture, title=title)


def _names_of_labels(pairs: list[str]) -> dict[str, str]:
    from earmark.store.names import canonical

    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--enroll takes a label and a name, such as unknown-1=ada; not {malformed[0]!r}")
    return {label.strip(): canonical(name) for label, name in (pair.split("=", 1) for pair in pairs)}


def _enrol(
    voices: "Recognizer", source: "Source", turns: list["Turn"], names: dict[str, str], channel: int | None
) -> None:
    from earmark.timeline import excerpts_of

    # A wrong label is found before anyone is enrolled.
    clips = {label: excerpts_of(source, turns, label, channel=channel) for label in names}
    for label, name in names.items():
        added = voices.enroll(name, *clips[label]).added
        notice(f"{label} is now {name}: {count(added, 'recording')} added; the other labels are numbered anew")


def _print(turns: list["Turn"], *, by_channel: bool) -> None:
    if not turns:
        say("No speech.")
        return
    rows: list[list[object]] = [
        [clock(turn.start), clock(turn.end), turn.speaker, None if turn.llr is None else f"{turn.llr:.1f}"]
        + [turn.channel] * by_channel
        for turn in turns
    ]
    print_table(["Start", "End", "Speaker", "llr"] + ["Channel"] * by_channel, rows)
