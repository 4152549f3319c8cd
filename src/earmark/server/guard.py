"""Who may use the service: this machine's own pages and programs, or whoever holds the token."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from earmark.errors import InputError
from earmark.plumbing.addresses import is_loopback
from earmark.server.failures import Refused, response_to

MIN_TOKEN_LENGTH = 16
TOKEN_PROTOCOL = "token."  # a browser cannot set a WebSocket's headers, so it offers the token, in hex, as a protocol

# These hold nothing of the store, and a browser must load them before it can be given the token.
_PUBLIC = re.compile(r"/(|health|docs|openapi\.json|(page|docs-assets)/.*)")
# What the second token may do. Anything that is added to the service is closed to it until it is listed here.
_RECOGNITION = re.compile(r"/v1/(identify|verify|compare|embed|timeline|listen|quality)")
_LIMITED = "earmark.limited"  # a key of the scope
_POLICY = "default-src 'self'; img-src 'self' data:; media-src blob:; base-uri 'none'; frame-ancestors 'none'"
_DOCS_POLICY = f"{_POLICY}; style-src 'self' 'unsafe-inline'"


def check_tokens(token: str | None, recognition_token: str | None) -> None:
    if any(
        each is not None and not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},}}", each)
        for each in (token, recognition_token)
    ):
        raise InputError(f"an API token needs {MIN_TOKEN_LENGTH} or more ASCII characters, and no spaces")
    if recognition_token is not None and token in (None, recognition_token):
        raise InputError("a token that may only recognise needs another, in EARMARK_TOKEN, for all the rest")


def is_limited(scope: Scope) -> bool:
    """Whether the caller may only recognise, and so must not learn who else is enrolled."""
    return _LIMITED in scope


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, recognition_token: str | None) -> None:
        self._app = app
        self._token, self._recognition_token = token, recognition_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_protective_headers(scope["path"]))
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        if refusal is None:
            await self._app(scope, receive, send_protected)
        elif scope["type"] == "http":
            await response_to(refusal)(scope, receive, send_protected)
        else:
            await WebSocketClose(1008, refusal.code)(scope, receive, send)  # fails the handshake with 403

    def _refusal(self, scope: Scope) -> Refused | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # A foreign site can point its own name at this machine, but it cannot know the token.
        if self._token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return Refused("foreign_host", "without an API token, the service answers only to localhost")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return Refused("foreign_origin", "pages of other sites may not use the service")
        if _PUBLIC.fullmatch(scope["path"]):
            return None
        # An <audio> or <img> element sends no Origin.
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return Refused("foreign_origin", "pages of other sites may not use the service")
        protocols = scope.get("subprotocols", ())
        if self._token is None or _holds(self._token, headers, protocols):
            return None
        if not (self._recognition_token and _holds(self._recognition_token, headers, protocols)):
            return Refused("unauthorized", "send the API token as `Authorization: Bearer TOKEN`")
        scope[_LIMITED] = True
        return None if _RECOGNITION.fullmatch(scope["path"]) else Refused("forbidden", "this token may only recognise")


def _holds(token: str, headers: Headers, protocols: list[str]) -> bool:
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    offers = [(each, TOKEN_PROTOCOL + token.encode().hex()) for each in protocols]
    if scheme.lower() == "bearer":
        offers.append((offered.strip(), token))
    return any(secrets.compare_digest(offer.encode(), expected.encode()) for offer, expected in offers)


def _protective_headers(path: str) -> dict[str, str]:
    return {
        "Cache-Control": "no-cache" if _PUBLIC.fullmatch(path) else "no-store",
        "Content-Security-Policy": _DOCS_POLICY if path == "/docs" else _POLICY,
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
