"""One POST to a model's endpoint, bounded in time and size, which can be called off at any moment.

A socket's time-out starts again with each byte, and a blocked read cannot be interrupted. So the request runs as a task
that can be cancelled, on a thread of its own, and the caller only watches it.
"""

import asyncio
import ipaddress
import logging
import ssl
import threading
import time
import urllib.request
from concurrent.futures import Future, wait
from contextlib import aclosing
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from arena_server import limits
from arena_server.agents.fallback_causes import REPLY_TOO_LARGE, SLOW_REPLY
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, TransientError, stopping

REPLY_BYTES = 1 * limits.MIB
_ERROR_BYTES = 16 * limits.KIB
_POLL_SECONDS = 0.05
_THREAD = "model request"

# At debug level the library quotes what an endpoint sent, which may repeat the key.
for _part in ("connection", "http11", "proxy", "socks"):
    logging.getLogger(f"httpcore2.{_part}").addFilter(lambda record: record.threadName != _THREAD)


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str | None


def post(model: Model, route: str, body: bytes, deadline: float, stop: threading.Event) -> Response:
    """`route` follows the model's URL. `deadline` is on the clock of `time.monotonic`."""
    outcome: Future[Response] = Future()
    abandoned = threading.Event()

    async def exchange() -> None:
        try:
            outcome.set_result(await _exchange(model, route, body))
        except Exception as error:
            outcome.set_exception(_reworded(error))

    async def exchange_until_abandoned() -> None:
        task = asyncio.create_task(exchange())
        while not task.done():
            if abandoned.is_set():
                task.cancel()
            await asyncio.wait([task], timeout=_POLL_SECONDS)

    if stop.is_set():
        raise stopping()
    threading.Thread(target=lambda: asyncio.run(exchange_until_abandoned()), name=_THREAD, daemon=True).start()
    try:
        while True:
            wait([outcome], timeout=_POLL_SECONDS)
            if stop.is_set():
                raise stopping()
            if outcome.done():
                return outcome.result()
            if time.monotonic() >= deadline:
                reason = f"{SLOW_REPLY} {model.timeout_seconds:g} s"
                raise TransientError(reason, "Raise `timeout_seconds`, or seat a faster model.")
    finally:
        abandoned.set()


async def _exchange(model: Model, route: str, body: bytes) -> Response:
    import httpx2 as httpx

    parts = urlsplit(model.url)
    url = model.origin + parts.path.rstrip("/").removesuffix(route) + route + (f"?{parts.query}" if parts.query else "")
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "arena-server"}
    if model.authorization:
        headers["Authorization"] = model.authorization
    # The bare transport, since a client writes each URL to a log. Nor does this follow redirects or keep cookies.
    async with httpx.AsyncHTTPTransport(verify=_tls(), proxy=_proxy(parts.scheme, parts.hostname or "")) as transport:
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
    if response.is_success and len(received) > most:
        raise TransientError(REPLY_TOO_LARGE, "Check `url`, or limit the model's output in `extra`.")
    return Response(response.status_code, bytes(received[:most]), response.headers.get("Retry-After"))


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
