"""The Host and Origin checks in front of every route, the WebSocket and MCP."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server.api.http import json_response
from arena_server.errors import ArenaError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_RAW_HEADERS = Headers(_HEADERS).raw


@dataclass(frozen=True)
class Addresses:
    """The names by which this server may be reached."""

    bound_host: str
    public_url: str | None = None

    def origin_for(self, host_header: str) -> str | None:
        """None for any other name: it could be a stranger's, pointed at this machine by DNS rebinding."""
        host = host_header.lower()
        if self.public_url and host == urlsplit(self.public_url).netloc:
            return self.public_url
        try:
            parts = urlsplit(f"//{host}")
            plain = parts.netloc == host and parts.username is None and parts.port != 0
        except ValueError:
            return None
        wildcard = parts.hostname in ("0.0.0.0", "::")
        known = parts.hostname in (*_LOOPBACK_NAMES, self.bound_host) and not wildcard
        return f"http://{host}" if plain and known else None


class Guard:
    def __init__(self, app: ASGIApp, addresses: Addresses) -> None:
        self._app = app
        self._addresses = addresses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        own_origin = self._addresses.origin_for(headers.get("host", ""))
        # Another port of this machine is another origin, and it is sent the same cookies.
        if own_origin is None or headers.get("origin", own_origin).lower() != own_origin:
            await self._refuse(scope, receive, send, bad_host=own_origin is None)
            return
        scope["base_url"] = own_origin

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = {name for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(pair for pair in _RAW_HEADERS if pair[0] not in given)]
            await send(message)

        await self._app(scope, receive, send_with_headers)

    async def _refuse(self, scope: Scope, receive: Receive, send: Send, *, bad_host: bool) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        message = (
            "This server does not answer to that host name. Use the address that it printed, or set --public-url."
            if bad_host
            else "Requests from another origin are refused. Call from this server's own page, or from a program."
        )
        await json_response(ArenaError("forbidden", message).reply())(scope, receive, send)
