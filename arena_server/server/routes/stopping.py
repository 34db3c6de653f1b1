"""Answers the requests that a stopping server can wait for no longer."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server.errors import ArenaError
from arena_server.server.routes.http import json_response
from arena_server.wakeups import Wakeups

_ADVICE = "The server stopped before it could answer. Send this again when it is back: a move is applied only once."


class Stopping:
    """uvicorn cancels them, and would log a traceback and send a bare 500 for each."""

    def __init__(self, app: ASGIApp, wakeups: Wakeups) -> None:
        self._app = app
        self._wakeups = wakeups

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answering = False

        async def noting(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            await self._app(scope, receive, noting)
        except asyncio.CancelledError:
            if not self._wakeups.closing:
                raise
            if scope["type"] == "http" and not answering:
                await json_response(ArenaError("unavailable", _ADVICE).reply())(scope, receive, send)
