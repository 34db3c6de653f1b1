"""Runs the application on a socket."""

import asyncio
import signal
import socket

import uvicorn

from arena_server import limits
from arena_server.errors import ArenaError, os_errors_as
from arena_server.server.arena import Arena
from arena_server.server.routes.addresses import Addresses
from arena_server.server.routes.app import create_app
from arena_server.server.routes.socket_protocol import SocketProtocol

_DRAIN_SECONDS = 10  # How long a request in flight may go on when the server stops. The slowest move needs less.


def listen(host: str, port: int) -> socket.socket:
    with os_errors_as("unavailable", f"Cannot listen on {host}:{port}", "Try --port."):
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # Accepted sockets inherit this. Without it each reply waits some 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class ArenaServer(uvicorn.Server):
    def __init__(self, arena: Arena, addresses: Addresses, listener: socket.socket) -> None:
        config = uvicorn.Config(
            create_app(arena, addresses),
            access_log=False,  # Paths hold agents' keys and invites.
            log_config=None,
            log_level="warning",
            proxy_headers=bool(addresses.trusted_proxies),
            forwarded_allow_ips=list(addresses.trusted_proxies),
            ws=SocketProtocol,
            ws_max_size=limits.REQUEST_BYTES,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        super().__init__(config)
        host = f"[{addresses.bound_host}]" if ":" in addresses.bound_host else addresses.bound_host
        self.own_url = f"http://{host}:{listener.getsockname()[1]}"
        self.url = addresses.public_url or self.own_url
        self._arena = arena
        self._listener = listener
        self._ready = asyncio.Event()

    def stop_on_signals(self) -> None:
        """Call it before `start`. Having stopped, uvicorn raises its signal again, to the handler that it found."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(self, "should_exit", True))

    async def start(self) -> asyncio.Task[None]:
        """Returns once requests are being answered, with the task that ends when the server does."""
        serving = asyncio.create_task(self.serve([self._listener]))
        serving.add_done_callback(lambda _task: self._ready.set())
        await self._ready.wait()
        if not self.started:
            raise ArenaError("unavailable", "The server could not start. The lines above say why.")
        return serving

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._ready.set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._arena.wakeups.close()
        await super().shutdown(sockets)
        if self.force_exit:  # A second Ctrl-C. uvicorn would leave requests and workers as they are.
            for task in self.server_state.tasks:
                task.cancel()
            await self.lifespan.shutdown()
