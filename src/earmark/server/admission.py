"""Refuse work past the limits before its body is read."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.errors import LimitError
from earmark.server.failures import Refused, response_to
from earmark.server.service import Service

API_PREFIX = "/v1"


class Admission:
    """Starlette's own body limit is not used, as it answers in plain text."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(API_PREFIX):
            await self._app(scope, receive, send)
            return
        try:
            self._check_size(int(Headers(scope=scope).get("content-length", 0)))
            with self._service.requests.one():
                await self._app(scope, self._limited(receive), send)
        except Refused as refusal:
            await response_to(refusal)(scope, receive, send)

    def _limited(self, receive: Receive) -> Receive:
        received, idle_s = 0, self._service.limits.idle_s

        async def receive_within_limits() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(idle_s):
                    message = await receive()
            except TimeoutError:
                raise Refused("idle", f"the upload stalled for {idle_s:g} s") from None
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        return receive_within_limits

    def _check_size(self, size_bytes: int) -> None:
        limit = self._service.limits.upload_bytes
        if size_bytes > limit:
            raise Refused(LimitError.code, f"the upload is larger than the limit of {limit / (1 << 20):g} MiB")
