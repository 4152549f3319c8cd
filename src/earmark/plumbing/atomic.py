"""Write a file whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from earmark.errors import InputError
from earmark.plumbing.sqlite_files import is_database

_DEVICES = (Path("/dev"), Path("/dev/fd"))


def refuse_database(path: Path) -> None:
    if is_database(path):
        raise InputError(f"{path} is a store, an index or another database; name another output")


@contextmanager
def replacing(target: str | os.PathLike[str], *, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A file that takes the target's place, and its permissions, when the block ends without an error."""
    path = Path(target)
    refuse_database(path)
    try:
        if path.parent in _DEVICES or (path.exists() and not (path.is_file() and os.access(path, os.W_OK))):
            with path.open("wb") as file:  # a pipe or a device takes it as it comes, and a protected file refuses
                yield file
            return
        path = path.resolve()
        draft = path.with_name(f".{secrets.token_hex(4)}.partial")
        try:
            with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if path.exists():
                    draft.chmod(stat.S_IMODE(path.stat().st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(target)}: {error.strerror or error}") from None


def write_text(target: str | os.PathLike[str], text: str) -> None:
    with replacing(target) as file:
        file.write(text.encode(errors="replace"))
