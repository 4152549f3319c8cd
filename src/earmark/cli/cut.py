"""cut: one person's speech, as a file."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from earmark.cli import options
from earmark.cli.output import clock, print_json, say
from earmark.errors import InputError

_USAGE = "give a recording and a speaker, a speaker to search the index for, or --from with the hits of a search"


def cut(
    out: Annotated[Path, typer.Option("--out", "-o", help="A .wav, .flac, .ogg, .opus or .mp3 file.")],
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE] SPEAKER", help="Without a file, the index is searched.")
    ] = None,
    listed: Annotated[
        Path | None,
        typer.Option("--from", help="Use what `timeline --json` or `search --json` printed; - for standard input."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite a file that holds audio.")] = False,
    channel: options.Channel = None,
    by_channel: options.ByChannel = False,
    speakers: options.Speakers = None,
    min_speakers: options.MinSpeakers = None,
    max_speakers: options.MaxSpeakers = None,
    index_file: options.IndexFile = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Write one person's speech to a file: from a recording's timeline, or from wherever a search finds them.

    Examples:
      earmark cut meeting.mp3 ada -o ada.flac
      earmark cut voice-7 -o everywhere.flac
      earmark search ada --top 5 --json | earmark cut --from - -o best.flac
    """
    from earmark.archive import Hit
    from earmark.archive.search import stretches_of
    from earmark.audio.overwriting import check_output
    from earmark.audio.writing import check_suffix
    from earmark.timeline import Turn, cutting

    words, counts = words or [], {"speakers": speakers, "min_speakers": min_speakers, "max_speakers": max_speakers}
    if len(words) not in ((0, 2) if listed else (1, 2)) or (len(words) == 1 and options.is_audio_file(words[0])):
        raise InputError(_USAGE)
    is_analysed = len(words) == 2 and not listed
    if (not is_analysed and (by_channel or any(counts.values()))) or (len(words) < 2 and channel is not None):
        raise InputError("channels and numbers of speakers are for making a recording's timeline")
    check_suffix(out.suffix)
    check_output(out, [*words[:-1], listed], over_audio=force)
    with options.open_archive(index_file, db, engine, model) as (archive, voices):
        if len(words) == 1:
            seconds = archive.cut(words[0], out, replace=force)
        elif words:
            source = options.source_of(words[0])
            if listed:
                turns = [Turn(a, b, who, None, False, own) for who, a, b, own in _rows(listed, "speaker", "timeline")]
            else:
                turns = voices.turns(
                    options.diarization_of(source, archive, voices, by_channel=by_channel, channel=channel, **counts)
                )
            seconds = cutting.cut([(source, cutting.stretches_of(turns, words[1], channel))], out, replace=force)
        else:
            hits = [Hit(file, a, b, None, own) for file, a, b, own in _rows(listed or Path(), "file", "search")]
            seconds = cutting.cut(stretches_of(hits), out, replace=force)
    print_json({"file": str(out), "duration_s": round(seconds, 2)}) if json else say(f"{out}: {clock(seconds)}")


def _rows(path: Path, key: str, command: str) -> list[tuple[str, float, float, int | None]]:
    """Each line's `key`, times and channel."""

    def row(record: dict[str, Any]) -> tuple[str, float, float, int | None]:
        start_s, end_s, channel = float(record["start"]), float(record["end"]), record.get("channel")
        if not 0 <= start_s < end_s < 1e9:
            raise ValueError
        return str(record[key]), start_s, end_s, None if channel is None else int(channel)

    data = sys.stdin.buffer.read() if str(path) == options.STDIN else path.read_bytes()
    try:
        lines = data.decode(json.detect_encoding(data)).split("\n")
        return [row(json.loads(line)) for line in lines if line.strip()]
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is not what `earmark {command} --json` prints") from None
