"""One request's work on audio: in the queue that suits its length, and only for as long as its client waits."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from earmark.audio import describe
from earmark.errors import AudioError
from earmark.server.failures import Refused
from earmark.server.service import Current, Service

LONG_S = 90
_SURELY_SHORT_BYTES = 100_000


@dataclass(frozen=True)
class Work:
    request: Request
    service: Service

    async def run[Outcome](self, work: Callable[[], Outcome], *, long: bool = False) -> Outcome:
        """Unless it is known to be `long`, the uploads tell."""
        uploads = [each for _, each in (await self.request.form()).multi_items() if isinstance(each, UploadFile)]
        running = asyncio.ensure_future(self.service.run(work, long=True) if long else self._queued(work, uploads))
        leaving = asyncio.ensure_future(self._disconnection())
        try:
            await asyncio.wait((running, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not running.done():
                raise Refused("abandoned", "the client closed the connection")
            return running.result()
        except asyncio.CancelledError:
            raise Refused("stopping", "the service is stopping") from None
        finally:
            running.cancel()
            leaving.cancel()

    async def _disconnection(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass

    async def _queued[Outcome](self, work: Callable[[], Outcome], uploads: Sequence[UploadFile]) -> Outcome:
        is_small = sum(each.size or 0 for each in uploads) <= _SURELY_SHORT_BYTES
        return await self.service.run(
            work, long=not is_small and await self.service.run(lambda: sum(map(_length_s, uploads)) > LONG_S)
        )


def _length_s(upload: UploadFile) -> float:
    """Where a header states no length, as a browser's recordings do not, the size stands in: at speech's bit rate."""
    try:
        return describe(upload.file).duration_s or (upload.size or 0) / 4000
    except AudioError:  # a transcript, or else the work itself says what is wrong
        return 0


async def _work_of(request: Request, service: Current) -> Work:
    return Work(request, service)


CurrentWork = Annotated[Work, Depends(_work_of)]
