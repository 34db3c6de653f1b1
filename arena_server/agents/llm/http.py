"""One POST to a model's endpoint, bounded in time and size, which can be called off at any moment.

A socket's time-out starts again with each byte, and a blocked read cannot be interrupted. So the request runs as a task
that can be cancelled, and the caller only watches it. A process has one thread for these tasks, and keeps connections.
"""

import asyncio
import ipaddress
import logging
import os
import ssl
import string
import threading
import time
import urllib.request
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from contextlib import aclosing
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from arena_server import limits
from arena_server.agents.fallback_causes import REPLY_TOO_LARGE, SLOW_REPLY
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, TransientError, stopping

if TYPE_CHECKING:
    import httpx2

REPLY_BYTES = 1 * limits.MIB
_ERROR_BYTES = 16 * limits.KIB
_POLL_SECONDS = 0.05
_IDLE_SECONDS = 4  # Many servers close a connection after five, and a request that crosses the close is lost.
_KEY_CHARACTERS = f"{string.ascii_letters}{string.digits}-_.+/=%".encode()
_THREAD = "model requests"

# At debug level the library quotes what an endpoint sent, which may repeat the key.
for _part in ("connection", "http11", "proxy", "socks"):
    logging.getLogger(f"httpcore2.{_part}").addFilter(lambda record: record.threadName != _THREAD)


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str | None


class _Client:
    """A process's event loop and connections. Its thread starts with the first request."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        self._transports: dict[tuple[ssl.SSLContext, str | None], httpx2.AsyncHTTPTransport] = {}

    def start(self, exchange: Coroutine[Any, Any, Response | ModelError]) -> Future[Response | ModelError]:
        with self._starting:
            if self.loop is None:
                loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
                self.loop = loop
        return asyncio.run_coroutine_threadsafe(exchange, self.loop)

    def transport(self, proxy: str | None) -> "httpx2.AsyncHTTPTransport":
        """The bare transport, since a client writes each URL to a log. Nor does it follow redirects or keep cookies."""
        import httpx2

        if (_tls(), proxy) not in self._transports:
            # With a cap, a slow model's requests would hold up those of every other.
            uncapped = httpx2.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS)
            self._transports[_tls(), proxy] = httpx2.AsyncHTTPTransport(verify=_tls(), proxy=proxy, limits=uncapped)
        return self._transports[_tls(), proxy]


# A forked child uses a client of its own. It keeps its parent's, since closing that would disturb the parent.
_clients = [_Client()]
os.register_at_fork(after_in_child=lambda: _clients.append(_Client()))


def post(
    model: Model, route: str, headers: dict[str, str], body: bytes, deadline: float, stop: threading.Event
) -> Response:
    """`route` follows the model's URL. `deadline` is on the clock of `time.monotonic`."""

    async def exchange() -> Response | ModelError:
        try:
            return await _exchange(model, route, headers, body)
        except Exception as error:
            return _reworded(error)

    async def exchange_until_cancelled() -> Response | ModelError:
        task = asyncio.create_task(exchange())
        try:
            return await asyncio.shield(task)
        finally:
            while task.cancel():  # The library can swallow one cancellation while it connects.
                await asyncio.wait([task], timeout=_POLL_SECONDS)

    if stop.is_set():
        raise stopping()
    outcome = _clients[-1].start(exchange_until_cancelled())
    try:
        while not wait([outcome], timeout=_POLL_SECONDS).done and not stop.is_set():
            if time.monotonic() >= deadline:
                reason = f"{SLOW_REPLY} {model.timeout_seconds:g} s"
                raise TransientError(reason, "Raise `timeout_seconds`, or seat a faster model.")
    finally:
        outcome.cancel()
    if stop.is_set():
        raise stopping()
    if isinstance(result := outcome.result(), ModelError):
        raise result
    return result


async def _exchange(model: Model, route: str, headers: dict[str, str], body: bytes) -> Response:
    import httpx2 as httpx

    parts = urlsplit(model.url)
    url = model.origin + parts.path.rstrip("/").removesuffix(route) + route + (f"?{parts.query}" if parts.query else "")
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "arena-server"} | headers
    transport = _clients[-1].transport(_proxy(parts.scheme, parts.hostname or ""))
    request = httpx.Request("POST", url, headers=headers, content=body)
    async with aclosing(await transport.handle_async_request(request)) as response:
        response.request = request
        most = REPLY_BYTES if response.is_success else _ERROR_BYTES
        received = bytearray()
        async with aclosing(response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                received += chunk
                if len(received) > most:
                    break
    if len(received) > most:
        if response.is_success:
            raise TransientError(REPLY_TOO_LARGE, "Check `url`, or limit the model's output in `extra`.")
        received = received[:most].rstrip(_KEY_CHARACTERS)  # Half a key would not be recognised and hidden.
    return Response(response.status_code, bytes(received), response.headers.get("Retry-After"))


@cache
def _tls() -> ssl.SSLContext:
    """Reading the system's certificates costs more than all the rest of a request."""
    import httpx2 as httpx

    return httpx.create_ssl_context()


def _proxy(scheme: str, host: str) -> str | None:
    """The environment's, except for this machine, which a proxy would take to mean itself."""
    try:
        local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = host == "localhost"
    if local or urllib.request.proxy_bypass(host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _reworded(error: Exception) -> ModelError:
    """A library's message may quote the URL or a header, so only the error's kind is kept."""
    if isinstance(error, ModelError):
        return error
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        return ModelError("the endpoint's certificate is not trusted", "Check `url`, or name its CA in SSL_CERT_FILE.")
    advice = "Check that the endpoint is running, and that `url` and any proxy are right."
    return TransientError(f"the connection failed ({type(error).__name__})", advice)
