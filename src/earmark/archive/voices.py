"""The index's tables of recurring voices."""

import json
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from earmark.archive.appearances import Sample, appearances_of
from earmark.archive.grouping import Group, group
from earmark.arrays import Floats
from earmark.store.encoding import encode_embedding
from earmark.timeline import Segment, Stretch

OF_ENGINE = "appearances JOIN entries ON entries.id = entry WHERE engine = (SELECT id FROM engines WHERE key = ?)"
_SURELY_APART_S = 5  # a file that gives two voices so much speech each has seldom split one person


class Totals(NamedTuple):
    voice: int
    files: int
    speech_s: float


class Place(NamedTuple):
    """A voice's appearance in one file."""

    entry: int
    number: int
    is_correction: bool
    speech_s: float
    first_segment: int
    samples: list[Sample]


def insert_appearances(
    connection: sqlite3.Connection,
    entry: int,
    segments: Sequence[Segment],
    ids: Mapping[int, int],
    corrected: Collection[int],
) -> None:
    rows = (
        (
            entry,
            number,
            ids.get(number),
            number in corrected,
            speech_s,
            evidence,
            samples[0].merit,
            encode_embedding(embedding),
            json.dumps(samples),
        )
        for number, speech_s, evidence, embedding, samples in appearances_of(segments)
    )
    connection.executemany("INSERT INTO appearances VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def has_ungrouped(connection: sqlite3.Connection, engine_key: str) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM {OF_ENGINE} AND voice IS NULL LIMIT 1", (engine_key,)).fetchone())


def group_new(connection: sqlite3.Connection, engine_key: str, report: Callable[[int, int], None]) -> None:
    """Give every appearance a voice. Those that have one keep it, unless the new ones show two voices to be one."""
    if not has_ungrouped(connection, engine_key):
        return
    query = f"SELECT appearances.rowid, voice, entry, appearances.speech_s, evidence, sketch FROM {OF_ENGINE}"
    rows = connection.execute(query, (engine_key,)).fetchall()
    settled = {each for row in connection.execute("SELECT id, apart_from FROM voices WHERE apart_from") for each in row}
    places: dict[int, int] = {}  # by id, or by minus the row of an appearance that has none
    homes = np.array([places.setdefault(voice or -row, len(places)) for row, voice, *_ in rows])
    groups = [Group(key if key > 0 else None, key in settled) for key in places]
    for home, (_, _, entry, speech_s, _, _) in zip(homes.tolist(), rows, strict=True):
        if speech_s >= _SURELY_APART_S:
            groups[home].files.add(entry)
    own = np.array([row[4] for row in rows])
    vectors = np.zeros((len(groups), max(len(row[5]) for row in rows)), np.float32)
    for home, row in zip(homes.tolist(), rows, strict=True):
        if row[5]:
            vectors[home] += _vector(row[5], row[4])
    into = group(vectors, np.bincount(homes, own).astype(float), groups, report)
    speech_s = np.bincount(into[homes], [row[3] for row in rows], len(groups))
    for each in (groups[at] for at in np.argsort(-speech_s, kind="stable") if into[at] == at):
        each.voice = each.voice or new_voice(connection)
    for key, at in places.items():
        if key > 0 and key != (taker := groups[into[at]].voice):
            merge(connection, key, int(taker or 0))
    fresh = ((groups[into[at]].voice, -key) for key, at in places.items() if key < 0)
    connection.executemany("UPDATE appearances SET voice = ? WHERE rowid = ?", fresh)


def _vector(embedding: bytes, evidence: float) -> Floats:
    return np.frombuffer(embedding, np.int8) * np.float32((evidence * (1 + evidence)) ** 0.5 / 127)


def centre_of(connection: sqlite3.Connection, engine_key: str, voice: int) -> tuple[Floats, float]:
    """The sum of its appearances' scaled embeddings, and their evidence."""
    query = f"SELECT sketch, evidence FROM {OF_ENGINE} AND voice = ? AND evidence > 0"
    rows = connection.execute(query, (engine_key, voice)).fetchall()
    return np.sum([_vector(*row) for row in rows], axis=0), sum(row[1] for row in rows)


def new_voice(connection: sqlite3.Connection, apart_from: int | None = None) -> int:
    return int(connection.execute("INSERT INTO voices (apart_from) VALUES (?)", (apart_from,)).lastrowid or 0)


def merge(connection: sqlite3.Connection, voice: int, into: int) -> None:
    for table, column in (
        ("appearances", "voice"),
        ("marks", "voice"),
        ("voices", "merged_into"),
        ("voices", "apart_from"),
    ):
        connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (into, voice))
    apart = apart_from(connection, voice)
    connection.execute("UPDATE voices SET merged_into = ?, apart_from = NULL WHERE id = ?", (into, voice))
    connection.execute(
        "UPDATE voices SET apart_from = nullif(coalesce(nullif(apart_from, id), ?), id) WHERE id = ?", (apart, into)
    )


def apart_from(connection: sqlite3.Connection, voice: int) -> int | None:
    """The voice that a user told this one from."""
    return connection.execute("SELECT apart_from FROM voices WHERE id = ?", (voice,)).fetchone()[0]


def prefer(connection: sqlite3.Connection, voice: int) -> None:
    """Let this voice keep a name that also suits the one that it was told from."""
    connection.execute("UPDATE voices SET apart_from = ? WHERE id = ?", (voice, apart_from(connection, voice)))
    connection.execute("UPDATE voices SET apart_from = NULL WHERE id = ?", (voice,))


def corrected_places(connection: sqlite3.Connection, engine_key: str) -> list[tuple[int, int, int]]:
    """The entry, number and id of each appearance that a user moved, or told from another voice."""
    query = f"""SELECT entry, number, voice FROM {OF_ENGINE} AND voice IN (SELECT id FROM voices WHERE apart_from)
        UNION SELECT entry, number, voice FROM {OF_ENGINE} AND is_correction"""
    return connection.execute(query, (engine_key, engine_key)).fetchall()


def current_id(connection: sqlite3.Connection, voice: int) -> int | None:
    """Where the id leads now, if any speech is left under it."""
    query = """SELECT voice FROM appearances WHERE voice = (SELECT coalesce(merged_into, id) FROM voices WHERE id = ?)
        LIMIT 1"""
    return next((row[0] for row in connection.execute(query, (voice,))), None)


def totals(connection: sqlite3.Connection, engine_key: str) -> list[Totals]:
    """Most heard first."""
    query = f"""SELECT voice, count(DISTINCT entry), sum(appearances.speech_s) AS heard FROM {OF_ENGINE}
        AND voice IS NOT NULL GROUP BY voice ORDER BY heard DESC, voice"""
    return [Totals(*row) for row in connection.execute(query, (engine_key,))]


def places_of(connection: sqlite3.Connection, engine_key: str, voice: int, most: int = -1) -> list[Place]:
    """Those with the best samples first."""
    query = f"""SELECT entry, number, is_correction, appearances.speech_s, first_segment, samples FROM {OF_ENGINE}
        AND voice = ? ORDER BY merit DESC, entry LIMIT ?"""
    return [
        Place(*row[:5], [Sample(merit, place, Stretch(*stretch)) for merit, place, stretch in json.loads(row[5])])  # type: ignore[call-arg]
        for row in connection.execute(query, (engine_key, voice, most))
    ]


def ids_in(connection: sqlite3.Connection, entry: int) -> tuple[dict[int, int], set[int]]:
    """The ids of a file's voices, by their numbers, and the numbers that corrections made."""
    rows = connection.execute(
        "SELECT number, voice, is_correction FROM appearances WHERE entry = ?", (entry,)
    ).fetchall()
    return {number: voice for number, voice, _ in rows if voice}, {number for number, _, is_own in rows if is_own}
