"""MCP's Streamable HTTP. It goes straight to the address given: no proxy, no redirect and no cookie."""

import http.client
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import orjson

from arena_server.bouts.framing import server_sent_events
from arena_server.bouts.limits import AtomError, check_frame, check_total
from arena_server.bouts.record import Json
from arena_server.bouts.session import PROTOCOL_VERSION, Link

_CHUNK_BYTES = 65536
_CLOSE_SECONDS = 2
_AGREED_VERSION = re.compile(rb'"protocolVersion"\s*:\s*"([0-9-]{10})"')


@contextmanager
def remote_server(url: str, key: str | None = None) -> Iterator[Link]:
    with closing(_HttpLink(url, key)) as link:
        yield link


class _Request:
    """A socket's time-out starts again with each byte, so a timer cuts the connection at the deadline."""

    def __init__(self, url: str, deadline: float) -> None:
        parts = urlsplit(url)
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._deadline = deadline
        self._connection = kind(parts.hostname or "", parts.port, timeout=self._left())
        self._timer: threading.Timer | None = None
        self._response: http.client.HTTPResponse | None = None

    def open(self, method: str, headers: dict[str, str], body: bytes | None = None) -> http.client.HTTPResponse:
        with self._faults():
            self._connection.connect()
            self._timer = threading.Timer(self._left(), _cut, [self._connection.sock])
            self._timer.daemon = True
            self._timer.start()
            self._connection.request(method, self._path, body, headers)
            self._response = self._connection.getresponse()
            return self._response

    def read(self) -> bytes:
        assert self._response
        with self._faults():
            return self._response.read1(_CHUNK_BYTES)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._response:
            self._response.close()
        self._connection.close()

    def _left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    @contextmanager
    def _faults(self) -> Iterator[None]:
        """A library's message may quote the address, which can hold a key. So only the error's kind is kept."""
        try:
            yield
        except (OSError, http.client.HTTPException, ValueError) as error:
            self._left()
            raise AtomError(f"the connection failed ({type(error).__name__})") from None
        self._left()


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)  # Below TLS, whose state belongs to the reading thread.


class _HttpLink:
    def __init__(self, url: str, key: str | None) -> None:
        self._url = url
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._headers |= {"Authorization": f"Bearer {key}"} if key else {}
        self._request: _Request | None = None
        self._frames: Iterator[bytes] = iter(())
        self._initializing = False
        self._total = 0

    def send(self, message: Json, deadline: float) -> None:
        request = _Request(self._url, deadline)
        if "id" not in message or "method" not in message:  # Nothing comes back, and a reply may still be streaming.
            with closing(request):
                _check(request.open("POST", self._headers, orjson.dumps(message)))
            return
        if self._request:
            self._request.close()
        self._request, self._initializing = request, message["method"] == "initialize"
        response = request.open("POST", self._headers, orjson.dumps(message))
        kind = response.headers.get_content_type()
        # Some servers refuse a call with a JSON-RPC error under status 400 or 404.
        if not (kind == "application/json" and response.status in (400, 404) and not self._initializing):
            _check(response)
        if self._initializing and (session := response.headers.get("Mcp-Session-Id")):
            self._headers["Mcp-Session-Id"] = session
        if kind not in ("application/json", "text/event-stream"):
            raise AtomError("the reply is neither JSON nor an event stream: is this an MCP address?")
        self._frames = (_whole if kind == "application/json" else server_sent_events)(self._chunks(request))

    def receive(self, deadline: float) -> bytes:
        if (frame := next(self._frames, None)) is None:
            raise AtomError("the server ended its response before it replied")
        if self._initializing:
            agreed = _AGREED_VERSION.search(frame)
            self._headers["MCP-Protocol-Version"] = agreed[1].decode() if agreed else PROTOCOL_VERSION
        return frame

    def files(self) -> None:
        return None

    def facts(self) -> Json:
        return {"framing": "http", "framing_source": "flag"}

    def close(self) -> None:
        if self._request:
            self._request.close()
        if "Mcp-Session-Id" in self._headers:
            closing_request = _Request(self._url, time.monotonic() + _CLOSE_SECONDS)
            with suppress(AtomError, TimeoutError), closing(closing_request):
                closing_request.open("DELETE", self._headers)

    def _chunks(self, request: _Request) -> Iterator[bytes]:
        while chunk := request.read():
            self._total += len(chunk)
            check_total(self._total)
            yield chunk


def _check(response: http.client.HTTPResponse) -> None:
    if not 200 <= response.status < 300:
        redirect = ", and a redirect is not followed" if 300 <= response.status < 400 else ""
        raise AtomError(f"the server answered HTTP {response.status}{redirect}")


def _whole(chunks: Iterator[bytes]) -> Iterator[bytes]:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        check_frame(len(body))
    yield bytes(body)
