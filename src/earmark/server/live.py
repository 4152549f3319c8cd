"""The WebSocket that names speakers in live audio."""

import asyncio
from contextlib import suppress
from functools import partial

import numpy as np
from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from earmark.arrays import RATE_HZ
from earmark.errors import EarmarkError, InputError
from earmark.server.discretion import discreet, suggesting_names
from earmark.server.failures import Refused, body_of
from earmark.server.service import Current, Service

PROTOCOL = "earmark"
END = "end"

router = APIRouter()


@router.websocket("/listen")
async def listen(service: Current, socket: WebSocket, rate: str = str(RATE_HZ)) -> None:
    """Takes 16-bit little-endian mono PCM in binary messages, then the text "end". Sends JSON updates."""
    await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
    with suppress(WebSocketDisconnect):
        try:
            with service.streams.one(), suggesting_names(socket.scope):
                await _relay(service, socket, rate)
        except (EarmarkError, Refused) as error:
            await socket.send_json(body_of(error))
            await socket.close(
                status.WS_1013_TRY_AGAIN_LATER if error.code == "busy" else status.WS_1008_POLICY_VIOLATION
            )
        else:
            await socket.close()


async def _relay(service: Service, socket: WebSocket, rate: str) -> None:
    if [name for name, _ in socket.query_params.multi_items() if name != "among"] not in ([], ["rate"]):
        raise InputError("the only parameters of a stream are rate and among")
    if not (rate.isdecimal() and len(rate) < 10):
        raise InputError("rate must be a whole number of hertz")
    among = socket.query_params.getlist("among") or None
    stream = await service.run(partial(service.voices.stream, int(rate), among=among))
    odd_byte = b""
    while (chunk := await _next_chunk(socket, service.limits.idle_s)) is not None:
        data = odd_byte + chunk
        odd_byte = data[len(data) // 2 * 2 :]
        for update in await service.run(partial(stream.feed, np.frombuffer(data, "<i2", len(data) // 2))):
            await socket.send_json(discreet(socket.scope, update.to_dict()))
    for update in await service.run(stream.finish):
        await socket.send_json(discreet(socket.scope, update.to_dict()))
    await socket.send_json(discreet(socket.scope, (await service.run(stream.overall)).to_dict()) | {"final": True})


async def _next_chunk(socket: WebSocket, idle_s: float) -> bytes | None:
    try:
        async with asyncio.timeout(idle_s):
            message = await socket.receive()
    except TimeoutError:
        raise Refused("idle", f"no audio arrived for {idle_s:g} s") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    if message.get("text") not in (None, END):
        raise InputError(f"send audio in binary messages; the only text message is {END!r}")
    return message.get("bytes")
