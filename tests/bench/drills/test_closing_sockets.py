"""What the sockets drill takes a minute to show, with the waits made short."""

import asyncio
import socket

import pytest
import uvicorn
from websockets.asyncio.client import connect

from arena_server.bench.drills.server import until
from arena_server.server.routes import socket_protocol


@pytest.mark.parametrize("reads_late", [False, True])
def test_a_page_that_misses_its_ping_is_let_go_as_one_that_left(monkeypatch, reads_late):
    monkeypatch.setattr(socket_protocol, "_CLOSING_SECONDS", 60 if reads_late else 0.05)
    errors = []

    async def run():
        async def flood(_scope, _receive, send):
            await send({"type": "websocket.accept"})
            try:
                for _ in range(2):  # More than the kernel holds, so the second waits.
                    await send({"type": "websocket.send", "text": "x" * 16_000_000})
            except Exception as error:
                errors.append(error)

        pings = {"ws_ping_interval": 0.5, "ws_ping_timeout": 0.1}
        config = uvicorn.Config(flood, ws=socket_protocol.SocketProtocol, lifespan="off", log_config=None, **pings)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server, port = uvicorn.Server(config), listener.getsockname()[1]
            serving = asyncio.create_task(server.serve([listener]))
            page = await connect(
                f"ws://127.0.0.1:{port}", proxy=None, compression=None, ping_interval=None, max_size=None
            )
            page.transport.pause_reading()
            try:
                if reads_late:
                    (connection,) = server.server_state.connections
                    assert await until(connection.transport.is_closing)
                    page.transport.resume_reading()
                assert await until(lambda: not server.server_state.connections and not server.server_state.tasks)
            finally:
                page.transport.abort()
                server.should_exit = True
                await serving

    asyncio.run(run())
    assert [isinstance(error, OSError) for error in errors] == [True]  # Which Starlette takes for a disconnection.
