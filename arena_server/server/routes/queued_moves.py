"""Notes when a move arrives, before it waits for any thread."""

import time

import orjson
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server.server.matches.queued import CURRENT_MOVE, QueuedMove


def _calls_take_action(body: bytearray) -> bool:
    """Only a move may hold up a clock, and not a long wait that mentions one."""
    try:
        return b"take_action" in body and orjson.loads(body)["params"]["name"] == "take_action"
    except (ValueError, LookupError, TypeError):
        return False


class QueuedMoves:
    def __init__(self, app: ASGIApp, queued: set[QueuedMove]) -> None:
        self._app = app
        self._queued = queued

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        is_mcp = path.startswith("/mcp/")
        if not is_mcp and not path.endswith(("/take_action", "/move")):
            CURRENT_MOVE.set(None)  # A request on a kept connection can inherit from the one before.
            await self._app(scope, receive, send)
            return
        move, body = QueuedMove(lambda: scope["caller"].table.id if "caller" in scope else None), bytearray()
        CURRENT_MOVE.set(move)

        async def receiving() -> Message:
            message = await receive()
            if is_mcp:
                body.extend(message.get("body", b""))
            # The move arrives with the end of its body. Otherwise sending slowly would stop the clock.
            is_whole = message["type"] == "http.request" and not message.get("more_body")
            if is_whole and (not is_mcp or _calls_take_action(body)):
                move.arrived_at = time.time()
                self._queued.add(move)
            return message

        async def sending(message: Message) -> None:
            self._queued.discard(move)  # This comes first, since a client that does not read can delay the reply.
            await send(message)

        try:
            await self._app(scope, receiving, sending)
        finally:
            self._queued.discard(move)
