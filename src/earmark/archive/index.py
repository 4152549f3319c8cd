"""The index file: each recording's stretches of speech, laid out so that all of them can be scanned at once."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.archive import marks, voices
from earmark.archive.embedding_blocks import BLOCK_SEGMENTS, EmbeddingWriter
from earmark.arrays import Floats
from earmark.engines.base import EMBEDDING, Engine, Profile
from earmark.errors import NotFoundError
from earmark.store.database import Database, Format
from earmark.store.encoding import decode_profile, encode_embedding, encode_profile
from earmark.timeline import Segment, Stretch

FORMAT = Format(
    noun="index",
    application_id=0x45524D49,
    steps=tuple(Path(__file__).with_name("schema") / f"{version}.sql" for version in (1, 2, 3)),
    how_to_create="make one with `earmark index FOLDER`",
)
_ENGINE = "(SELECT id FROM engines WHERE key = ?)"
_AT_OR_BELOW = "path = ? OR (path >= ? AND path < ?)"
_OF_ENTRY = """entries CROSS JOIN segments WHERE entries.id = ?
    AND segments.id >= first_segment AND segments.id < first_segment + entries.segments"""
_COUNT = "UPDATE engines SET files = files + ?, segments = segments + ?, speech_s = max(speech_s + ?, 0) WHERE id = ?"


class Row(NamedTuple):
    """A segment as it lies in the index."""

    channel: int | None
    start_s: float
    end_s: float
    profile: bytes


class FileState(NamedTuple):
    path: str
    stamp: str
    digest: bytes | None  # of its content
    device: str | None


@dataclass(frozen=True)
class Scan:
    """All that is kept of one file."""

    file: FileState
    by_channel: bool
    segmenter: int  # its rank
    duration_s: float | None
    segments: Sequence[Segment]
    sound: bytes | None = None  # the hash of its samples


class Entry(NamedTuple):
    """One engine's scan of one file."""

    id: int
    engine_key: str
    by_channel: bool
    segmenter: int
    duration_s: float | None
    sound: bytes | None
    file: FileState


class Root(NamedTuple):
    path: str
    by_channel: bool
    finished: bool


class Totals(NamedTuple):
    files: int
    segments: int
    speech_s: float


class Index:
    """Segments, by the engine that made them. Every change is whole or not made at all."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(path, FORMAT)

    def close(self) -> None:
        self._database.close()

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._database.reading()

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._database.writing(create=True)

    def exists(self) -> bool:
        return self._database.exists()

    def delete(self) -> None:
        """Remove the file and its journal. A file that is no index is left alone, with an error."""
        self.exists()
        self.close()
        real = self.path.resolve()
        for path in (real.with_name(f"{real.name}-journal"), real):
            path.unlink(missing_ok=True)

    def engine_names(self) -> set[str]:
        """Of those that have entries."""
        with self.reading() as connection:
            return {row[0] for row in connection.execute("SELECT name FROM engines WHERE files")}

    def totals(self, engine: Engine) -> Totals:
        with self.reading() as connection:
            query = "SELECT files, segments, speech_s FROM engines WHERE key = ?"
            return Totals(*connection.execute(query, (engine.key,)).fetchone() or (0, 0, 0.0))

    def unscanned(self, engine: Engine) -> int:
        """How many files only other engines have scanned."""
        with self.reading() as connection:
            if not connection.execute("SELECT 1 FROM engines WHERE files AND key != ?", (engine.key,)).fetchone():
                return 0
            files = connection.execute("SELECT count(DISTINCT path) FROM entries").fetchone()[0]
            return files - self.totals(engine).files

    def roots(self) -> list[Root]:
        with self.reading() as connection:
            rows = connection.execute("SELECT * FROM roots ORDER BY path").fetchall()
        return [Root(os.fsdecode(path), bool(by_channel), bool(finished)) for path, by_channel, finished in rows]

    def save_roots(self, roots: Iterable[Root]) -> None:
        with self.writing() as connection:
            rows = ((os.fsencode(path), *settings) for path, *settings in roots)
            connection.executemany("REPLACE INTO roots VALUES (?, ?, ?)", rows)

    def remove_roots(self, below: str) -> None:
        with self.writing() as connection:
            connection.execute(f"DELETE FROM roots WHERE {_AT_OR_BELOW}", _span(below))

    def entries(self, below: str | None = None) -> list[Entry]:
        """All, or those at or below a path."""
        return self._entries(_AT_OR_BELOW, _span(below)) if below else self._entries("1", ())

    def entry(self, number: int) -> Entry:
        for found in self._entries("entries.id = ?", (number,)):
            return found
        raise NotFoundError(f"the index holds no file {number}")

    def _entries(self, condition: str, values: Sequence[object]) -> list[Entry]:
        query = f"""SELECT entries.id, key, by_channel, segmenter, duration_s, sound, path, stamp, digest, device
            FROM entries JOIN engines ON engines.id = engine WHERE {condition}"""
        with self.reading() as connection:
            return [
                Entry(number, key, bool(by_channel), segmenter, duration_s, sound, FileState(os.fsdecode(path), *state))
                for number, key, by_channel, segmenter, duration_s, sound, path, *state in connection.execute(
                    query, values
                )
            ]

    def add(self, scans: Sequence[Scan], engine: Engine) -> None:
        """A file that was here before keeps its voices' ids and its corrections, if it holds the same sound."""
        with self._database.writing() as connection, EmbeddingWriter(connection) as embeddings:
            connection.execute("INSERT OR IGNORE INTO engines (key, name) VALUES (?, ?)", (engine.key, engine.name))
            for scan in scans:
                for earlier in self._entries("path = ?", (os.fsencode(scan.file.path),)):
                    marks.leave_anchors(connection, earlier.id)
                _remove(
                    connection,
                    embeddings,
                    f"path = ? AND engine = {_ENGINE}",
                    (os.fsencode(scan.file.path), engine.key),
                )
                found, ids, corrected = marks.applied(connection, scan.sound, scan.segments)
                entry = _insert(connection, embeddings, None, replace(scan, segments=found), engine.key)
                voices.insert_appearances(connection, entry, found, ids, corrected)

    def rewrite(
        self, entry: Entry, found: Sequence[Segment], ids: Mapping[int, int], corrected: Collection[int]
    ) -> None:
        """Give an entry other segments."""
        scan = Scan(entry.file, entry.by_channel, entry.segmenter, entry.duration_s, found, entry.sound)
        with self.writing() as connection, EmbeddingWriter(connection) as embeddings:
            _remove(connection, embeddings, "id = ?", (entry.id,))
            _insert(connection, embeddings, entry.id, scan, entry.engine_key)
            voices.insert_appearances(connection, entry.id, found, ids, corrected)

    def relocate(self, entry: Entry, file: FileState) -> None:
        """The same content has another path or stamp now."""
        with self.writing() as connection:
            query = "UPDATE OR IGNORE entries SET path = ?, stamp = ?, digest = ?, device = ? WHERE id = ? AND path = ?"
            connection.execute(query, (os.fsencode(file.path), *file[1:], entry.id, os.fsencode(entry.file.path)))

    def remove(self, entries: Iterable[Entry]) -> None:
        """Any that another process replaced meanwhile stay."""
        with self.writing() as connection, EmbeddingWriter(connection) as embeddings:
            for each in entries:
                path = os.fsencode(each.file.path)
                marks.leave_anchors(connection, each.id)
                _remove(connection, embeddings, "id = ? AND path = ? AND stamp = ?", (each.id, path, each.file.stamp))

    def remove_superseded(self, engine: Engine) -> None:
        """Other engines' entries for the files that this one has scanned."""
        with self.writing() as connection, EmbeddingWriter(connection) as embeddings:
            condition = f"engine != {_ENGINE} AND path IN (SELECT path FROM entries WHERE engine = {_ENGINE})"
            _remove(connection, embeddings, condition, (engine.key, engine.key))

    def erase(self, root: str) -> int:
        """Take out everything at or below a path, leaving none of its bytes in the file. Returns how many files."""
        with self._database.writing() as connection:
            self.remove(entries := self.entries(root))
            for each in entries:
                marks.erase(connection, each.sound)
            self.remove_roots(root)
        self._database.scrub()
        return len({each.file.path for each in entries})

    def likeness(self, embedding: Floats, engine: Engine) -> tuple[NDArray[np.int64], Floats]:
        """The ids of the places in the index, and each one's dot product with an embedding."""
        embedding = embedding.astype(np.float32)
        numbers, products = [], []
        with self.reading() as connection:
            for number, data in connection.execute(
                f"SELECT block, data FROM blocks WHERE engine = {_ENGINE}", (engine.key,)
            ):
                numbers.append(number)
                products.append(np.frombuffer(data, np.int8).reshape(BLOCK_SEGMENTS, -1).astype(np.float32) @ embedding)
        ids = np.array(numbers, np.int64)[:, None] * BLOCK_SEGMENTS + np.arange(BLOCK_SEGMENTS)
        return ids.ravel(), np.ravel(products)

    def stretches(self, ids: Sequence[int], engine: Engine) -> list[tuple[int, str, Row]]:
        """Those of the ids that are segments of this engine, each with its file's path."""
        query = f"""SELECT segments.id, path, channel, start_s, end_s, profile
            FROM segments CROSS JOIN entries ON entries.id = file
            WHERE segments.id IN (SELECT value FROM json_each(?)) AND engine = {_ENGINE}"""
        with self.reading() as connection:
            rows = connection.execute(query, (json.dumps(list(ids)), engine.key))
            return [(row[0], os.fsdecode(row[1]), Row(*row[2:])) for row in rows]

    def segments(self, entry: int, voice: int | None = None) -> list[Segment]:
        """An entry's, or those of one of its voices."""
        query = f"SELECT start_s, end_s, profile, voice, channel FROM {_OF_ENTRY} AND voice = coalesce(?, voice)"
        with self.reading() as connection:
            rows = connection.execute(f"{query} ORDER BY segments.id", (entry, voice))
            return [Segment(start_s, end_s, *decode_profile(profile), *rest) for start_s, end_s, profile, *rest in rows]

    def overlaps(self, entry: int) -> list[Stretch]:
        """Where two of an entry's segments share a channel."""
        found, ends_s = [], dict[int | None, float]()
        with self.reading() as connection:
            query = f"SELECT start_s, end_s, channel FROM {_OF_ENTRY} ORDER BY start_s"
            for start_s, end_s, channel in connection.execute(query, (entry,)):
                if (latest_s := ends_s.get(channel, 0)) > start_s:
                    found.append(Stretch(start_s, min(end_s, latest_s), channel))
                ends_s[channel] = max(end_s, latest_s)
        return found


def _insert(
    connection: sqlite3.Connection, embeddings: EmbeddingWriter, entry: int | None, scan: Scan, key: str
) -> int:
    engine_id = connection.execute(f"SELECT {_ENGINE}", (key,)).fetchone()[0]
    first = connection.execute("SELECT coalesce(max(id) + 1, 0) FROM segments").fetchone()[0]
    count, speech_s = len(scan.segments), sum(each.end_s - each.start_s for each in scan.segments)
    file = os.fsencode(scan.file.path), engine_id, scan.by_channel, *scan.file[1:]
    row = entry, *file, speech_s, first, count, scan.segmenter, scan.duration_s, scan.sound
    entry = int(connection.execute(f"INSERT INTO entries VALUES ({', '.join('?' * len(row))})", row).lastrowid or 0)
    rows = (
        (
            number,
            entry,
            each.channel,
            each.start_s,
            each.end_s,
            encode_profile(Profile(each.features, each.quality)),
            each.voice,
        )
        for number, each in enumerate(scan.segments, first)
    )
    connection.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    if width := max((len(each.features[EMBEDDING]) for each in scan.segments if each.features), default=0):
        own = np.array([each.features.get(EMBEDDING, np.zeros(width)) for each in scan.segments])
        embeddings.write(engine_id, first, count, encode_embedding(own))
    connection.execute(_COUNT, (1, count, speech_s, engine_id))
    return entry


def _remove(
    connection: sqlite3.Connection, embeddings: EmbeddingWriter, condition: str, values: Sequence[object]
) -> None:
    # RETURNING needs SQLite 3.35.
    query = f"SELECT id, engine, first_segment, segments, speech_s FROM entries WHERE {condition} ORDER BY id"
    for entry, engine_id, first, count, speech_s in connection.execute(query, values).fetchall():
        connection.execute("DELETE FROM entries WHERE id = ?", (entry,))
        connection.execute("DELETE FROM segments WHERE id >= ? AND id < ?", (first, first + count))
        connection.execute("DELETE FROM appearances WHERE entry = ?", (entry,))
        embeddings.write(engine_id, first, count, None)
        connection.execute(_COUNT, (-1, -count, -speech_s, engine_id))


def _span(root: str) -> tuple[bytes, bytes, bytes]:
    stem, separator = os.fsencode(root.rstrip(os.sep)), ord(os.sep)
    return os.fsencode(root), stem + bytes([separator]), stem + bytes([separator + 1])
