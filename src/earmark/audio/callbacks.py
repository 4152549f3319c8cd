"""libsndfile reaches a Python file through callbacks. An exception in one is printed and lost, and it carries on."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Ctrl-C takes effect when the block ends, and not in the middle of a callback."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    received: list[tuple[Any, ...]] = []
    signal.signal(signal.SIGINT, lambda *arguments: received.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])


class CallbackReader:
    """A file that raises nothing into libsndfile. It has no name, since soundfile would believe an ending of .raw."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.tell = file, file.tell
        self._failure: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except Exception as error:
            self._failure = error
            return b""

    def seek(self, offset: int, whence: int) -> None:
        with suppress(OSError, ValueError, OverflowError):  # a damaged header points outside the file
            self._file.seek(offset, whence)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around each call of libsndfile. What went wrong meanwhile is raised at the end."""
        try:
            with interrupts_deferred():
                yield
        finally:
            if self._failure:
                raise self._failure
