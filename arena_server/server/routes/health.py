"""`/healthz`, and what every route answers once the server has lost its database."""

import asyncio
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from arena_server.data.store.database import Database
from arena_server.errors import ArenaError
from arena_server.server.routes.http import arena_of, json_response
from arena_server.server.routes.page_routes import notice_page

_STILL_SERVED = ("/static/", "/healthz", "/metrics")
_CHECK_SECONDS = 0.5
_TRY_LATER = 1013
_INTERNAL_ERROR = -32603


async def healthz(request: Request) -> Response:
    database = arena_of(request).store.database
    # A busy server is alive. Its writes check the files for themselves.
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.to_thread(database.check), _CHECK_SECONDS)
    if database.lost:
        raise ArenaError("unavailable", database.lost)
    return json_response({"ok": True})


class RequireStore:
    """It comes before the routes, since some would make keys in a new data folder or open a database there."""

    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app = app
        self._database = database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = self._database.lost
        if reason is None or scope["type"] == "lifespan" or scope["path"].startswith(_STILL_SERVED):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            socket = WebSocket(scope, receive, send)
            await socket.accept()
            await socket.close(_TRY_LATER, reason)  # The page shows the reason.
        else:
            await _refusal(Request(scope), ArenaError("unavailable", reason))(scope, receive, send)


def _refusal(request: Request, error: ArenaError) -> Response:
    if request.scope["path"].startswith("/mcp/"):  # MCP's clients show only a JSON-RPC error's message.
        fault = {"code": _INTERNAL_ERROR, "message": error.message, "data": error.reply()}
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, 503)
    if "text/html" in request.headers.get("accept", ""):
        return notice_page(request, error)
    return json_response(error.reply())
