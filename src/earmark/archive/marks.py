"""What outlasts a file's entry: its voices' ids, and users' corrections.

Marks go by the hash of the decoded sound, so they hold through new tags, a move or an absence, and never for another
recording. They hold no path, and nothing of a voice.
"""

import hashlib
import json
import sqlite3
from collections.abc import Sequence

import numpy as np

from earmark.audio import channel_blocks
from earmark.timeline import Segment, Stretch
from earmark.timeline.editing import moved, voice_during


def sound_digest(path: str) -> bytes:
    hashed = hashlib.blake2b(digest_size=16)
    for block in channel_blocks(path):
        hashed.update(np.ascontiguousarray(block).data)
    return hashed.digest()


def leave_anchors(connection: sqlite3.Connection, entry: int) -> None:
    """Note where each of an entry's voices is heard, for the scan that may follow it."""
    query = """SELECT sound, voice, samples FROM appearances JOIN entries ON entries.id = entry
        WHERE entry = ? AND voice IS NOT NULL AND NOT is_correction ORDER BY appearances.speech_s DESC"""
    rows = [(sound, voice, *json.loads(samples)[0][2]) for sound, voice, samples in connection.execute(query, (entry,))]
    connection.executemany("INSERT INTO marks VALUES (NULL, ?, 0, ?, ?, ?, ?)", rows)


def add_correction(connection: sqlite3.Connection, sound: bytes | None, voice: int, stretch: Stretch) -> None:
    connection.execute("INSERT INTO marks VALUES (NULL, ?, 1, ?, ?, ?, ?)", (sound, voice, *stretch))


def erase(connection: sqlite3.Connection, sound: bytes | None) -> None:
    """Unless a copy of the recording is still indexed."""
    query = "DELETE FROM marks WHERE sound = :sound AND NOT EXISTS (SELECT 1 FROM entries WHERE sound = :sound)"
    connection.execute(query, {"sound": sound})


def applied(
    connection: sqlite3.Connection, sound: bytes | None, segments: Sequence[Segment]
) -> tuple[list[Segment], dict[int, int], set[int]]:
    """A fresh scan's segments as corrected, the ids of its voices where they are known, and the corrected voices."""
    query = "SELECT is_correction, voice, start_s, end_s, channel FROM marks WHERE sound = ? ORDER BY is_correction, id"
    found, ids, corrected = list(segments), dict[int, int](), set[int]()
    for is_correction, voice, *place in connection.execute(query, (sound,)).fetchall():
        if (number := voice_during(found, Stretch(*place))) is None:
            continue
        if is_correction:
            found = correct(found, ids, corrected, Stretch(*place), number, voice)
        else:
            ids.setdefault(number, voice)
    connection.execute("DELETE FROM marks WHERE sound = ? AND NOT is_correction", (sound,))
    return found, ids, corrected


def correct(
    segments: Sequence[Segment], ids: dict[int, int], corrected: set[int], stretch: Stretch, source: int, voice: int
) -> list[Segment]:
    """Give what the file's voice `source` says in a stretch to a further one of its voices, which has this id."""
    number = max(each.voice for each in segments) + 1
    ids[number] = voice
    corrected.add(number)
    return moved(segments, stretch, source, number)
