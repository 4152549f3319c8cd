import json

import numpy as np
import pytest
from toy import conversation
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from earmark.server import Limits


def listen(client, rate=16_000):
    return connect(f"{client.url.replace('http', 'ws')}/v1/listen?rate={rate}", proxy=None)


def refusal(socket):
    code = json.loads(socket.recv(60))["code"]
    with pytest.raises(ConnectionClosedError) as closed:
        socket.recv(60)
    return code, closed.value.rcvd.code


def test_updates_are_the_librarys_however_the_bytes_are_cut(client):
    pcm = (conversation(("ada", 3), ("ben", 3)).samples * 30_000).astype("<i2")
    stream = client.voices.stream(16_000)
    expected = [each.to_dict() for each in stream.feed(pcm) + stream.finish()]
    expected.append(stream.overall().to_dict() | {"final": True})
    with listen(client) as socket:
        for part in np.split(pcm.view(np.uint8), [1, 1, 4001, 100_000, 100_003]):
            socket.send(part.tobytes())
        socket.send("end")
        assert [json.loads(message) for message in socket] == expected
    assert {"ada", "ben"} <= {each["speaker"] for each in expected}


@pytest.mark.parametrize(("rate", "code"), [("fast", "bad_input"), (-1, "bad_input"), (0, "bad_audio")])
def test_a_bad_rate_is_named(client, rate, code):
    with listen(client, rate) as socket:
        assert refusal(socket) == (code, 1008)


def test_streams_are_limited_and_a_finished_one_frees_its_place(serve):
    client = serve(limits=Limits(streams=1))
    with listen(client) as first:
        with listen(client) as second:
            assert refusal(second) == ("busy", 1013)
        first.send("hello")
        assert refusal(first) == ("bad_input", 1008)
    assert "earmark_open_streams 0.0" in client.get("/metrics").text


def test_a_silent_client_is_dropped(serve):
    with listen(serve(limits=Limits(idle_s=0.05))) as socket:
        assert refusal(socket) == ("idle", 1008)


def test_a_large_message_is_refused(serve):
    with listen(serve(limits=Limits(message_bytes=1000))) as socket, pytest.raises(ConnectionClosedError, match="1009"):
        socket.send(bytes(1002))
        socket.recv(60)
