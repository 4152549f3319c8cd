"""The index file: each recording's stretches of speech, laid out so that all of them can be scanned at once."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Floats
from earmark.engines.base import Engine
from earmark.errors import StoreError
from earmark.store.database import Database, Format

BLOCK_SEGMENTS = 512  # widened to floats, a block stays in the processor's cache

_FORMAT = Format("index", 0x45524D49, 1, Path(__file__).with_name("schema.sql"), "make one with `earmark index FOLDER`")


class Stretch(NamedTuple):
    """A segment as it lies in the index."""

    channel: int | None
    start_s: float
    end_s: float
    profile: bytes


@dataclass(frozen=True)
class Scan:
    """All that is kept of one file."""

    path: str
    state: str
    stretches: list[Stretch]
    sketches: bytes


class Root(NamedTuple):
    path: str
    by_channel: bool
    finished: bool


class Totals(NamedTuple):
    files: int
    segments: int
    speech_s: float


class Index:
    """One engine's segments. Every change is whole or not made at all."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(path, _FORMAT)

    def close(self) -> None:
        self._database.close()

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._database.reading()

    def exists(self) -> bool:
        return self._database.exists()

    def create(self, engine: Engine, roots: Sequence[Root] = ()) -> None:
        with self._database.writing(create=True) as connection:
            if not connection.execute("SELECT 1 FROM engine").fetchone():
                connection.execute("INSERT INTO engine VALUES (?, ?)", (engine.key, engine.name))
            self.save_roots(roots)

    def delete(self) -> None:
        """Remove the file and its journal. A file that is no index is left alone, with an error."""
        self.exists()
        self.close()
        real = self.path.resolve()
        for path in (real.with_name(f"{real.name}-journal"), real):
            path.unlink(missing_ok=True)

    def made_by(self, engine: Engine) -> bool:
        with self.reading() as connection:
            return bool(connection.execute("SELECT 1 FROM engine WHERE key = ?", (engine.key,)).fetchone())

    def engine_name(self) -> str:
        with self.reading() as connection:
            return connection.execute("SELECT name FROM engine").fetchone()[0]

    def totals(self) -> Totals:
        with self.reading() as connection:
            return Totals(*connection.execute("SELECT * FROM totals").fetchone())

    def roots(self) -> list[Root]:
        with self.reading() as connection:
            rows = connection.execute("SELECT * FROM roots ORDER BY path").fetchall()
        return [Root(os.fsdecode(path), bool(by_channel), bool(finished)) for path, by_channel, finished in rows]

    def save_roots(self, roots: Sequence[Root]) -> None:
        """A root takes over the earlier ones below it."""
        with self._database.writing() as connection:
            for path, *settings in sorted(roots):
                connection.execute(f"DELETE FROM roots WHERE {_AT_OR_BELOW}", _span(path))
                connection.execute("INSERT INTO roots VALUES (?, ?, ?)", (os.fsencode(path), *settings))

    def states(self, root: str) -> dict[str, str]:
        """The indexed files at or below a path, and the state that each was in."""
        with self.reading() as connection:
            rows = connection.execute(f"SELECT path, state FROM files WHERE {_AT_OR_BELOW}", _span(root))
            return {os.fsdecode(path): state for path, state in rows}

    def add(self, scans: Sequence[Scan], engine: Engine) -> None:
        with self._changing() as (connection, blocks):
            if not self.made_by(engine):
                raise StoreError(f"another process rebuilt the index {self.path} for another model meanwhile")
            for scan in scans:
                _remove(connection, blocks, scan.path)
                _insert(connection, blocks, scan)

    def remove(self, paths: Sequence[str]) -> None:
        with self._changing() as (connection, blocks):
            for path in paths:
                _remove(connection, blocks, path)

    def erase(self, root: str) -> int:
        """Take out everything at or below a path, leaving none of its bytes in the file. Returns how many files."""
        with self._database.writing() as connection:
            paths = list(self.states(root))
            self.remove(paths)
            connection.execute(f"DELETE FROM roots WHERE {_AT_OR_BELOW}", _span(root))
        self._database.scrub()
        return len(paths)

    def likeness(self, sketch: Floats) -> tuple[NDArray[np.int64], Floats]:
        """The ids of the places in the index, and each one's dot product with a sketch."""
        sketch = sketch.astype(np.float32)
        numbers, products = [], []
        with self.reading() as connection:
            for number, data in connection.execute("SELECT block, data FROM sketches"):
                numbers.append(number)
                products.append(np.frombuffer(data, np.int8).reshape(BLOCK_SEGMENTS, -1).astype(np.float32) @ sketch)
        ids = np.array(numbers, np.int64)[:, None] * BLOCK_SEGMENTS + np.arange(BLOCK_SEGMENTS)
        return ids.ravel(), np.ravel(products)

    def stretches(self, ids: Sequence[int]) -> list[tuple[int, str, Stretch]]:
        """Those of the ids that are segments, each with its file's path."""
        query = """SELECT segments.id, path, channel, start_s, end_s, profile
            FROM segments JOIN files ON files.id = file WHERE segments.id IN (SELECT value FROM json_each(?))"""
        with self.reading() as connection:
            rows = connection.execute(query, (json.dumps(list(ids)),))
            return [(row[0], os.fsdecode(row[1]), Stretch(*row[2:])) for row in rows]

    @contextmanager
    def _changing(self) -> Iterator[tuple[sqlite3.Connection, "_Blocks"]]:
        with self._database.writing() as connection:
            blocks = _Blocks(connection)
            yield connection, blocks
            blocks.flush()


class _Blocks:
    """Writes sketches by segment id. Neighbouring writes share one read and one write of their block."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._number: int | None = None
        self._rows = np.empty((0, 0), np.int8)

    def write(self, first: int, count: int, sketches: bytes | None) -> None:
        """Set consecutive places, or vacate them."""
        rows = np.frombuffer(sketches, np.int8).reshape(count, -1) if sketches else np.zeros((count, 1), np.int8)
        while len(rows):
            number, place = divmod(first, BLOCK_SEGMENTS)
            self._open(number, rows.shape[1])
            taken = min(len(rows), BLOCK_SEGMENTS - place)
            self._rows[place : place + taken] = rows[:taken]
            first, rows = first + taken, rows[taken:]

    def flush(self) -> None:
        if self._rows.any():
            self._connection.execute("REPLACE INTO sketches VALUES (?, ?)", (self._number, self._rows.tobytes()))
        else:
            self._connection.execute("DELETE FROM sketches WHERE block = ?", (self._number,))

    def _open(self, number: int, width: int) -> None:
        if number != self._number:
            self.flush()
            row = self._connection.execute("SELECT data FROM sketches WHERE block = ?", (number,)).fetchone()
            data = bytearray(row[0] if row else BLOCK_SEGMENTS * width)
            self._number, self._rows = number, np.frombuffer(data, np.int8).reshape(BLOCK_SEGMENTS, -1)


def _insert(connection: sqlite3.Connection, blocks: _Blocks, scan: Scan) -> None:
    first = connection.execute("SELECT coalesce(max(id) + 1, 0) FROM segments").fetchone()[0]
    count, speech_s = len(scan.stretches), sum(each.end_s - each.start_s for each in scan.stretches)
    row = os.fsencode(scan.path), scan.state, speech_s, first, count
    file = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    rows = ((number, file, *each) for number, each in enumerate(scan.stretches, first))
    connection.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", rows)
    blocks.write(first, count, scan.sketches)
    connection.execute(_COUNT, (1, count, speech_s))


def _remove(connection: sqlite3.Connection, blocks: _Blocks, path: str) -> None:
    query = "SELECT id, first_segment, segments, speech_s FROM files WHERE path = ?"  # RETURNING needs SQLite 3.35
    for file, first, count, speech_s in connection.execute(query, (os.fsencode(path),)).fetchall():
        connection.execute("DELETE FROM files WHERE id = ?", (file,))
        connection.execute("DELETE FROM segments WHERE id >= ? AND id < ?", (first, first + count))
        blocks.write(first, count, None)
        connection.execute(_COUNT, (-1, -count, -speech_s))


_COUNT = "UPDATE totals SET files = files + ?, segments = segments + ?, speech_s = max(speech_s + ?, 0)"
_AT_OR_BELOW = "path = ? OR (path >= ? AND path < ?)"


def _span(root: str) -> tuple[bytes, bytes, bytes]:
    stem, separator = os.fsencode(root.rstrip(os.sep)), ord(os.sep)
    return os.fsencode(root), stem + bytes([separator]), stem + bytes([separator + 1])
