import io
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from toy import demo_audio, hiss, wav

from earmark import Audio
from earmark.audio import write
from earmark.server import Limits

MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}


def outcome(response):
    return response.status_code, response.json()["code"]


def answer_without_a_body(client, length):
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        head = f"Host: localhost\r\nConnection: close\r\nContent-Length: {length}\r\nContent-Type: "
        connection.sendall(f"POST /v1/identify HTTP/1.1\r\n{head}{MULTIPART['Content-Type']}\r\n\r\n".encode())
        head, _, body = connection.makefile().read().partition("\n\n")
    return int(head.split()[1]), json.loads(body)["code"]


def test_a_large_upload_is_refused_from_its_header_or_as_it_grows(serve):
    client = serve(limits=Limits(upload_bytes=10_000), enrolled=())
    assert answer_without_a_body(client, 10_001) == (413, "over_limit")
    chunks = iter([b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n', bytes(20_000)])
    assert outcome(client.post("/v1/identify", content=chunks, headers=MULTIPART)) == (413, "over_limit")


def test_a_stalled_upload_gives_its_place_up(serve):
    client = serve(limits=Limits(idle_s=0.05, requests=1), enrolled=())
    assert answer_without_a_body(client, 100) == (408, "idle")
    assert client.get("/v1/speakers").status_code == 200


def test_the_decoded_length_is_limited_on_every_route(serve):
    client = serve(limits=Limits(clip_s=2, recording_s=3, files=2))
    long, form = {"audio": wav(hiss(0, 4))}, {"verify": {"speaker": "ada"}, "mix": {"snr_db": 0}}
    for route in ("identify", "verify", "timeline", "enhance", "mix", "quality", "waveform", "speakers/x"):
        assert outcome(client.post(f"/v1/{route}", files=long, data=form.get(route))) == (413, "over_limit"), route
    assert client.post("/v1/identify", files=long, data={"end_s": 2}).status_code == 200

    dense = io.BytesIO()
    write(dense, Audio(np.zeros((192_000, 2)), 192_000), suffix=".flac")
    for files, form in [
        ([wav(hiss(seed, 1.5)) for seed in range(2)], {}),
        ([wav(hiss(seed)) for seed in range(3)], {}),
        ([wav(hiss(0, 3))], {"ranges": "0-1.5,1-3"}),
        ([dense.getvalue()], {}),
    ]:
        response = client.post("/v1/speakers/x", files=[("audio", each) for each in files], data=form)
        assert outcome(response) == (413, "over_limit")


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def test_a_full_queue_is_refused_while_health_answers(serve, release, monkeypatch):
    monkeypatch.setenv("EARMARK_THREADS", "2")
    client, arrived = serve(limits=Limits(requests=2)), threading.Semaphore(0)
    features = client.voices.engine.features

    def held_up(clip):
        arrived.release()
        release.wait(60)
        return features(clip)

    def identify():
        return client.post("/v1/identify", files={"audio": wav(demo_audio("ada", 3))})

    monkeypatch.setattr(client.voices.engine, "features", held_up)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(identify) for _ in range(2)]
        assert all(arrived.acquire(timeout=60) for _ in waiting)
        refusal = identify()
        assert (*outcome(refusal), refusal.headers["Retry-After"]) == (429, "busy", "1")
        assert client.get("/health").status_code == 200
        assert "earmark_open_requests 2.0" in client.get("/metrics").text
        release.set()
    assert [each.result().json()["speaker"] for each in waiting] == ["ada", "ada"]
    assert identify().status_code == 200
