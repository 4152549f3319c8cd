"""The segments' embeddings, in blocks of consecutive ids for each engine. A vacant place is all zeros."""

import sqlite3
from typing import Self

import numpy as np

BLOCK_SEGMENTS = 512  # widened to floats, a block stays in the processor's cache


class EmbeddingWriter:
    """Neighbouring writes share one read and one write of their block."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._block: tuple[int, int] | None = None  # its engine's id, and its number
        self._rows = np.empty((0, 0), np.int8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if not failure:
            self._flush()

    def write(self, engine_id: int, first: int, count: int, embeddings: bytes | None) -> None:
        """Set consecutive places, or vacate them."""
        rows = np.frombuffer(embeddings, np.int8).reshape(count, -1) if embeddings else np.zeros((count, 1), np.int8)
        while len(rows):
            number, place = divmod(first, BLOCK_SEGMENTS)
            self._open((engine_id, number), rows.shape[1])
            taken = min(len(rows), BLOCK_SEGMENTS - place)
            self._rows[place : place + taken] = rows[:taken]
            first, rows = first + taken, rows[taken:]

    def _flush(self) -> None:
        if self._block and self._rows.any():
            self._connection.execute("REPLACE INTO blocks VALUES (?, ?, ?)", (*self._block, self._rows.tobytes()))
        elif self._block:
            self._connection.execute("DELETE FROM blocks WHERE engine = ? AND block = ?", self._block)

    def _open(self, block: tuple[int, int], width: int) -> None:
        if block != self._block:
            self._flush()
            row = self._connection.execute("SELECT data FROM blocks WHERE engine = ? AND block = ?", block).fetchone()
            data = bytearray(row[0] if row else BLOCK_SEGMENTS * width)
            self._block, self._rows = block, np.frombuffer(data, np.int8).reshape(BLOCK_SEGMENTS, -1)
