"""What the Wyoming proxy adds after the end of a command: python -m benchmarks.assistant DATA MODEL"""

import asyncio
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import async_read_event, async_write_event

from benchmarks.accuracy.corpora import Corpus
from benchmarks.discussions import speech_of
from earmark import Audio, Recognizer
from earmark.arrays import RATE_HZ
from earmark.assistant import Household, Proxy

FAMILY = 4
_CHUNK_BYTES = 2048
_SETTLE_S = 0.05


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX speaker network.")],
    seconds: Annotated[float, typer.Option(help="The length of a command.")] = 2,
    count: int = 40,
) -> None:
    speech = [np.concatenate(speech_of(each)) for each in Corpus(data, "librispeech", FAMILY, False).people]
    length = round(seconds * RATE_HZ)
    commands = [
        (np.roll(speech[number % FAMILY], number * RATE_HZ)[-length:] * 20_000 / np.abs(speech[number % FAMILY]).max())
        .astype("<i2")
        .tobytes()
        for number in range(count)
    ]
    with tempfile.TemporaryDirectory() as scratch, Recognizer(Path(scratch) / "voices.db", model=model) as voices:
        for number, samples in enumerate(speech):
            voices.enroll(str(number), Audio(samples[: 8 * RATE_HZ], RATE_HZ), force=True)
        direct_s, proxied_s = np.array(asyncio.run(_waits_s(Household(voices), commands))).T
    median_ms, late_ms = 1000 * np.percentile(proxied_s - direct_s, (50, 95))
    print(f"added after a command of {seconds:g} s: {median_ms:.0f} ms at the median, {late_ms:.0f} ms at the 95th")


async def _waits_s(household: Household, commands: list[bytes]) -> list[tuple[float, float]]:
    """Straight to a service that answers at once, and through the proxy. A real service would hide the wait."""

    async def transcribe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while event := await async_read_event(reader):
            if AudioStop.is_type(event.type):
                await async_write_event(Transcript("lights on").event(), writer)
        writer.close()

    direct = (await asyncio.start_server(transcribe, "127.0.0.1", 0)).sockets[0].getsockname()[1]
    proxy = Proxy(household, "tcp://127.0.0.1:0", f"tcp://127.0.0.1:{direct}")
    proxied = (await proxy.start()).sockets[0].getsockname()[1]
    waits_s = [(await _wait_s(direct, each), await _wait_s(proxied, each)) for each in commands]
    await asyncio.sleep(_SETTLE_S)  # the connections close
    return waits_s


async def _wait_s(port: int, command: bytes) -> float:
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(AudioStart(RATE_HZ, 2, 1).event())
        for start in range(0, len(command), _CHUNK_BYTES):
            await client.write_event(AudioChunk(RATE_HZ, 2, 1, command[start : start + _CHUNK_BYTES]).event())
        await asyncio.sleep(_SETTLE_S)  # spoken audio would long have arrived
        began_s = time.perf_counter()
        await client.write_event(AudioStop().event())
        await client.read_event()
        return time.perf_counter() - began_s


if __name__ == "__main__":
    typer.run(main)
