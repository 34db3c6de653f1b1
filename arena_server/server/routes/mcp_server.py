"""The table of tools as an MCP server, whatever carries it and whoever runs the calls."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import mcp_types as types
import orjson
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel.server import Server

from arena_server.server.tools import INSTRUCTIONS, TOOLS
from arena_server.server.tools.definition import Reply

Context = ServerRequestContext[Any, Any]
RunTool = Callable[[Context, str, dict[str, Any]], Awaitable[Reply]]


def create_mcp_server(run_tool: RunTool, instructions: str = INSTRUCTIONS) -> Server[Any]:
    described = {name: tool.describe() for name, tool in TOOLS.items()}
    # SDK clients drop annotations that MCP does not define, so the hint about authored text is in _meta too.
    listed = [
        types.Tool.model_validate({**tool, "_meta": {"untrustedContentHint": TOOLS[name].authored_text}})
        for name, tool in described.items()
    ]

    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await run_tool(context, params.name, params.arguments or {})
        # Some clients show only the text, and some only the structured content.
        text = types.TextContent(type="text", text=orjson.dumps(reply).decode())
        return types.CallToolResult(content=[text], structured_content=reply, is_error=not reply["ok"])

    async def restore_annotations(ctx: Context, call_next: CallNext) -> HandlerResult:
        """The SDK drops them on this side as well, before its middleware sees the result."""
        result = await call_next(ctx)
        if ctx.method == "tools/list" and isinstance(result, dict):
            for tool in result["tools"]:
                tool["annotations"] = described[tool["name"]]["annotations"]
        return result

    server: Server[Any] = Server(
        "arena",
        title="ArenaMCP",
        version=version("arena-server"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.append(restore_annotations)
    return server
