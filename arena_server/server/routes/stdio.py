"""MCP over stdio: a relay to one table's MCP address, on a running server or on one that it starts."""

import asyncio
import fcntl
import logging
import os
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import orjson
from mcp import Client
from mcp.server.stdio import stdio_server

from arena_server.agents.llm.config import Model
from arena_server.data.store.tables import Table
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.routes import identity
from arena_server.server.routes.addresses import Addresses
from arena_server.server.routes.mcp_server import Context, create_mcp_server
from arena_server.server.routes.serving import ArenaServer, listen
from arena_server.server.tools import INSTRUCTIONS
from arena_server.server.tools.definition import Reply

logger = logging.getLogger(__name__)

# The SDK 2.0, which `verifiers` pins, lacks this option and always validates.
_CLIENT_OPTIONS: dict[str, Any] = {"validate_tool_results": False} if hasattr(Client, "validate_tool_results") else {}

# Many clients never show the model a server's instructions, so these replies carry the page's link as well.
_TOOLS_THAT_NEED_THE_PAGE = (
    "list_environments",
    "open_environment",
    "start_match",
    "create_environment",
    "fork_environment",
    "publish_environment",
    "start_generated_release_audit",
)
_KEY_IS_GONE = (
    "No table has this agent's key: it has been renewed, or was copied wrongly. Ask the person to restart `arena mcp`, "
    "with the MCP address on their page as --server if that server runs by itself."
)


async def serve_remote(url: str) -> None:
    url = url.rstrip("/")
    if not url.startswith(("http://", "https://")):
        raise ArenaError("invalid_arguments", "--server takes an address such as http://127.0.0.1:8000")
    if "/mcp/" in url:
        await _relay(url, url.partition("/mcp/")[0])
    else:
        table = await asyncio.to_thread(_new_remote_table, url)
        await _relay(table["mcp_url"], table["page_url"])


async def serve_own(database_url: str, data: Path, abandon_after_seconds: float, models: Mapping[str, Model]) -> None:
    arena = Arena(database_url, data, abandon_after_seconds=abandon_after_seconds, models=models)
    with listen("127.0.0.1", 0) as listener, _remembered_table(arena, data) as table:
        server = ArenaServer(arena, Addresses("127.0.0.1"), listener)
        serving = await server.start()
        try:
            await _relay(identity.mcp_url(server.url, table), identity.page_url(server.url, table))
        finally:
            server.should_exit = True
            await serving


def _new_remote_table(url: str) -> Any:
    try:
        with urllib.request.urlopen(f"{url}/api/tables", data=b"", timeout=20) as response:
            return orjson.loads(response.read())
    except (OSError, ValueError) as error:
        raise ArenaError("unavailable", f"No ArenaMCP server answers at {url}: {error}") from None


@contextmanager
def _remembered_table(arena: Arena, data: Path) -> Iterator[Table]:
    """Clients restart this process at will, and drafts belong to a table. Each running client holds one file."""
    data.mkdir(parents=True, exist_ok=True)
    number = 0
    while True:
        number += 1
        with os.fdopen(os.open(data / f"mcp-table-{number}", os.O_RDWR | os.O_CREAT, 0o600), "r+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            table = arena.tables.of_agent(file.read().strip()) or arena.tables.create()
            file.seek(0)
            print(table.agent_key, file=file, flush=True)
            yield table
            return


def _refusal_at(mcp_url: str) -> Reply | None:
    """The SDK's client does not pass on why the server refused it, so this asks again."""
    ping = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
    try:
        urllib.request.urlopen(mcp_url, data=ping, timeout=5).close()
    except urllib.error.HTTPError as response:
        with response, suppress(OSError, ValueError, LookupError, TypeError):
            body = orjson.loads(response.read())
            reply: Reply = body["error"]["data"] if "jsonrpc" in body else body
            if reply["ok"] is False:
                return ArenaError("forbidden", _KEY_IS_GONE).reply() if response.code == 404 else reply
    except (OSError, ValueError, HTTPException):
        pass
    return None


async def _relay(mcp_url: str, page_url: str) -> None:
    async def run_tool(_context: Context, name: str, arguments: dict[str, Any]) -> Reply:
        try:
            async with Client(mcp_url, **_CLIENT_OPTIONS) as client:
                reply: Reply = dict((await client.call_tool(name, arguments)).structured_content)
        except Exception as error:
            if refusal := await asyncio.to_thread(_refusal_at, mcp_url):
                return refusal
            logger.warning("%s did not reach the server: %s", name, type(error).__name__)
            problem = "The server did not answer or refused the request. Check that it runs, and try again."
            return ArenaError("unavailable", problem).reply()
        return {**reply, "page_url": page_url} if name in _TOOLS_THAT_NEED_THE_PAGE else reply

    server = create_mcp_server(run_tool, f"{INSTRUCTIONS} Give the person this link to their page: {page_url}")
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
