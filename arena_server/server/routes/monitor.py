"""Counts and logs each request and each ending. A path can hold a key, so only its route's template is kept."""

import logging
import time
from typing import get_args

import orjson
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server.data.callers import table_pseudonym
from arena_server.engine.match import Match
from arena_server.errors import ErrorCode
from arena_server.server.arena import Arena
from arena_server.server.routes.logs import events, log_event
from arena_server.server.routes.metrics import Metrics
from arena_server.server.tools import PERSON_COMMANDS

_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
_SOCKET_STATUSES = {"websocket.accept": 101, "websocket.close": 403}


def _tool(scope: Scope) -> str | None:
    """The MCP route leaves the name in the scope, and the others have it in their paths."""
    if "caller" not in scope or (name := scope.get("tool") or scope["path_params"].get("name")) is None:
        return None
    return name if name in PERSON_COMMANDS else "other"


def _error_code(body: bytes) -> str | None:
    """From one of our refusals, which on the MCP route may be wrapped in a JSON-RPC error."""
    try:
        reply = orjson.loads(body)
        code = (reply["error"]["data"] if "jsonrpc" in reply else reply)["error"]["code"]
    except (ValueError, LookupError, TypeError):
        return None
    return code if code in get_args(ErrorCode) else None


class Monitor:
    def __init__(self, app: ASGIApp, arena: Arena, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics
        self._open: dict[int, Scope] = {}
        arena.match_service.on_saved = self._match_saved
        metrics.gauge("arena_open_sockets", "Pages' WebSockets.", self._count_sockets)
        metrics.gauge("arena_waiters", "Calls of wait_for_turn in flight.", self._count_waiters)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        status = 0

        async def noting(message: Message) -> None:
            nonlocal status
            if not status:
                status = message.get("status") or _SOCKET_STATUSES[message["type"]]
            elif status >= 400:
                scope.setdefault("error", _error_code(message.get("body", b"")))
            await send(message)

        began = time.perf_counter()
        self._open[id(scope)] = scope
        try:
            await self._app(scope, receive, noting)
        except Exception:
            status = status or 500
            raise
        finally:
            del self._open[id(scope)]
            self._answered(scope, status or 499, time.perf_counter() - began)  # As nginx has it: the client left.

    def _answered(self, scope: Scope, status: int, seconds: float) -> None:
        metrics, tool, error, caller = self._metrics, _tool(scope), scope.get("error"), scope.get("caller")
        route = scope["route"].path if "route" in scope else "other"
        method = method if (method := scope.get("method", "GET")) in _METHODS else "other"
        metrics.requests(route, method, status).inc()
        if tool:
            metrics.calls(tool, scope["caller"].interface, error or ("ok" if status == 200 else "failed")).inc()
            metrics.call_seconds(tool).observe(seconds)
        elif scope["type"] == "http":
            metrics.request_seconds(route).observe(seconds)
        if events.isEnabledFor(logging.INFO):
            table, ms = caller and table_pseudonym(caller.table.id), round(seconds * 1000, 1)
            log_event("request", method=method, route=route, tool=tool, status=status, error=error, ms=ms, table=table)

    def _match_saved(self, match: Match) -> None:
        self._metrics.moves.inc(len(match.unsaved_steps))
        if match.ending and not match.ending_saved:
            self._metrics.endings.labels(match.ending.reason).inc()
            game, table = match.environment.id, table_pseudonym(match.host_table)
            log_event("match ended", game=game, end_reason=match.ending.reason, moves=match.length, table=table)

    def _count_sockets(self) -> int:
        return sum(scope["type"] == "websocket" for scope in list(self._open.values()))

    def _count_waiters(self) -> int:
        return sum(_tool(scope) == "wait_for_turn" for scope in list(self._open.values()))
