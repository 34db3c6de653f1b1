"""The Host and Origin checks in front of every route, the WebSocket and MCP."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server.errors import ArenaError
from arena_server.server.routes.addresses import Addresses, is_loopback
from arena_server.server.routes.http import json_response

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Origin-Agent-Cluster": "?1",  # WebMCP requires it, and only Chromium assumes it.
    "Cache-Control": "no-store",
}
_RAW_HEADERS = Headers(_HEADERS).raw


class Guard:
    def __init__(self, app: ASGIApp, addresses: Addresses) -> None:
        self._app = app
        self._addresses = addresses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        own_origin = self._own_origin(scope, headers)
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

    def _own_origin(self, scope: Scope, headers: Headers) -> str | None:
        origin = self._addresses.origin_for(headers.get("host", ""))
        if origin is None or self._addresses.public_url in (None, origin):
            return origin
        # Anyone can write any Host. A shared server's other names are for those who reach it directly.
        if any(name in headers for name in _PROXY_HEADERS):
            return None
        from_here = bool(scope.get("client")) and is_loopback(scope["client"][0])
        return origin if from_here or not is_loopback(urlsplit(origin).hostname or "") else None

    async def _refuse(self, scope: Scope, receive: Receive, send: Send, *, bad_host: bool) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        message = (
            "This server does not answer to that host name. Use the address that it printed, or set --public-url. "
            "A proxy must pass the Host header on."
            if bad_host
            else "Requests from another origin are refused. Call from this server's own page, or from a program."
        )
        await json_response(ArenaError("forbidden", message).reply())(scope, receive, send)
