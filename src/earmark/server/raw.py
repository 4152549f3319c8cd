"""Take a body that is just the audio, by passing it on as the form that it stands for."""

import re
import secrets
from urllib.parse import parse_qsl

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ROUTES = re.compile(
    r"/v1/(identify|verify|embed|timelines?|cut|search|enhance|mix|quality|spectrogram|waveform|speakers/.+)", re.DOTALL
)


class RawAudio:
    """The URL's parameters become the form's fields. curl calls any body URL-encoded, and such a form holds no file."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] == "http"
            and scope["method"] == "POST"
            and _is_raw(scope["path"], headers := MutableHeaders(scope=scope))
        ):
            boundary = secrets.token_hex(16)
            fields = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
            opening = "".join(f"{_part(boundary, name)}\r\n\r\n{value}\r\n" for name, value in fields)
            opening += f'{_part(boundary, "audio")}; filename="the upload"\r\n\r\n'
            headers["content-type"], scope["query_string"] = f"multipart/form-data; boundary={boundary}", b""
            receive = _wrapped(receive, opening.encode(), f"\r\n--{boundary}--\r\n".encode())
        await self._app(scope, receive, send)


def _is_raw(path: str, headers: MutableHeaders) -> bool:
    kind = headers.get("content-type", "").lower()
    has_body = headers.get("content-length", "0") != "0" or "transfer-encoding" in headers
    is_form = kind.startswith("multipart/") or (path.endswith("/v1/search") and "urlencoded" in kind)
    return has_body and not is_form and bool(_ROUTES.fullmatch(path))


def _part(boundary: str, name: str) -> str:
    name = re.sub(r"[^0-9A-Za-z_-]", "?", name)
    return f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"'


def _wrapped(receive: Receive, opening: bytes, closing: bytes) -> Receive:
    async def receive_as_form() -> Message:
        nonlocal opening
        message = await receive()
        if message["type"] == "http.request":
            message["body"], opening = (
                opening + message.get("body", b"") + closing * (not message.get("more_body")),
                b"",
            )
        return message

    return receive_as_form
