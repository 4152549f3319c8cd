"""Parameters are honoured or refused, and neither long nor absent nor slow clients hold the others up."""

import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from toy import demo_audio, hiss, wav

from earmark.plumbing.parallel import Abandoned, checkpoint
from earmark.server import Limits

HEAD = b"POST /v1/identify HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
PART = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'


def connect(client):
    return socket.create_connection(("127.0.0.1", client.base_url.port), 60)


@pytest.mark.parametrize(
    ("query", "form", "cause"),
    [
        ("?false_accept=0.0001", {}, "'false_accept' is in the URL"),
        ("", {"false-accept": "0.0001"}, "no field 'false-accept'; this route takes speaker, audio, false_accept"),
        ("", {"false_accept": ["0.0001", "0.5"]}, "given 2 times"),
        ("", {"false_accept": ""}, "is empty"),
    ],
)
def test_a_parameter_that_would_be_ignored_is_refused(client, query, form, cause):
    files = {"audio": wav(demo_audio("ada", 3))}
    response = client.post(f"/v1/verify{query}", files=files, data={"speaker": "ada"} | form)
    assert (response.status_code, cause in response.json()["error"]) == (422, True)


def test_an_erasure_with_a_parameter_erases_nothing(client):
    assert client.delete("/v1/speakers/ada?recording=1").status_code == 422
    assert client.request("DELETE", "/v1/speakers/ada", json={"recording": 1}).status_code == 422
    assert len(client.voices.speakers()) == 2


@pytest.fixture
def endless(serve, monkeypatch):
    """A service with one thread, whose timelines never end. The events tell that one began, and was stopped."""
    monkeypatch.setenv("EARMARK_THREADS", "1")
    client, began, stopped = serve(), threading.Event(), threading.Event()

    def timeline(*arguments, **options):
        began.set()
        with pytest.raises(Abandoned):
            for _ in range(6000):
                checkpoint()
                time.sleep(0.01)
        stopped.set()
        return []

    monkeypatch.setattr(client.voices, "diarize", timeline)
    return client, began, stopped


def test_a_long_request_blocks_no_short_one_and_stops_when_its_client_goes(endless):
    client, began, stopped = endless
    body = PART + wav(hiss(0, 100)) + b"\r\n--x--\r\n"
    with connect(client) as connection:
        connection.sendall(HEAD.replace(b"identify", b"timeline") + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        assert began.wait(60)
        assert client.post("/v1/identify", files={"audio": wav(demo_audio("ada", 3))}).json()["speaker"] == "ada"
        assert not stopped.is_set()
    assert stopped.wait(60)


def test_stopping_the_service_stops_its_work(monkeypatch, request):
    monkeypatch.setattr("earmark.server.serving.SHUTDOWN_GRACE_S", 0.1)
    client, began, stopped = request.getfixturevalue("endless")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.post, "/v1/timeline", files={"audio": wav(hiss(0))})
        assert began.wait(60)
        client.server.should_exit = True
        assert stopped.wait(60)
        assert isinstance(waiting.exception(), httpx.HTTPError) or waiting.result().is_server_error


def test_trickling_uploads_hold_no_place(serve):
    client = serve(limits=Limits(requests=2))
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(connect(client)).sendall(
                HEAD + b"Content-Length: 999999\r\n\r\n" + PART + bytes(500_000)
            )
        for _ in range(3):
            assert client.post("/v1/identify", files={"audio": wav(demo_audio("ada", 3))}).status_code == 200


@pytest.mark.parametrize(
    "opening",
    [
        b"",
        HEAD + b"Slow: ",
        b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n" + HEAD + b"Slow: ",
        HEAD + b"Content-Length: 99999\r\n\r\n" + PART,
    ],
)
def test_a_connection_that_sends_nothing_or_next_to_nothing_is_closed(serve, opening):
    with connect(serve(limits=Limits(idle_s=0.3), enrolled=())) as connection:
        connection.sendall(opening)
        try:
            for _ in range(600):
                if select.select([connection], [], [], 0.05)[0] and not connection.recv(9999):
                    return
                connection.sendall(opening[:1])
        except ConnectionError:
            return
    pytest.fail("the connection is still open")
