"""speakers and forget: see and correct what the store holds."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli import options
from earmark.cli.output import count, notice, print_json, print_table, say

app = typer.Typer()
Name = Annotated[str, typer.Argument(help="An enrolled speaker.")]
# Taken, as by every command on a store, although what is stored does not depend on it.
AnyEngine = Annotated[str, typer.Option("--engine", hidden=True)]
AnyModel = Annotated[Path | None, typer.Option("--model", hidden=True)]


@app.callback(invoke_without_command=True)
def speakers(
    context: typer.Context,
    json: options.Json = False,
    db: options.Db = None,
    engine: AnyEngine = "auto",
    model: AnyModel = None,
) -> None:
    """List the enrolled speakers, rename or merge them, or list, drop or export their recordings.

    Examples:
      earmark speakers
      earmark speakers rename ada "Ada Lovelace"
      earmark speakers merge Ada ada
      earmark speakers recordings ada
      earmark speakers drop ada 2
      earmark speakers export ada backup/
    """
    if context.invoked_subcommand is None:
        list_speakers(json, db, engine, model)
    else:  # options before the subcommand count as if they came after it
        context.default_map = {context.invoked_subcommand: context.params}


@app.command("list")
def list_speakers(
    json: options.Json = False, db: options.Db = None, engine: AnyEngine = "auto", model: AnyModel = None
) -> None:
    """List the enrolled speakers."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        listed = voices.speakers()
    if json:
        for speaker in listed:
            print_json(speaker.to_dict())
    elif listed:
        rows = [(each.name, each.recordings, f"{each.speech_s:.1f} s") for each in listed]
        print_table(["Speaker", "Recordings", "Speech"], rows)
    else:
        notice("nobody is enrolled")


@app.command()
def recordings(
    name: Name, json: options.Json = False, db: options.Db = None, engine: AnyEngine = "auto", model: AnyModel = None
) -> None:
    """List a speaker's recordings, with the ids that `drop` takes."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        listed = voices.recordings(name)
    if json:
        for recording in listed:
            print_json(recording.to_dict())
        return
    rows = [
        (
            r.id,
            "(learnt)" if r.learnt else r.file,
            r.added,
            f"{r.duration_s:.1f} s",
            f"{r.quality.speech_s:.1f} s",
            f"{r.quality.snr_db:.0f} dB",
        )
        for r in listed
    ]
    print_table(["Id", "File", "Added", "Length", "Speech", "SNR"], rows)


@app.command()
def rename(
    name: Name,
    new_name: Annotated[str, typer.Argument(help="A name that nobody has yet.")],
    force: Annotated[bool, typer.Option("--force", help="Take it even if it reads like another speaker's.")] = False,
    db: options.Db = None,
    engine: AnyEngine = "auto",
    model: AnyModel = None,
) -> None:
    """Give a speaker another name."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        voices.rename(name, new_name, force=force)
    say(f"Renamed {name} to {new_name}.")


@app.command()
def merge(
    name: Annotated[str, typer.Argument(help="The name that goes.")],
    into: Annotated[str, typer.Argument(help="The name that stays.")],
    db: options.Db = None,
    engine: AnyEngine = "auto",
    model: AnyModel = None,
) -> None:
    """Make one speaker of a person who is enrolled under two names."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        voices.merge(name, into)
    say(f"Merged {name} into {into}.")


@app.command()
def drop(
    name: Name,
    recording: Annotated[int, typer.Argument(help="Its id, from `earmark speakers recordings`.")],
    db: options.Db = None,
    engine: AnyEngine = "auto",
    model: AnyModel = None,
) -> None:
    """Erase one of a speaker's recordings."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        voices.drop(name, recording)
    say(f"Erased recording {recording} of {name}.")


@app.command()
def unlearn(name: Name, db: options.Db = None, engine: AnyEngine = "auto", model: AnyModel = None) -> None:
    """Erase all of a speaker's clips that were learnt from use, and keep what was enrolled."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        erased = voices.unlearn(name)
    say(f"Erased {count(erased, 'learnt clip')} of {name}.")


@app.command()
def export(
    name: Name,
    folder: Annotated[Path, typer.Argument(help="Where to put the files.")],
    db: options.Db = None,
    engine: AnyEngine = "auto",
    model: AnyModel = None,
) -> None:
    """Save a speaker's recordings as audio files."""
    with options.open_recognizer(db, engine, model) as (voices, _):
        paths = voices.export(name, folder)
    say(f"Saved {count(len(paths), 'recording')} of {name} in {folder}.")


def forget(name: Name, db: options.Db = None, engine: AnyEngine = "auto", model: AnyModel = None) -> None:
    """Erase a speaker's recordings and voiceprints from the store, for good.

    Examples:
      earmark forget ada
    """
    with options.open_recognizer(db, engine, model) as (voices, _):
        voices.forget(name)
    say(f"Forgot {name}.")
