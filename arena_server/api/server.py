"""Runs the application on a socket."""

import asyncio
import ipaddress
import socket
from urllib.parse import urlsplit

import uvicorn

from arena_server import limits
from arena_server.api.app import create_app
from arena_server.api.guard import Addresses
from arena_server.errors import ArenaError
from arena_server.tools.arena import Arena


def checked_addresses(host: str, public_url: str | None) -> Addresses:
    if public_url is None:
        if not _is_loopback(host):
            example = "--public-url http://arena.example:8000"
            raise ArenaError("invalid_arguments", f"Beyond loopback, give the address that visitors use: {example}")
        return Addresses(host)
    parts = urlsplit(public_url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.query:
        raise ArenaError(
            "invalid_arguments", "--public-url takes an origin with no path, such as https://arena.example"
        )
    # Browsers leave the scheme's own port out of Host and Origin.
    netloc = parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
    return Addresses(host, f"{parts.scheme}://{netloc}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ArenaError("unavailable", f"Cannot listen on {host}:{port}: {error.strerror}. Try --port.") from None
    # Accepted sockets inherit this. Without it each reply waits some 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class ArenaServer(uvicorn.Server):
    def __init__(self, arena: Arena, addresses: Addresses, listener: socket.socket) -> None:
        config = uvicorn.Config(
            create_app(arena, addresses),
            access_log=False,  # Paths hold agents' keys and invites.
            log_level="warning",
            proxy_headers=False,
            ws_max_size=limits.REQUEST_BYTES,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        host = f"[{addresses.bound_host}]" if ":" in addresses.bound_host else addresses.bound_host
        self.url = addresses.public_url or f"http://{host}:{listener.getsockname()[1]}"
        self._arena = arena
        self._listener = listener
        self._ready = asyncio.Event()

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
