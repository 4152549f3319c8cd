"""An owner-only SQLite file with a format version, shared by threads and by processes.

It keeps SQLite's rollback journal: at rest there is then one file, which can be read on a read-only medium, and no
write-ahead log in which deleted pages linger.

A file of an earlier format is upgraded by the first write, in that write's own transaction. Until then, readers get an
upgraded temporary copy, so reading changes nothing and works on a read-only medium.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import StoreError
from earmark.plumbing.sqlite_files import uri

BUSY_TIMEOUT_S = 120
VACUUM_IN_MEMORY_BYTES = 256 << 20

_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another process",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check its permissions and those of its folder",
    sqlite3.SQLITE_CORRUPT: "is damaged or cut off",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "could not be read or written: the disk is full or failing",
    sqlite3.SQLITE_READONLY: "is read-only",
}


@dataclass(frozen=True)
class Format:
    noun: str  # what messages call such a file
    application_id: int
    # SQL that leads from an empty file to format 1, 2 and so on. A released step never changes.
    steps: tuple[Path, ...]
    how_to_create: str

    @property
    def version(self) -> int:
        return len(self.steps)

    def upgrade(self, connection: sqlite3.Connection, version: int) -> None:
        for step in self.steps[version:]:
            # executescript would commit first, and let another process take the step too.
            for statement in step.read_text(encoding="utf-8").split(";\n"):
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {self.application_id}")
        connection.execute(f"PRAGMA user_version = {self.version}")


class Database:
    """Nothing is opened before the first transaction, and only `writing(create=True)` makes the file."""

    def __init__(self, path: Path, file_format: Format) -> None:
        self.path = path
        self._format = file_format
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: tuple[int, int] | None = None
        self._copy: tuple[int, sqlite3.Connection] | None = None  # with the file's data_version that it shows

    def exists(self) -> bool:
        with self._lock, self._plain_errors():
            if not self.path.exists():
                return False
            if self._connection is not None and self._connection.in_transaction:
                return True
            with self._transaction("BEGIN") as connection:
                return self._version(connection) > 0

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. Inside another transaction, it joins that one."""
        with self._lock, self._plain_errors(), self._transaction("BEGIN") as connection:
            if not (version := self._version(connection)):
                raise self._missing()
            yield connection if version == self._format.version else self._upgraded_copy(connection, version)

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are on the disk when it ends, or none is."""
        with self._lock, self._plain_errors():
            if create and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    self.path.resolve().touch(mode=0o600, exist_ok=False)
            with self._transaction("BEGIN IMMEDIATE") as connection:
                if not (version := self._version(connection)):
                    if not create:
                        raise self._missing()
                    self.path.chmod(0o600)  # the user may have made the empty file
                if version < self._format.version:
                    self._format.upgrade(connection, version)
                yield connection

    def scrub(self) -> None:
        """Rewrite the file. secure_delete alone misses the stale copies of rows that moved between pages."""
        with self._lock, self._plain_errors():
            connection = self._connect()
            small = self.path.stat().st_size <= VACUUM_IN_MEMORY_BYTES
            connection.execute(f"PRAGMA temp_store = {'MEMORY' if small else 'FILE'}")
            try:
                connection.execute("VACUUM")
            finally:
                connection.execute("PRAGMA temp_store = MEMORY")

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            if self._copy is not None:
                self._copy[1].close()
            self._connection = self._inode = self._copy = None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if self._connection is not None and self._connection.in_transaction:
            yield self._connection
            return
        with self._connect() as connection:
            connection.execute(begin)
            yield connection

    def _connect(self) -> sqlite3.Connection:
        """The open connection, or a new one if the file was deleted or replaced meanwhile."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            self.close()
            raise self._missing() from None
        if self._connection is None or self._inode != (status.st_dev, status.st_ino):
            self.close()
            if not self.path.is_file():
                raise self._foreign()
            self._connection = sqlite3.connect(
                uri(self.path.absolute(), "mode=rw"),
                uri=True,
                timeout=BUSY_TIMEOUT_S,
                isolation_level=None,
                check_same_thread=False,
            )
            # EXTRA also syncs the folder, without which a power cut can bring the journal back and undo a commit.
            self._connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"
                "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF"
            )
            self._inode = status.st_dev, status.st_ino
        return self._connection

    def _version(self, connection: sqlite3.Connection) -> int:
        """0 for an empty file; an error for any file that is not ours to use."""
        if connection.execute("PRAGMA application_id").fetchone()[0] != self._format.application_id:
            if self.path.stat().st_size:
                raise self._foreign()
            return 0
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > self._format.version:
            raise StoreError(
                f"{self.path} is from a newer earmark (format {version}; this one reads {self._format.version}): "
                "upgrade earmark"
            )
        return version

    def _upgraded_copy(self, connection: sqlite3.Connection, version: int) -> sqlite3.Connection:
        data_version = connection.execute("PRAGMA data_version").fetchone()[0]
        if self._copy is None or self._copy[0] != data_version:
            # SQLite moves a large one to an unnamed, owner-only file.
            copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            copy.execute("PRAGMA trusted_schema = OFF")
            connection.backup(copy)
            self._format.upgrade(copy, version)
            self._copy = data_version, copy
        return self._copy[1]

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            cause = _CAUSES.get(code, f"cannot be used: {error}")
            raise StoreError(f"the {self._format.noun} {self.path} {cause}") from error
        except OSError as error:
            raise StoreError(f"the {self._format.noun} {self.path} cannot be used: {error.strerror}") from error

    def _missing(self) -> StoreError:
        return StoreError(f"there is no {self._format.noun} at {self.path}: {self._format.how_to_create}")

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.path} is not an earmark {self._format.noun}")
