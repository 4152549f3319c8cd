"""The forms in which audio arrives, and a seekable file for each encoded one."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from earmark.audio.limits import MAX_PIPED_BYTES
from earmark.audio.waveform import Audio
from earmark.errors import AudioError, LimitError
from earmark.plumbing.sqlite_files import is_database

Encoded = str | os.PathLike[str] | bytes | IO[bytes]
Source = Encoded | Audio


def name_of(source: Source) -> str:
    """What to call a source in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "the audio"


@contextmanager
def seekable_file(source: Encoded) -> Iterator[IO[bytes]]:
    """The source from its first byte. Decoders get only this file, so they never interpret a name as a URL."""
    with ExitStack() as stack:
        file: IO[bytes]
        if isinstance(source, str | os.PathLike):
            if is_database(Path(source)):
                raise AudioError(f"{name_of(source)} is a database, not audio")
            try:
                if Path(source).is_file() and not Path(source).stat().st_size:  # it may be a store in the making
                    raise AudioError(f"{name_of(source)} is empty")
                file = stack.enter_context(Path(source).open("rb", buffering=0))
            except (OSError, ValueError) as error:
                raise AudioError(f"cannot open {name_of(source)}: {getattr(error, 'strerror', error)}") from None
        elif isinstance(source, bytes | bytearray | memoryview):
            file = io.BytesIO(source)
        elif isinstance(source, io.TextIOBase):
            raise AudioError(f"{name_of(source)} is open as text; open it with mode 'rb'")
        elif hasattr(source, "read"):
            file = source
        else:
            raise AudioError(
                f"a {type(source).__name__} is not audio: pass a path, bytes, a binary file or Audio(samples, rate)"
            )
        if not (hasattr(file, "seekable") and file.seekable()):
            file = drain(file)
        file.seek(0)
        yield file


@contextmanager
def rereadable(source: Source) -> Iterator[Source]:
    """For work that reads a source more than once, which a pipe would not allow."""
    with nullcontext(source) if isinstance(source, Audio) else seekable_file(source) as opened:
        yield opened


def drain(pipe: IO[bytes]) -> io.BytesIO:
    """All that a pipe holds, under its name. Most containers cannot be decoded without seeking."""
    buffer = io.BytesIO()
    buffer.name = name_of(pipe)
    while chunk := pipe.read(1 << 20):
        buffer.write(chunk)
        if buffer.tell() > MAX_PIPED_BYTES:
            raise LimitError(f"piped audio is limited to {MAX_PIPED_BYTES >> 30} GiB; name a file instead")
    return buffer
