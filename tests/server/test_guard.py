"""Foreign names appear only in headers: every connection here goes to a server of the test's own."""

import logging
import socket

import pytest
from opentelemetry import trace
from toy import ToyEngine, demo_audio, demo_clip, wav
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from earmark import Recognizer
from earmark.errors import InputError
from earmark.server import Server, serving

TOKEN = "correct-horse/battery+staple="
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def handshake(client, *, host=None, **options):
    """The HTTP status with which the WebSocket answers."""
    port = client.base_url.port
    with socket.create_connection(("127.0.0.1", port)) as connection:
        try:
            with connect(f"ws://{host or '127.0.0.1'}:{port}/v1/listen", sock=connection, proxy=None, **options):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "voices.invalid"])
def test_any_address_but_loopback_needs_a_token(tmp_path, monkeypatch, host):
    monkeypatch.setattr(serving, "_listening_socket", lambda *address: pytest.fail("it would have listened"))
    with pytest.raises(InputError, match="EARMARK_TOKEN"):
        Server(Recognizer(tmp_path / "voices.db", engine=ToyEngine()), host=host)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("token", ["", "short", "sixteen or more but spaced"])
def test_a_weak_token_is_refused(serve, token):
    with pytest.raises(InputError, match="16 or more"):
        serve(token=token, enrolled=())


def test_a_port_in_use_is_named(client):
    with pytest.raises(InputError, match="cannot listen"):
        Server(client.voices, port=client.base_url.port)


def test_foreign_pages_can_neither_read_nor_change_the_store(client):
    port = client.base_url.port
    for headers, code in [
        ({"Host": f"evil.invalid:{port}", "Origin": f"http://evil.invalid:{port}"}, "foreign_host"),
        ({"Host": "localhost.evil.invalid"}, "foreign_host"),
        ({"Host": "127.0.0.1.evil.invalid"}, "foreign_host"),
        ({"Origin": "http://evil.invalid"}, "foreign_origin"),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
        ({"Sec-Fetch-Site": "cross-site"}, "foreign_origin"),
        ({"Sec-Fetch-Site": "same-site"}, "foreign_origin"),
    ]:
        for method, path in [("GET", "/v1/recordings/1"), ("DELETE", "/v1/speakers/ada"), ("OPTIONS", "/v1/identify")]:
            response = client.request(method, path, headers=headers)
            assert (response.status_code, response.json()["code"]) == (403, code)
            assert "access-control-allow-origin" not in response.headers
    assert len(client.voices.speakers()) == 2
    for host in (f"localhost:{port}", f"[::1]:{port}", "127.0.0.1"):
        assert client.get("/v1/speakers", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_the_websocket_checks_host_and_origin(client):
    assert handshake(client, origin=client.url) == 101
    assert handshake(client, origin="http://evil.invalid") == 403
    assert handshake(client, host="evil.invalid") == 403


def test_a_token_guards_all_but_the_page_and_health_and_is_never_logged(serve, caplog):
    caplog.set_level(logging.INFO, "uvicorn")
    client = serve(token=TOKEN)
    for path in ("/", "/page/main.js", "/health", "/docs", "/openapi.json"):
        assert client.get(path).status_code == 200
    for path in ("/v1/speakers", "/v1/recordings/1", "/metrics"):
        for wrong in ({}, {"Authorization": f"Bearer {TOKEN}x"}, {"Authorization": "Bearer é".encode()}):
            assert client.get(path, headers=wrong).status_code == 401
        assert client.get(path, headers=BEARER | {"Host": "voices.invalid"}).status_code == 200
    assert client.get("/page/%2e%2e/app.py").status_code == 404
    assert client.get("/page/%2e%2e/v1/speakers").status_code == 404
    assert handshake(client) == handshake(client, subprotocols=["earmark", "token.00"]) == 403
    assert handshake(client, additional_headers=BEARER) == 101
    assert handshake(client, subprotocols=["earmark", f"token.{TOKEN.encode().hex()}"]) == 101
    assert caplog.text
    assert TOKEN not in caplog.text
    assert TOKEN.encode().hex() not in caplog.text


def test_no_upload_makes_the_server_open_a_file_or_a_url(client, tmp_path):
    secret = tmp_path / "secret.wav"
    secret.write_bytes(wav(demo_audio("ada", 3)))
    with socket.create_server(("127.0.0.1", 0)) as bait:
        for target in (secret, f"http://127.0.0.1:{bait.getsockname()[1]}/a.wav"):
            for name, content in [
                ("list.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:5,\n{target}\n#EXT-X-ENDLIST\n"),
                ("list.ffconcat", f"ffconcat version 1.0\nfile '{target}'\n"),
                (str(target), ""),
            ]:
                response = client.post("/v1/identify", files={"audio": (name, content.encode())})
                assert response.json()["code"] == "bad_audio"
            assert client.post("/v1/identify", data={"audio": str(target)}).json()["code"] == "bad_audio"
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()


def test_nothing_reaches_opentelemetry(serve, monkeypatch):
    started = []

    class Tracer(trace.NoOpTracer):
        def start_span(self, name, *arguments, **options):
            started.append(name)
            return trace.INVALID_SPAN

    class Provider(trace.TracerProvider):
        def get_tracer(self, *arguments, **options):
            return Tracer()

    monkeypatch.setattr(trace, "_TRACER_PROVIDER", Provider())
    assert serve().post("/v1/identify", files={"audio": demo_clip("ada", 3).read_bytes()}).is_success
    assert not started
