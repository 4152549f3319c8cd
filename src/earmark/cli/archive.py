"""index and search."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli import options
from earmark.cli.clips import print_csv
from earmark.cli.failures import ERROR
from earmark.cli.output import clock, count, notice, print_json, print_table, say
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.archive import Changes, Hit
    from earmark.recognizer import Recognizer

_CSV_COLUMNS = ("file", "channel", "start", "end", "llr", "away")
FALSE_SHARE = 0.1  # the library's default, which cannot be imported without NumPy


def index(
    folders: Annotated[
        list[Path] | None, typer.Argument(help="Folders or files. Default: all that were indexed before.")
    ] = None,
    by_channel: Annotated[
        bool | None,
        typer.Option("--by-channel/--mixed", help="Take each channel on its own, or not. It is remembered."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Erase these folders or files from the index.")] = False,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the whole index.")] = False,
    index_file: options.IndexFile = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Scan recordings, so that `earmark search` can find anyone in them. Run it again to catch up with changes.

    Examples:
      earmark index recordings/
      earmark index calls/ --by-channel
      earmark index --delete
    """
    if delete and (folders or remove):
        raise InputError("--delete takes no folder, because it deletes the whole index; --remove takes one out")
    if (remove or by_channel is not None) and not folders:
        raise InputError(
            f"{'--remove' if remove else '--by-channel' if by_channel else '--mixed'} needs a folder or a file"
        )
    with options.open_archive(index_file, db, engine, model) as (archive, _):
        if delete:
            archive.delete()
            print_json({"deleted": str(archive.path)}) if json else say(f"Deleted {archive.path}")
        elif remove:
            removed = sum(map(archive.remove, folders or []))
            print_json({"removed": removed}) if json else say(f"Erased {count(removed, 'file')} from the index")
        else:
            _print_update(archive.index(*folders or [], by_channel=by_channel, cluster=scheduler), archive.path, json)


def search(
    who: Annotated[
        str, typer.Argument(metavar="NAME_OR_CLIP", help="An enrolled name, a voice's id, or a sample (- for stdin).")
    ],
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="List only the N surest hits.")] = None,
    false_accept: Annotated[
        float, typer.Option("--false-accept", metavar="RATE", help="The share of hits that may be false.")
    ] = FALSE_SHARE,
    form: options.Form = None,
    channel: options.Channel = None,
    start: options.Start = None,
    end: options.End = None,
    index_file: options.IndexFile = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Find where someone speaks in the indexed recordings.

    Examples:
      earmark search ada
      earmark search voice-7
      earmark search meeting.mp3 --start 1:10 --end 1:25 --json
    """
    chosen = options.form_of(form, json)
    with options.open_archive(index_file, db, engine, model) as (archive, voices):
        if _is_sample(who, voices):
            hits = archive.search_like(
                options.source_of(who), channel=channel, start_s=start, end_s=end, false_accept=false_accept
            )
        elif (channel, start, end) != (None, None, None):
            raise InputError(f"--channel, --start and --end cut a sample clip, and {who!r} is none")
        else:
            hits = archive.search(who, false_accept=false_accept)
        if chosen == "csv":
            print_csv(_CSV_COLUMNS)
            for hit in hits[:top]:
                print_csv([({"away": False} | hit.to_dict()).get(each) for each in _CSV_COLUMNS])
        elif chosen:
            used = {"engine": archive.engine.name}
            for hit in hits[:top]:
                print_json(hit.to_dict() | used)
        elif hits:
            _print_hits(hits[:top])
    if not hits:
        notice("no hits")


def _is_sample(who: str, voices: Recognizer) -> bool:
    from earmark.audio.finding import AUDIO_SUFFIX
    from earmark.errors import EarmarkError

    with suppress(EarmarkError):
        if voices.store.find(who):
            return False
    return who == options.STDIN or Path(who).is_file() or bool(AUDIO_SUFFIX.fullmatch(Path(who).suffix))


def _print_update(update: Changes, path: Path, json: bool) -> None:
    for file, error in update.unreadable:
        if json:
            print_json({"file": file, "error": str(error), "code": error.code})
        notice(f"error: {error}")
    if json:
        print_json({"index": str(path)} | update.to_dict())
    else:
        say(f"{path}: " + ", ".join(f"{number} {kind}" for kind, number in update.to_dict().items()))
    if update.unreadable:
        raise typer.Exit(ERROR)


def _print_hits(hits: list[Hit]) -> None:
    channels = ["Channel"] if any(hit.channel is not None for hit in hits) else []
    rows = [
        [
            hit.file + " (away)" * hit.away,
            clock(hit.start),
            clock(hit.end),
            None if hit.llr is None else f"{hit.llr:.1f}",
            *[hit.channel] * len(channels),
        ]
        for hit in hits
    ]
    print_table(["File", "Start", "End", "llr", *channels], rows)
