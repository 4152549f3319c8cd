"""discover: the voices that recur in the index, and corrections to them."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli import options
from earmark.cli.output import clock, notice, print_json, print_table, say

app = typer.Typer()

VoiceId = Annotated[str, typer.Argument(metavar="VOICE", help="An id, such as voice-7.")]


@app.callback(invoke_without_command=True)
def discover(
    context: typer.Context,
    everyone: Annotated[bool, typer.Option("--all", help="Also list voices that say little, in one file.")] = False,
    index_file: options.IndexFile = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """List the people in the indexed recordings, enrolled or not, or correct the list.

    Examples:
      earmark discover
      earmark discover merge voice-9 voice-2
      earmark discover move meeting.mp3 --start 1:10 --end 1:25
    """
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: context.params}
        return
    with options.open_archive(index_file, db, engine, model) as (archive, _):
        voices = archive.discover(everyone=everyone)
    if not voices:
        notice("the index holds no speech" if everyone else "no voice recurs or says much: --all lists any others")
    elif json:
        for voice in voices:
            print_json(voice.to_dict())
    else:
        rows = [
            [v.voice, v.speaker, v.files, clock(v.speech_s), v.sample.file, clock(v.sample.start), clock(v.sample.end)]
            for v in voices
        ]
        print_table(["Voice", "Speaker", "Files", "Talk time", "Sample", "Start", "End"], rows)


@app.command()
def merge(
    voice: VoiceId,
    into: VoiceId,
    index_file: options.IndexFile = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Say that two voices are one person. The first id then leads to the second."""
    with options.open_archive(index_file, db, engine, model) as (archive, _):
        archive.merge(voice, into)
    print_json({"merged": voice, "voice": into}) if json else say(f"{voice} is now part of {into}")


@app.command()
def move(
    file: Annotated[Path, typer.Argument(help="An indexed recording.")],
    start: Annotated[float, typer.Option(parser=options.seconds, metavar="TIME", help="75.5 or 1:15.5.")],
    end: Annotated[float, typer.Option(parser=options.seconds, metavar="TIME")],
    to: Annotated[str | None, typer.Option(metavar="VOICE", help="Whose it is. Default: a new voice's.")] = None,
    channel: options.Channel = None,
    index_file: options.IndexFile = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Say that whoever speaks in a stretch of a recording is someone else."""
    with options.open_archive(index_file, db, engine, model) as (archive, _):
        voice = archive.move(file, start, end, to=to, channel=channel)
    print_json({"voice": voice}) if json else say(f"{clock(start)} to {clock(end)} is now {voice}")
