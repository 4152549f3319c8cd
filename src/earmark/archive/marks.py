"""What outlasts a rescan of a file: its voices' ids, and users' corrections. Neither holds anything of a voice."""

import json
import os
import sqlite3
from collections.abc import Sequence

from earmark.timeline import Segment, Stretch
from earmark.timeline.editing import moved, voice_during

_SAME_LENGTH_S = 0.05  # a file with new tags has another digest, but is as long as before


def leave_anchors(connection: sqlite3.Connection, entry: int) -> None:
    """Note where each of an entry's voices is heard, for the scan that will replace it."""
    query = """SELECT path, digest, duration_s, voice, samples FROM appearances JOIN entries ON entries.id = entry
        WHERE entry = ? AND voice IS NOT NULL AND NOT is_correction ORDER BY appearances.speech_s DESC"""
    rows = [(*row[:3], False, row[3], *json.loads(row[4])[0][2]) for row in connection.execute(query, (entry,))]
    connection.executemany("INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def add_correction(connection: sqlite3.Connection, entry: int, voice: int, stretch: Stretch) -> None:
    query = "INSERT INTO marks SELECT NULL, path, digest, duration_s, 1, ?, ?, ?, ? FROM entries WHERE id = ?"
    connection.execute(query, (voice, *stretch, entry))


def applied(
    connection: sqlite3.Connection,
    path: str,
    digest: bytes | None,
    duration_s: float | None,
    segments: Sequence[Segment],
) -> tuple[list[Segment], dict[int, int], set[int]]:
    """A fresh scan's segments as corrected, the ids of its voices where they are known, and the corrected voices."""
    name = os.fsencode(path)
    same = "coalesce(digest = ? OR abs(duration_s - ?) < ?, 0)"
    connection.execute(f"DELETE FROM marks WHERE path = ? AND NOT {same}", (name, digest, duration_s, _SAME_LENGTH_S))
    query = "SELECT is_correction, voice, start_s, end_s, channel FROM marks WHERE path = ? ORDER BY is_correction, id"
    found, ids, corrected = list(segments), dict[int, int](), set[int]()
    for is_correction, voice, *place in connection.execute(query, (name,)).fetchall():
        if (number := voice_during(found, Stretch(*place))) is None:
            continue
        if is_correction:
            found = correct(found, ids, corrected, Stretch(*place), number, voice)
        else:
            ids.setdefault(number, voice)
    connection.execute("DELETE FROM marks WHERE path = ? AND NOT is_correction", (name,))
    return found, ids, corrected


def correct(
    segments: Sequence[Segment], ids: dict[int, int], corrected: set[int], stretch: Stretch, source: int, voice: int
) -> list[Segment]:
    """Give what the file's voice `source` says in a stretch to a further one of its voices, which has this id."""
    number = max(each.voice for each in segments) + 1
    ids[number] = voice
    corrected.add(number)
    return moved(segments, stretch, source, number)
