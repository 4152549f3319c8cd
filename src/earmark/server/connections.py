"""Close connections that bring no request. uvicorn itself waits for ever for a first one, and for slow headers."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol


def impatient_protocol(idle_s: float) -> type[asyncio.Protocol]:
    class Impatient(H11Protocol):
        _deadline: asyncio.TimerHandle

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._deadline = self.loop.call_later(idle_s, self._close_if_waiting)

        def on_response_complete(self) -> None:
            self._deadline.cancel()
            self._deadline = self.loop.call_later(idle_s, self._close_if_waiting)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._deadline.cancel()
            super().connection_lost(exc)

        def _close_if_waiting(self) -> None:
            is_websocket = self.transport.get_protocol() is not self
            if not is_websocket and (self.cycle is None or self.cycle.response_complete):
                self.transport.close()

    return Impatient
