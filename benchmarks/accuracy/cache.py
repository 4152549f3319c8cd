"""Slow results, kept in a folder."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from earmark.plumbing.fingerprint import digest


@dataclass(frozen=True)
class Cache:
    folder: Path

    def once[Value](self, key: tuple[object, ...], compute: Callable[[], Value]) -> Value:
        path = self.folder / f"{digest(repr(key))}.pickle"
        if not path.exists():
            path.with_suffix(".part").write_bytes(pickle.dumps(compute()))
            path.with_suffix(".part").replace(path)
        return pickle.loads(path.read_bytes())
