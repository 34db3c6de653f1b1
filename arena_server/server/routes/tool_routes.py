"""The tools over plain HTTP. The route decides who the caller is and what the log calls the interface."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena_server.data.callers import Caller
from arena_server.server.routes import identity
from arena_server.server.routes.http import arena_of, json_response, parse_json, read_body
from arena_server.server.tools import EVERY_SCREENS_TOOLS, PERSON_COMMANDS, TOOLS, WORKBENCH_TOOLS
from arena_server.server.tools.definition import Tool, call_tool


async def _call(
    request: Request, tools: Mapping[str, Tool], identify: Callable[[Request], Awaitable[Caller]]
) -> Response:
    # The body is read first. Otherwise sending it slowly would stop the clock, or outlast the key's renewal.
    body = await read_body(request)
    caller = await identify(request)
    arguments = parse_json(body)
    return json_response(await call_tool(tools, request.path_params["name"], arena_of(request), caller, arguments))


async def agent_tool(request: Request) -> Response:
    return await _call(request, TOOLS, identity.bearer_caller)


async def webmcp_tool(request: Request) -> Response:
    return await _call(request, TOOLS, partial(identity.page_caller, interface="webmcp"))


async def person_command(request: Request) -> Response:
    return await _call(request, PERSON_COMMANDS, partial(identity.page_caller, interface="human_ui"))


def _listing(tools: Mapping[str, Tool]) -> Response:
    return json_response({"ok": True, "tools": [tool.describe() for tool in tools.values()]})


async def list_tools(_request: Request) -> Response:
    return _listing(TOOLS)


async def list_page_tools(request: Request) -> Response:
    return _listing(WORKBENCH_TOOLS if request.query_params.get("screen") == "audit" else EVERY_SCREENS_TOOLS)


async def create_table(request: Request) -> Response:
    table = await asyncio.to_thread(arena_of(request).tables.create)
    base_url = request.scope["base_url"]
    links = {"mcp_url": identity.mcp_url(base_url, table), "page_url": identity.page_url(base_url, table)}
    return json_response({"ok": True, "agent_key": table.agent_key, **links})


ROUTES = [
    Route("/api/tables", create_table, methods=["POST"]),
    Route("/api/tools", list_tools),
    Route("/api/tools/{name}", agent_tool, methods=["POST"]),
    Route("/api/page/tools", list_page_tools),
    Route("/api/page/tools/{name}", webmcp_tool, methods=["POST"]),
    Route("/api/page/person/{name}", person_command, methods=["POST"]),
]
