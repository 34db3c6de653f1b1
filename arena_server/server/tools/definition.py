"""What a tool is, and the one way to call it."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from arena_server.data.callers import Caller
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.scheduling.semaphore import TENANT, Tenant
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import Arguments

logger = logging.getLogger(__name__)

Reply = dict[str, Any]
# `(arena, caller, arguments) -> Reply`. A plain function runs in a thread and may block; a coroutine must not.
Handler = Callable[[Arena, Caller, Any], Any]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    handler: Handler
    read_only: bool
    authored_text: bool
    destructive: bool
    idempotent: bool

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": self.arguments.input_schema(),
            "annotations": {
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "consequentialHint": self.destructive,
                "idempotentHint": self.idempotent or self.read_only,
                "openWorldHint": False,
                "untrustedContentHint": self.authored_text,
            },
        }


class ToolList(list[Tool]):
    """A module's tools. A handler's name, docstring and `arguments` type give the name, description and schema."""

    def tool(
        self,
        title: str = "",
        *,
        read_only: bool = False,
        authored_text: bool = True,
        destructive: bool = False,
        idempotent: bool = False,
    ) -> Callable[[AnyHandler], AnyHandler]:
        def register(handler: AnyHandler) -> AnyHandler:
            description = " ".join((handler.__doc__ or "").split())
            arguments = get_type_hints(handler)["arguments"]
            hints = (read_only, authored_text, destructive, idempotent)
            self.append(Tool(handler.__name__, title, description, arguments, handler, *hints))
            return handler

        return register


async def _run(tool: Tool, arena: Arena, caller: Caller, given: Any) -> Reply:
    arguments = tool.arguments.parse(given)
    if not inspect.iscoroutinefunction(tool.handler):
        return {"ok": True, **await asyncio.to_thread(tool.handler, arena, caller, arguments)}
    reply = {"ok": True, **await tool.handler(arena, caller, arguments)}
    if tool.name != "wait_for_turn":  # That tool checks the key itself, and only if it has waited.
        await asyncio.to_thread(arena.tables.require_current_key, caller)
    return reply


async def call_tool(tools: Mapping[str, Tool], name: str, arena: Arena, caller: Caller, given: Any) -> Reply:
    """Errors come back as data, because WebMCP drops a thrown error's message."""
    try:
        if name not in tools:
            raise ArenaError("not_found", f"There is no tool of that name. Use one of: {', '.join(tools)}.")
        tenant = Tenant(caller.table.id, caller.role)
        opened = arena.admission.open_call(tenant, name)
        token = TENANT.set(tenant)
        try:
            return await _run(tools[name], arena, caller, given)
        finally:
            TENANT.reset(token)
            arena.admission.open_calls.close(opened)
    except ArenaError as error:
        return error.reply()
    except GameError as error:
        return ArenaError("game_error", f"The game is at fault: {error}. trace_episode shows the steps.").reply()
    except Exception:
        logger.exception("%s failed", name)
        return ArenaError("unavailable", "The server failed, and has logged why. Try again.").reply()
