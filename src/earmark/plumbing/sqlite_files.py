"""Name and recognise SQLite's files."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from urllib.parse import quote

_SMALLEST_PAGE_BYTES = 512


def uri(path: PurePath, query: str) -> str:
    """For an absolute path. `as_uri` would make a Windows share's server the authority, which SQLite refuses."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if name.startswith('/') else '/'}{name}?{query}"


def is_database(path: Path) -> bool:
    """Ask this before opening an unknown file: closing it would drop the locks that SQLite holds in this process."""
    try:
        size_bytes = path.stat().st_size
        if not size_bytes or size_bytes % _SMALLEST_PAGE_BYTES or not path.is_file():
            return False
        with closing(sqlite3.connect(uri(path.absolute(), "immutable=1"), uri=True)) as connection:
            connection.execute("PRAGMA application_id")
    except OSError, ValueError:
        return False
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT
    return True
