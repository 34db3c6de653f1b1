"""The Starlette application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.routes import (
    docs_routes,
    episode_routes,
    ladder_routes,
    metrics,
    page_routes,
    page_socket,
    proof_routes,
    study_routes,
    tool_routes,
)
from arena_server.server.routes.addresses import Addresses
from arena_server.server.routes.guard import Guard
from arena_server.server.routes.health import RequireStore, healthz
from arena_server.server.routes.http import json_response
from arena_server.server.routes.identity import UnknownSecretError
from arena_server.server.routes.mcp_route import McpEndpoint
from arena_server.server.routes.monitor import Monitor
from arena_server.server.routes.queued_moves import QueuedMoves
from arena_server.server.routes.stopping import Stopping
from arena_server.server.routes.throttle import Throttle


async def _refusal(_request: Request, error: Exception) -> Response:
    if isinstance(error, ArenaError):
        return json_response(error.reply(), 401 if isinstance(error, UnknownSecretError) else None)
    if isinstance(error, HTTPException) and error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "GET")
        response = json_response(ArenaError("invalid_arguments", f"This route takes {allowed}.").reply(), 405)
        response.headers["Allow"] = allowed
        return response
    return json_response(ArenaError("not_found", "There is no such route. GET /api/tools lists the tools.").reply())


def create_app(arena: Arena, addresses: Addresses) -> Starlette:
    mcp, figures = McpEndpoint(), metrics.Metrics(arena)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        async with arena.running(), mcp.running():
            yield

    app = Starlette(
        routes=[
            *tool_routes.ROUTES,
            Route("/mcp/{agent_key}", mcp),  # Not a Mount, which would redirect.
            *episode_routes.ROUTES,
            *ladder_routes.ROUTES,
            *proof_routes.ROUTES,
            *study_routes.ROUTES,
            *docs_routes.ROUTES,
            *page_socket.ROUTES,
            *page_routes.ROUTES,
            *metrics.ROUTES,
            Route("/healthz", healthz),
        ],
        middleware=[
            Middleware(Monitor, arena=arena, metrics=figures),
            Middleware(Guard, addresses=addresses),
            Middleware(Stopping, wakeups=arena.wakeups),
            Middleware(RequireStore, database=arena.store.database),
            Middleware(QueuedMoves, queued=arena.match_service.clock.queued),
            Middleware(Throttle),
        ],
        exception_handlers={ArenaError: _refusal, HTTPException: _refusal, ClientDisconnect: _refusal},
        lifespan=lifespan,
    )
    app.state.arena = arena
    app.state.addresses = addresses
    app.state.metrics = figures
    return app
