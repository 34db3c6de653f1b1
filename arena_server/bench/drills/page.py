"""A page's WebSocket with no browser behind it, so that it can misbehave."""

import asyncio
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from arena_server.bench.drills.client import Client
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.report import BrokenError
from arena_server.bench.drills.server import TIMEOUT_SECONDS


class PageClosedError(BrokenError):
    pass


class Page:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection
        self.port: int = connection.local_address[1]
        self.bytes_read = 0

    async def next_state(self) -> dict[str, Any]:
        try:
            message = await asyncio.wait_for(self._connection.recv(decode=False), TIMEOUT_SECONDS)
        except TimeoutError:
            raise BrokenError(f"A page that was behind was sent nothing for {TIMEOUT_SECONDS} s.") from None
        except ConnectionClosed as closed:
            raise PageClosedError(f"The server closed a page that was reading: {closed}") from None
        self.bytes_read += len(message)
        state: dict[str, Any] = orjson.loads(message)["state"]
        return state

    def stop_reading(self) -> None:
        """As a laptop that was shut: it reads nothing, answers no ping and never closes."""
        self._connection.transport.pause_reading()

    def drop(self) -> None:
        """With a TCP reset, and no closing handshake."""
        transport = self._connection.transport
        if not transport.is_closing():
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        transport.abort()


@dataclass(frozen=True)
class Person:
    port: int
    cookie: str

    @classmethod
    async def at(cls, drill: Drill, table: Client) -> Self:
        port = (await drill.server.when_up()).port
        async with drill.server.client(port) as http:
            await http.get(urlsplit(table.page_url).path)
            return cls(port, "; ".join(f"{name}={value}" for name, value in http.cookies.items()))

    @asynccontextmanager
    async def page(self) -> AsyncIterator[Page]:
        """It is dropped when the block ends. It holds one message, so that what it has not read stays on the wire."""
        try:
            connection = await connect(
                f"ws://127.0.0.1:{self.port}/api/page/socket",
                additional_headers={"Cookie": self.cookie},
                proxy=None,
                compression=None,
                ping_interval=None,
                open_timeout=TIMEOUT_SECONDS,
                max_size=None,
                max_queue=1,
            )
        except (OSError, WebSocketException) as error:
            raise BrokenError(f"A page could not connect: {error}") from None
        page = Page(connection)
        try:
            yield page
        finally:
            page.drop()
