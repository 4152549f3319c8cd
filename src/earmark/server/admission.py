"""Refuse work past the limits before its body is read."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.errors import InputError, LimitError
from earmark.server.failures import Refused, response_to
from earmark.server.service import Service

API_PREFIX = "/v1"


class Admission:
    """Starlette's own body limit is not used, as it answers in plain text."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._held_bytes = 0  # of all bodies together

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(API_PREFIX):
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        size_bytes = int(headers.get("content-length", 0))
        has_body = size_bytes > 0 or "transfer-encoding" in headers
        try:
            self._check_size(size_bytes)
            self._service.requests.check()
            if has_body and scope["method"] not in ("POST", "PATCH"):
                raise Refused(InputError.code, f"a {scope['method']} request takes no body")
            with self._limited(receive, has_body=has_body) as limited:
                await self._app(scope, limited, send)
        except Refused as refusal:
            await response_to(refusal)(scope, receive, send)

    @contextmanager
    def _limited(self, receive: Receive, *, has_body: bool) -> Iterator[Receive]:
        """A request takes one of the places only once it has arrived, so that no slow upload can hold one."""
        limits, received, is_whole = self._service.limits, 0, False
        deadline_s = time.monotonic() + limits.idle_s

        async def receive_within_limits() -> Message:
            nonlocal received, is_whole, deadline_s
            if is_whole or not has_body:
                return await receive()
            try:
                async with asyncio.timeout(deadline_s - time.monotonic()):
                    message = await receive()
            except TimeoutError:
                raise Refused("idle", "the upload stalled, or is too slow") from None
            size_bytes, is_whole = len(message.get("body", b"")), not message.get("more_body")
            deadline_s = min(deadline_s + size_bytes / limits.least_bytes_per_s, time.monotonic() + limits.idle_s)
            received += size_bytes
            self._held_bytes += size_bytes
            self._check_size(received)
            if self._held_bytes > limits.requests * limits.upload_bytes:
                raise Refused("busy", "the service holds as many uploads as it can; try again shortly")
            if is_whole:
                place.enter_context(self._service.requests.one())
            return message

        with ExitStack() as place:
            if not has_body:
                place.enter_context(self._service.requests.one())
            try:
                yield receive_within_limits
            finally:
                self._held_bytes -= received

    def _check_size(self, size_bytes: int) -> None:
        limit = self._service.limits.upload_bytes
        if size_bytes > limit:
            raise Refused(LimitError.code, f"the upload is larger than the limit of {limit / (1 << 20):g} MiB")
