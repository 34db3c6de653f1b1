"""uvicorn's WebSocket protocol, mended for pages that read slowly or not at all."""

import asyncio
from typing import Any

from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

_CLOSING_SECONDS = 5.0


class SocketProtocol(WebSocketsSansIOProtocol):
    """A closing transport first sends all that it holds, so a page that has stopped reading would be kept for ever."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._watch(was_closing=False)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watching.cancel()
        super().connection_lost(exc)

    async def send(self, message: Any) -> None:
        """uvicorn takes a send that follows its own keepalive's close for a bug in the application."""
        try:
            await super().send(message)
        except RuntimeError:
            if self.transport.is_closing():
                raise ClientDisconnected from None
            raise

    def _watch(self, was_closing: bool) -> None:
        if was_closing:
            self.transport.abort()
        else:
            self._watching = self.loop.call_later(_CLOSING_SECONDS, self._watch, self.transport.is_closing())
