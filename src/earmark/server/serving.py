"""Run the application on uvicorn."""

import logging
import socket

import uvicorn

from earmark.errors import CalibrationError, InputError
from earmark.plumbing.addresses import is_loopback
from earmark.recognizer import PathLike, Recognizer
from earmark.server.app import create_app
from earmark.server.connections import impatient_protocol
from earmark.server.limits import Limits

SHUTDOWN_GRACE_S = 7  # then work is stopped, and the process ends within the ten seconds that Docker allows

logger = logging.getLogger(__name__)


class Server(uvicorn.Server):
    """Listens from the moment it is made, so `url` holds the real port even if 0 was asked for."""

    def __init__(
        self,
        voices: Recognizer,
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        token: str | None = None,
        recognition_token: str | None = None,
        limits: Limits | None = None,
        index: PathLike | None = None,
    ) -> None:
        if token is None and not is_loopback(host):
            raise InputError(
                f"other machines could reach {host!r}: set an API token in EARMARK_TOKEN, or use 127.0.0.1"
            )
        limits = limits or Limits()
        app = create_app(voices, token=token, recognition_token=recognition_token, limits=limits, index=index)
        try:
            voices.gallery()  # any rebuild happens now, on all cores, and not in the first request
        except CalibrationError as error:
            logger.warning("%s", error)
        self._socket = _listening_socket(host, port)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        # No access log: paths hold speakers' names.
        config = uvicorn.Config(
            app,
            lifespan="on",
            http=impatient_protocol(limits.idle_s),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws_max_size=limits.message_bytes,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=SHUTDOWN_GRACE_S,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        """Until Ctrl-C, SIGTERM or `should_exit`. Requests under way may finish."""
        with self._socket:
            self.run([self._socket])


def _listening_socket(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # asyncio leaves Nagle's algorithm on for sockets that it did not make, which delays each response by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
