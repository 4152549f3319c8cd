"""Refuse work past the limits before its body is read."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.errors import LimitError
from earmark.server.failures import Refused, response_to
from earmark.server.service import Service

API_PREFIX = "/v1"
_UNDER_WAY_BYTES = 256 << 10


class Admission:
    """Starlette's own body limit is not used, as it answers in plain text."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(API_PREFIX):
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        size_bytes = int(headers.get("content-length", 0))
        has_body = scope["method"] in ("POST", "PATCH") and (size_bytes or "transfer-encoding" in headers)
        try:
            self._check_size(size_bytes)
            self._service.requests.check()
            with ExitStack() as place:
                take_place = cache(lambda: place.enter_context(self._service.requests.one()))
                if not has_body:
                    take_place()
                await self._app(scope, self._limited(receive, take_place), send)
        except Refused as refusal:
            await response_to(refusal)(scope, receive, send)

    def _limited(self, receive: Receive, take_place: Callable[[], None]) -> Receive:
        """An upload takes one of the places only once it is under way, so that a trickle cannot hold one."""
        limits, began_s = self._service.limits, time.monotonic()
        received, is_whole = 0, False

        async def receive_within_limits() -> Message:
            nonlocal received, is_whole
            if is_whole:
                return await receive()
            in_hand_s = received / limits.least_bytes_per_s - (time.monotonic() - began_s)
            try:
                async with asyncio.timeout(limits.idle_s + min(in_hand_s, 0)):
                    message = await receive()
            except TimeoutError:
                raise Refused("idle", "the upload stalled, or is too slow") from None
            received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
            self._check_size(received)
            if is_whole or received > _UNDER_WAY_BYTES:
                take_place()
            return message

        return receive_within_limits

    def _check_size(self, size_bytes: int) -> None:
        limit = self._service.limits.upload_bytes
        if size_bytes > limit:
            raise Refused(LimitError.code, f"the upload is larger than the limit of {limit / (1 << 20):g} MiB")
