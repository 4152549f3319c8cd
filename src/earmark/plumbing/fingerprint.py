"""Short texts that change whenever their subject does. Work that resumes is keyed by them."""

import hashlib
from pathlib import Path

import numpy as np

from earmark.errors import AudioError


def digest(*parts: object) -> str:
    """A hash of arrays, bytes and anything whose `repr` is complete, such as strings, numbers and tuples of them."""
    hashed = hashlib.blake2b(digest_size=16)
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype}{part.shape}".encode() + part.tobytes())
        else:
            hashed.update(part if isinstance(part, bytes) else ascii(part).encode())
        hashed.update(b"\0")
    return hashed.hexdigest()


def stamp(path: Path) -> str:
    """A file's state, without reading it. The change time gives away an edit that put the modification time back."""
    try:
        status = path.stat()
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
