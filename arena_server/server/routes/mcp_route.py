"""MCP over Streamable HTTP, at each table's own address."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from arena_server.errors import ArenaError
from arena_server.server.routes import identity
from arena_server.server.routes.http import arena_of
from arena_server.server.tools import TOOLS
from arena_server.server.tools.definition import Reply, call_tool

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from arena_server.server.routes.mcp_server import Context


async def _run_tool(context: "Context", name: str, arguments: dict[str, Any]) -> Reply:
    request = context.request
    assert isinstance(request, Request)
    request.scope["tool"] = name  # For Monitor, to which every MCP call is a 200 from one route.
    reply = await call_tool(TOOLS, name, arena_of(request), request.scope["caller"], arguments)
    if not reply["ok"]:
        request.scope["error"] = reply["error"]["code"]
    return reply


def _new_sessions() -> "StreamableHTTPSessionManager":
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from arena_server.server.routes.mcp_server import create_mcp_server

    # Stateless, so that a client carries on across a restart. Guard has already checked Host and Origin.
    return StreamableHTTPSessionManager(create_mcp_server(_run_tool), json_response=True, stateless=True)


class McpEndpoint:
    """The SDK is loaded by the first request, since importing it would be a third of the server's start-up."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._wanted = asyncio.Event()
        self._sessions: asyncio.Future[StreamableHTTPSessionManager] = asyncio.Future()
        holding = asyncio.create_task(self._hold_sessions())
        try:
            yield
        finally:
            holding.cancel()
            with suppress(asyncio.CancelledError):
                await holding

    async def _hold_sessions(self) -> None:
        await self._wanted.wait()
        try:
            sessions = await asyncio.to_thread(_new_sessions)
        except Exception as error:
            self._sessions.set_exception(error)
            return
        async with sessions.run():
            self._sessions.set_result(sessions)
            await asyncio.Event().wait()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)  # `Throttle` has waited for the whole body, and checked its size.
        try:
            await identity.agent_caller(request, request.path_params["agent_key"], "mcp")
        except identity.UnknownSecretError as error:
            raise ArenaError("not_found", error.message) from None  # A 401 would send the client looking for OAuth.

        self._wanted.set()
        sessions = await asyncio.shield(self._sessions)
        await sessions.handle_request(scope, receive, send)
