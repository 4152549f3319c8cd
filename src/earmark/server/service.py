"""What the routes share: the recognizer, the limits, the workers and the metrics."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated

from fastapi import Depends, FastAPI
from starlette.requests import HTTPConnection

from earmark.archive import Archive
from earmark.plumbing.parallel import stoppable, worker_pool
from earmark.recognizer import PathLike, Recognizer
from earmark.server.failures import Refused
from earmark.server.limits import Limits
from earmark.server.meetings import Meetings
from earmark.server.metrics import Metrics


class Slots:
    """Places that are refused, not waited for. Only the event loop's thread touches the count."""

    def __init__(self, noun: str, limit: int) -> None:
        self._noun, self._limit = noun, limit
        self.taken = 0

    def check(self) -> None:
        if self.taken >= self._limit:
            raise Refused("busy", f"the service is at its limit of {self._limit} {self._noun}; try again shortly")

    @contextmanager
    def one(self) -> Iterator[None]:
        self.check()
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Service:
    def __init__(self, voices: Recognizer, limits: Limits, index: PathLike | None) -> None:
        self.voices, self.archive, self.meetings = voices, Archive(voices, index), Meetings(limits)
        self.limits = limits
        self.requests = Slots("requests", limits.requests)
        self.streams = Slots("streams", limits.streams)
        self._stops: set[threading.Event] = set()  # of the work that is queued or running
        self.metrics = Metrics(requests=lambda: self.requests.taken, streams=lambda: self.streams.taken)

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with self.archive, worker_pool() as self._pool, worker_pool() as self._long_pool:
            try:
                yield {"service": self}
            finally:
                for stop in self._stops:
                    stop.set()

    async def run[Outcome](self, work: Callable[[], Outcome], *, long: bool = False) -> Outcome:
        """Work on audio, on a thread per core; the event loop stays free for /health. Cancelling stops the work.

        Long work has threads and a queue of its own, so that short work never waits for it.
        """
        self._stops.add(stop := threading.Event())
        try:
            pool = self._long_pool if long else self._pool
            return await asyncio.get_running_loop().run_in_executor(pool, stoppable(stop)(work))
        finally:
            self._stops.remove(stop)
            stop.set()


async def _service_of(connection: HTTPConnection) -> Service:
    return connection.state.service


Current = Annotated[Service, Depends(_service_of)]
