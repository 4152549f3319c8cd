"""Relay Wyoming events both ways as they come, and add the speaker to each transcript."""

import asyncio
import logging
import signal
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event

from earmark.assistant.household import Household
from earmark.assistant.utterance import MAX_BYTES, Utterance
from earmark.audio import Audio
from earmark.errors import EarmarkError, InputError
from earmark.plumbing.addresses import is_loopback
from earmark.results import Result

CONNECT_S = 5.0
IDENTIFY_S = 5.0  # as when another process holds the store

logger = logging.getLogger(__name__)


class UpstreamError(EarmarkError):
    code = "upstream_error"


class Proxy:
    """`timeout_s` is how long the upstream service may be silent when an answer is due, and a client when none is."""

    def __init__(self, household: Household, uri: str, upstream: str, *, timeout_s: float = 60) -> None:
        self.household, self.timeout_s = household, timeout_s
        self._address, self.upstream = _address_of(uri), _address_of(upstream)
        if self._address == self.upstream:
            raise InputError("the upstream must be the speech-to-text service, not this proxy")
        self.chores: set[asyncio.Future[Any]] = set()  # enrolments under way

    async def start(self) -> asyncio.Server:
        host, port = self._address
        try:
            server = await asyncio.start_server(self._serve, host, port)
        except OSError as error:
            raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
        if not is_loopback(host):
            logger.warning("Wyoming has no authentication: whoever reaches this port can have voices identified")
        logger.info("listening on %s port %d", host, server.sockets[0].getsockname()[1])
        return server

    async def run(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        server, stopped = await self.start(), asyncio.Event()
        with suppress(NotImplementedError):  # on Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
        await stopped.wait()
        server.close()
        await asyncio.gather(*self.chores)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Home Assistant skips events other than a transcript, so only closing the connection ends its wait."""
        try:
            await _Relay(self, reader, writer).run()
        except UpstreamError as error:
            logger.warning("%s", error)
            with suppress(OSError):
                await async_write_event(Error(text=str(error), code=error.code).event(), writer)
                writer.write_eof()
                async with asyncio.timeout(self.timeout_s):  # closing on unread audio would lose the error
                    while await reader.read(1 << 16):
                        pass
        except OSError, asyncio.CancelledError:
            pass
        finally:
            writer.close()


class _Relay:
    """One client's connection, and its own to the upstream service."""

    def __init__(self, proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._proxy, self._household, self._client_reader, self._client = proxy, proxy.household, reader, writer
        self._utterance = Utterance()
        self._identifications: list[asyncio.Future[tuple[Audio, Result]]] = []  # of commands that await transcripts
        self._is_speaking = self._awaits_info = self._has_answered = False

    async def run(self) -> None:
        reader, self._upstream = await self._of_upstream(asyncio.open_connection(*self._proxy.upstream), CONNECT_S)
        pumps: list[asyncio.Future[Any]] = [
            asyncio.ensure_future(each) for each in (self._from_client(), self._from_upstream(reader))
        ]
        try:
            async with asyncio.timeout(self._proxy.timeout_s) as self._deadline:
                done, _ = await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except TimeoutError:
            if self._identifications or self._awaits_info:
                raise UpstreamError(f"the speech-to-text service was silent for {self._proxy.timeout_s:g} s") from None
        finally:
            for pump in pumps + self._identifications:
                pump.cancel()
            self._upstream.close()
            await asyncio.gather(*pumps, *self._identifications, return_exceptions=True)

    async def _from_client(self) -> None:
        while event := await self._next(self._client_reader):
            match event.type:
                case "describe":
                    self._awaits_info = True
                case "audio-start":
                    self._utterance, self._is_speaking = Utterance(), True
                case "audio-chunk":
                    self._utterance.add(event)
                    self._is_speaking = True
                case "audio-stop" if self._is_speaking:
                    self._end_command()
            await self._of_upstream(async_write_event(event, self._upstream), self._proxy.timeout_s)

    async def _from_upstream(self, reader: asyncio.StreamReader) -> None:
        while event := await self._next(reader):
            self._has_answered = True
            match event.type:
                case "info":
                    self._awaits_info = False
                case "error":
                    raise UpstreamError(f"the speech-to-text service failed: {event.data.get('text')}")
                case "transcript-chunk" if self._household.drop_strangers:
                    continue  # the words must wait for the verdict
                case "transcript":
                    await self._send_transcript(event)
                    continue
            await async_write_event(event, self._client)
        if self._identifications or self._awaits_info or not self._has_answered or self._is_speaking:
            raise UpstreamError("the speech-to-text service closed the connection without an answer")

    def _end_command(self) -> None:
        def identify(utterance: Utterance) -> tuple[Audio, Result]:
            return (audio := utterance.audio()), self._household.identify(audio)

        self._identifications.append(asyncio.get_running_loop().run_in_executor(None, identify, self._utterance))
        self._utterance, self._is_speaking = Utterance(), False

    async def _send_transcript(self, event: Event) -> None:
        if not self._identifications:  # the service heard the end of the speech by itself
            self._end_command()
        identified = None
        try:
            identified = await asyncio.wait_for(self._identifications.pop(0), IDENTIFY_S)
            outcome = identified[1].to_dict()
        except Exception as error:
            cause, code = (str(error), error.code) if isinstance(error, EarmarkError) else (repr(error), "internal")
            logger.warning("a command was not identified: %s", cause)
            outcome = {"decision": "unknown", "speaker": None, "error": cause, "code": code}
        text, outcome = self._household.answer(str(event.data.get("text") or ""), outcome)
        context = event.data.get("context") if not outcome["dropped"] else None
        context = (context if isinstance(context, dict) else {}) | {"earmark": outcome}
        await async_write_event(Event(event.type, event.data | {"text": text, "context": context}), self._client)
        if identified:
            self._proxy.chores.add(
                chore := asyncio.get_running_loop().run_in_executor(None, partial(self._keep, *identified))
            )
            chore.add_done_callback(self._proxy.chores.discard)

    def _keep(self, audio: Audio, result: Result) -> None:
        try:
            self._household.keep(audio, result)
        except EarmarkError as error:
            logger.warning("a command was not kept: %s", error)

    async def _next(self, reader: asyncio.StreamReader) -> Event | None:
        """None once the other side has closed, or sends what is not Wyoming."""
        with suppress(OSError, EOFError, LookupError, TypeError, AttributeError):
            event = await async_read_event(_Bounded(reader))  # type: ignore[arg-type]
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._proxy.timeout_s)
            return event if event and isinstance(event.data, dict) else None
        return None

    async def _of_upstream[Outcome](self, step: Awaitable[Outcome], timeout_s: float) -> Outcome:
        try:
            async with asyncio.timeout(timeout_s):
                return await step
        except OSError as error:
            cause = error.strerror or str(error) or "it does not answer"
            raise UpstreamError(f"cannot reach the speech-to-text service: {cause}") from None


class _Bounded:
    """The package would wait for, and hold, a payload of any stated length."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, size_bytes: int) -> bytes:
        if size_bytes > MAX_BYTES:
            raise EOFError
        return await self._reader.readexactly(size_bytes)


def _address_of(uri: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    raise InputError(f"{uri!r} is not a Wyoming address, such as tcp://127.0.0.1:10300")
