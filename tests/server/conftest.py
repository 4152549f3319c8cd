import threading
from contextlib import ExitStack

import httpx
import pytest
from toy import ToyEngine, demo_audio

from earmark import Recognizer
from earmark.server import Server


@pytest.fixture
def serve(tmp_path):
    """Starts a real server on loopback; gives a client with `.url` and `.voices`. Ada and ben are enrolled."""
    with ExitStack() as stack:

        def start(*, engine=None, enrolled=("ada", "ben"), **options):
            voices = stack.enter_context(Recognizer(tmp_path / "voices.db", engine=engine or ToyEngine()))
            for name in enrolled:
                voices.enroll(name, demo_audio(name, 1), demo_audio(name, 2))
            server = Server(voices, port=0, **options)
            thread = threading.Thread(target=server.run_until_stopped)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = stack.enter_context(httpx.Client(base_url=server.url, timeout=60, trust_env=False, verify=False))
            client.url, client.voices, client.server = server.url, voices, server
            return client

        yield start


@pytest.fixture
def client(serve):
    return serve()
