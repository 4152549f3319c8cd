"""An evaluation's finished work, on disk. Keys cover every input and setting, so stale work is never found again."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from earmark.arrays import Arrays, Floats, Ints
from earmark.store.batches import save_in_batches
from earmark.store.database import Database, Format
from earmark.store.encoding import decode_arrays

FILE_NAME = "progress.db"
SCORE_TYPE = "<f4"

_FORMAT = Format("evaluation record", 0x45524D45, (Path(__file__).with_suffix(".sql"),), "run the evaluation again")

StatisticsRow = tuple[str, bytes]
ScoreRow = tuple[str, str, str, bytes, int | None]


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / FILE_NAME, _FORMAT)
        with self._database.writing(create=True):
            pass

    def close(self) -> None:
        self._database.close()

    def has_statistics(self, key: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.execute("SELECT 1 FROM statistics WHERE key = ?", (key,)).fetchone())

    def statistics(self, keys: Iterable[str]) -> list[Arrays]:
        query = "SELECT arrays FROM statistics WHERE key = ?"
        with self._database.reading() as connection:
            return [decode_arrays(connection.execute(query, (key,)).fetchone()[0]) for key in keys]

    def scored(self, cells: Sequence[str], test: str) -> set[str]:
        """The cells that hold this test's scores."""
        query = "SELECT 1 FROM scores WHERE cell = ? AND test = ?"
        with self._database.reading() as connection:
            return {cell for cell in cells if connection.execute(query, (cell, test)).fetchone()}

    def scores(self, cell: str, tests: Sequence[str], system: str) -> tuple[Floats, Ints | None]:
        """The tests' scores end to end, and whom each test was taken for, if the system decides."""
        query = "SELECT scores, named FROM scores WHERE cell = ? AND test = ? AND system = ?"
        with self._database.reading() as connection:
            rows, named = zip(*(connection.execute(query, (cell, t, system)).fetchone() for t in tests), strict=True)
        return np.frombuffer(b"".join(rows), SCORE_TYPE), None if named[0] is None else np.array(named)

    def save(self, table: str, results: Iterable[Sequence[StatisticsRow] | Sequence[ScoreRow]]) -> None:
        """Write tasks' results as they come, each whole or not at all."""

        def insert(batch: list[Sequence[StatisticsRow] | Sequence[ScoreRow]]) -> None:
            statement = f"REPLACE INTO {table} VALUES ({', '.join('?' * len(batch[0][0]))})"
            with self._database.writing() as connection:
                connection.executemany(statement, chain.from_iterable(batch))

        save_in_batches(results, insert)
