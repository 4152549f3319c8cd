"""The proxy between the package's own client and a stand-in service, with a real Mosquitto."""

import asyncio
import json
import os
import queue
import shutil
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from toy import ToyEngine, demo_audio
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Describe

from earmark import Recognizer
from earmark.assistant import Household, Proxy
from earmark.errors import InputError

PATIENCE_S = 30


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def pcm(name, number=3):
    return (demo_audio(name, number).samples * 20_000).astype("<i2").tobytes()


@pytest.fixture
def voices(tmp_path):
    with Recognizer(tmp_path / "voices.db", engine=ToyEngine()) as voices:
        voices.enroll("ada", demo_audio("ada", 1), demo_audio("ada", 2))
        yield voices


@asynccontextmanager
async def upstream(fault=None):
    """Gives its address, and a queue of the events that reach it."""
    heard = asyncio.Queue()

    async def serve(reader, writer):
        while event := await async_read_event(reader):
            heard.put_nowait(event)
            if event.type == "describe":
                await async_write_event(Event("info", {"asr": []}), writer)
            elif (event.type, fault) in (("audio-stop", "closes"), ("audio-chunk", "dies early")):
                break
            elif event.type == "audio-stop" and fault == "error":
                await async_write_event(Event("error", {"text": "no model"}), writer)
            elif event.type == "audio-stop" and not fault:
                await async_write_event(Event("transcript-chunk", {"text": "lights"}), writer)
                await async_write_event(Transcript(" lights {speaker} on", {"theirs": 1}).event(), writer)
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        yield f"tcp://127.0.0.1:{free_port() if fault == 'down' else server.sockets[0].getsockname()[1]}", heard
    finally:
        server.close()


async def command(port, audio, *, rate=16_000, heard=None):
    """Speaks as Home Assistant does, and gives the events up to the transcript or the end of the connection."""
    async with AsyncTcpClient("127.0.0.1", port) as client, asyncio.timeout(PATIENCE_S):
        for event in (Transcribe(language="en"), AudioStart(rate, 2, 1)):
            await client.write_event(event.event())
        for start in range(0, len(audio), 2048):
            await client.write_event(AudioChunk(rate, 2, 1, audio[start : start + 2048]).event())
        while heard and (await heard.get()).type != "audio-chunk":  # it arrives before the command has ended
            pass
        await client.write_event(AudioStop().event())
        events = []
        while (not events or events[-1].type != "transcript") and (event := await client.read_event()):
            events.append(event)
        return events


def spoken(household, *sounds, fault=None, **options):
    async def run():
        async with upstream(fault) as (address, heard):
            proxy = Proxy(household, "tcp://127.0.0.1:0", address, timeout_s=0.5 if fault == "silent" else 60)
            server, answers = await proxy.start(), []
            for audio in sounds:
                port = server.sockets[0].getsockname()[1]
                answers.append(await command(port, audio, heard=None if fault else heard, **options))
                await asyncio.sleep(0.05)
                await asyncio.gather(*proxy.chores)
            server.close()
            return answers

    return asyncio.run(run())


def test_the_transcript_is_the_services_with_the_result_in_its_context(voices):
    [(chunk, event)] = spoken(Household(voices), pcm("ada"))
    transcript = Transcript.from_event(event)
    assert (chunk.type, transcript.text, transcript.context["theirs"]) == (
        "transcript-chunk",
        " lights {speaker} on",
        1,
    )
    assert transcript.context["earmark"]["speaker"] == "ada"


def test_everyone_is_tagged_and_words_stay_words(voices):
    answers = spoken(Household(voices, text="[{speaker}] {text}"), pcm("ada"), pcm("ben"))
    assert [each[-1].data["text"] for each in answers] == ["[ada] lights {speaker} on", "[unknown] lights {speaker} on"]
    with pytest.raises(InputError, match="needs"):
        Household(voices, text="{name}: {text}")


def test_no_word_of_a_stranger_or_of_silence_gets_through(voices):
    own, *others = spoken(Household(voices, drop_strangers=True), pcm("ada"), pcm("ben"), bytes(32_000), b"\0")
    assert "lights" in own[0].data["text"] and "lights" not in repr(others)
    assert all(event.data["context"]["earmark"]["dropped"] for (event,) in others)


@pytest.mark.parametrize(("drop", "text"), [(False, " lights {speaker} on"), (True, "")])
def test_a_failed_identification_holds_up_no_transcript(voices, drop, text):
    [events] = spoken(Household(voices, drop_strangers=drop), pcm("ada"), rate=7)
    assert (events[-1].data["text"], events[-1].data["context"]["earmark"]["speaker"]) == (text, None)


@pytest.mark.parametrize("fault", ["down", "dies early", "closes", "silent", "error"])
def test_a_failed_service_gives_an_error_and_ends_the_connection(voices, fault):
    [[event]] = spoken(Household(voices), pcm("ada"), fault=fault)
    assert (event.type, event.data["code"]) == ("error", "upstream_error")


def test_the_next_commands_are_enrolled_but_not_silence_or_someone_elses(voices):
    sounds = pcm("ben", 1), bytes(32_000), pcm("ada"), pcm("ben", 2), pcm("ben", 3), pcm("ben", 4)
    answers = spoken(Household(voices, enroll="ben", commands=2), *sounds)
    assert answers[-1][-1].data["context"]["earmark"]["speaker"] == "ben"
    assert [(each.name, each.recordings) for each in voices.speakers()] == [("ada", 2), ("ben", 2)]


@pytest.fixture
def broker():
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Mosquitto")
    port = free_port()
    with subprocess.Popen([program, "-p", str(port)], stderr=subprocess.DEVNULL) as process:  # on loopback alone
        yield port
        process.terminate()


def test_the_command_announces_a_sensor_and_publishes_names_but_no_words(broker, tmp_path):
    with Recognizer(tmp_path / "gmm.db", engine="gmm") as voices:
        voices.enroll("ada", *(demo_audio("ada", number) for number in (1, 2, 4)))
    messages, port = queue.Queue(), free_port()
    listener = Client(CallbackAPIVersion.VERSION2)
    listener.on_connect = lambda client, *_: client.subscribe("#")
    listener.on_message = lambda client, _, message: messages.put((message.topic, message.payload))
    listener.connect_async("127.0.0.1", broker)
    listener.loop_start()

    def received(ending):
        while not (message := messages.get(timeout=PATIENCE_S))[0].endswith(ending):
            pass
        return message[1]

    async def run():
        async with upstream() as (address, _):
            words = ["--uri", f"tcp://127.0.0.1:{port}", "--upstream", address, "--mqtt", f"mqtt://127.0.0.1:{broker}"]
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "earmark", "wyoming", *words, "--db", voices.store.path, "--engine", "gmm"),
                stderr=subprocess.PIPE,
            )
            try:
                while b"listening" not in (line := await process.stderr.readline()):
                    assert line
                sensor = json.loads(received("/speaker/config"))
                async with AsyncTcpClient("127.0.0.1", port) as client:
                    await client.write_event(Describe().event())
                    assert (await client.read_event()).type == "info"
                await command(port, pcm("ada"))
                state = received(sensor["state_topic"])
            finally:
                process.terminate()
            assert (await process.wait(), received(sensor["availability_topic"])) == (0, b"offline")
            assert json.loads(state)["speaker"] == "ada" and b"lights" not in state

    asyncio.run(run())
    listener.disconnect()
