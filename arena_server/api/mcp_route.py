"""MCP over Streamable HTTP, at each table's own address."""

from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from arena_server.api import identity
from arena_server.api.http import arena_of, read_body
from arena_server.api.mcp_server import Context, create_mcp_server
from arena_server.errors import ArenaError
from arena_server.tools import TOOLS
from arena_server.tools.definition import Reply, call_tool


async def _run_tool(context: Context, name: str, arguments: dict[str, Any]) -> Reply:
    request = context.request
    assert isinstance(request, Request)
    return await call_tool(TOOLS, name, arena_of(request), request.scope["caller"], arguments)


class McpEndpoint:
    def __init__(self) -> None:
        # Stateless, so that a client carries on across a restart. Guard has already checked Host and Origin.
        self.sessions = StreamableHTTPSessionManager(create_mcp_server(_run_tool), json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        unread: list[Message] = [{"type": "http.request", "body": await read_body(request)}]
        try:
            scope["caller"] = await identity.agent_caller(request, request.path_params["agent_key"], "mcp")
        except identity.UnknownSecretError as error:
            raise ArenaError("not_found", error.message) from None  # A 401 would send the client looking for OAuth.

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self.sessions.handle_request(scope, receive_again, send)
