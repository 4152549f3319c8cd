"""The one way that earmark uses several cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

from earmark.errors import InputError

LOOK_AHEAD_PER_WORKER = 4  # enough that one long clip does not idle the other workers

_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


def worker_count() -> int:
    """EARMARK_THREADS, else the cores that this process may use."""
    if setting := os.environ.get("EARMARK_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"EARMARK_THREADS must be a whole number above 0, not {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Abandoned(BaseException):
    """Nobody waits for this work any more. Like KeyboardInterrupt, it passes handlers of errors."""


@contextmanager
def stoppable(stop: threading.Event) -> Iterator[None]:
    """Once `stop` is set, this thread's work ends at its next `checkpoint`."""
    _thread.stop = stop
    try:
        checkpoint()
        yield
    finally:
        del _thread.stop


def checkpoint() -> None:
    if (stop := getattr(_thread, "stop", None)) and stop.is_set():
        raise Abandoned


@contextmanager
def worker_pool() -> Iterator[ThreadPoolExecutor]:
    """A thread per core. Work that has not started when the block ends is dropped."""
    with one_blas_thread():
        pool = ThreadPoolExecutor(worker_count(), "earmark", initializer=setattr, initargs=(_thread, "is_worker", True))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def ordered_map[Item, Outcome](function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """A lazy `map` on all cores that reads only a few items ahead. Inside a worker it is a plain `map`."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2 or getattr(_thread, "is_worker", False):
        yield from map(function, chain(first, rest))
        return
    look_ahead = LOOK_AHEAD_PER_WORKER * worker_count()
    pending: deque[Future[Outcome]] = deque()
    with worker_pool() as pool:
        for item in chain(first, rest):
            pending.append(pool.submit(function, item))
            if len(pending) >= look_ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Idle BLAS threads spin. The limit is process-wide, so the first holder sets it and the last one lifts it."""
    from threadpoolctl import threadpool_limits

    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(threadpool_limits(1))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()
