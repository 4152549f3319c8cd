"""The download, against a hub on loopback."""

import dataclasses
import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import close_session, constants

from earmark.engines import registry
from earmark.errors import ModelError
from earmark.network import hub

CONTENT = bytes(range(256)) * 1000
MODEL = dataclasses.replace(hub.SPEAKER_NETWORK, size_bytes=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())
PINNED_PATH = f"/{MODEL.repository}/resolve/{MODEL.revision}/{MODEL.file}"


class Hub(BaseHTTPRequestHandler):
    """Redirects to the file, as the real hub does."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        if server.status is None:
            server.released.wait()
            return
        body = b"" if self.path.endswith(PINNED_PATH) else server.content
        self.send_response(302 if self.path.endswith(PINNED_PATH) else server.status)
        self.send_header("Location", server.location)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.sent_bytes])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.content, server.sent_bytes = [], 200, CONTENT, None
        server.released, server.location = threading.Event(), "/file"
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(hub, "SPEAKER_NETWORK", MODEL)
        monkeypatch.setattr(hub, "MODELS", (MODEL,))
        monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("EARMARK_MODEL", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


def test_the_pinned_file_is_fetched_once_and_no_token_is_sent(server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    assert hub.locate().read_bytes() == hub.locate().read_bytes() == CONTENT
    assert [path for path, _ in server.requests] == [PINNED_PATH, "/file"]
    assert not any("Authorization" in headers for _, headers in server.requests)


def test_a_mirror_gets_the_token_and_a_server_that_it_redirects_to_does_not(server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    server.location = f"http://localhost:{server.server_port}/file"
    hub.locate()
    assert [headers["Authorization"] for _, headers in server.requests] == ["Bearer hf_secret", None]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"content": CONTENT[::-1]}, "SHA-256"),
        ({"content": CONTENT + b"more"}, "SHA-256"),
        ({"sent_bytes": 1000}, "closed connection"),
        ({"status": 403}, "403 Forbidden"),
        ({"status": None}, "timed out"),
    ],
)
def test_a_failure_leaves_no_model_and_is_remembered(server, monkeypatch, fault, cause):
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**9)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    if cause == "timed out":
        monkeypatch.setattr(hub, "TIMEOUT_S", 0.2)
    vars(server).update(fault)
    with pytest.raises(hub.ModelUnavailableError, match=cause):
        hub.locate(retry=False)
    assert [path.suffix for path in MODEL.path.parent.iterdir()] == [".failed"]

    server.requests.clear()
    with pytest.raises(hub.ModelUnavailableError, match=cause):
        hub.locate(retry=False)
    assert not server.requests


def test_auto_falls_back_in_one_line_and_tries_again_a_day_later(server, caplog):
    server.status = 503
    assert registry.create("auto").name == "gmm"
    assert len(caplog.text.splitlines()) == 1
    server.status = 200
    os.utime(next(MODEL.path.parent.iterdir()), (0, 0))
    assert hub.locate(retry=False).read_bytes() == CONTENT


def test_the_models_command_lists_offline_and_fetches_despite_a_failure(server, cli):
    assert "fetched on first use" in cli("models").stdout
    assert not server.requests
    server.status = 403
    assert cli("models", "fetch").exit_code == 2
    assert "not fetched: the hub answered 403" in cli("models").stdout
    server.status = 200
    assert cli("models", "fetch").stdout == f"{MODEL.path}\n"
    assert '"status": "fetched"' in cli("models", "--json", "list").stdout


def test_offline_mode_takes_only_what_the_hubs_own_cache_holds(server, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(hub.ModelUnavailableError, match="HF_HUB_OFFLINE"):
        hub.locate()
    snapshot = tmp_path / "hub" / f"models--{MODEL.repository.replace('/', '--')}" / "snapshots" / MODEL.revision
    snapshot.mkdir(parents=True)
    (snapshot / MODEL.file).write_bytes(CONTENT)
    assert hub.locate().read_bytes() == CONTENT
    assert not server.requests


def test_a_named_model_is_never_replaced(server, monkeypatch, tmp_path):
    (tmp_path / "mine.onnx").touch()
    monkeypatch.setenv("EARMARK_MODEL", str(tmp_path / "gone.onnx"))
    assert hub.locate(tmp_path / "mine.onnx") == tmp_path / "mine.onnx"
    with pytest.raises(ModelError, match=r"gone\.onnx"):
        registry.create("auto")
    assert not server.requests


def test_the_proxy_of_the_environment_is_used_for_the_hub_and_for_the_file(server, monkeypatch):
    origin = f"http://127.0.0.1:{server.server_port}"
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTP_PROXY", origin)
    close_session()  # its client reads the environment when it is made
    try:
        assert hub.locate().read_bytes() == CONTENT
    finally:
        close_session()
    assert [path for path, _ in server.requests] == [origin + PINNED_PATH, f"{origin}/file"]


def test_a_redirect_to_another_server_is_followed(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as storage:
        vars(storage).update(requests=[], status=200, content=CONTENT, sent_bytes=None, location="")
        server.location = f"http://127.0.0.1:{storage.server_port}/blob?Signature=a%2Bb~&Expires=1"
        threading.Thread(target=storage.handle_request, daemon=True).start()
        assert hub.locate().read_bytes() == CONTENT
    assert [path for path, _ in storage.requests] == ["/blob?Signature=a%2Bb~&Expires=1"]
