"""Where one JSON-RPC message ends: on a pipe by its line or a Content-Length header, and over HTTP by its event."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from arena_server.bouts.limits import AtomError, check_frame, check_total, clip

NDJSON = "ndjson"
CONTENT_LENGTH = "content-length"

_HEADER_START = b"content-"
_HEADER_BYTES = 1024
_HEADERS_END = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"^content-length:[ \t]*([0-9]{1,18})[ \t]*\r?$", re.I | re.M)
_BLANK = re.compile(rb"(?:%s|\s)*+" % BOM_UTF8)


class Frames:
    def __init__(self, choice: str) -> None:
        self.dialect = None if choice == "auto" else choice
        self.source = None if choice == "auto" else "flag"
        self._unread = bytearray()
        self._total = 0

    def wrap(self, body: bytes) -> bytes:
        """Until a reply has shown the dialect, it is MCP's own."""
        if self.dialect == CONTENT_LENGTH:
            return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        return body + b"\n"

    def feed(self, data: bytes) -> None:
        self._total += len(data)
        check_total(self._total)
        self._unread += data

    def next(self) -> bytes | None:
        """None until a whole frame has been fed."""
        blank = _BLANK.match(self._unread)
        del self._unread[: blank.end() if blank else 0]
        start = bytes(self._unread[: len(_HEADER_START)]).lower()
        if BOM_UTF8.startswith(start) or (start != _HEADER_START and _HEADER_START.startswith(start)):
            return None
        if start != _HEADER_START and not start.startswith((b"{", b"[")):
            shown = clip(self._unread[:200].decode(errors="replace"), 80)
            raise AtomError(f"the server wrote something other than JSON-RPC to stdout: {shown}")
        self._lock(CONTENT_LENGTH if start == _HEADER_START else NDJSON)
        return self._line() if self.dialect == NDJSON else self._counted()

    def _lock(self, dialect: str) -> None:
        if self.dialect is None:
            self.dialect, self.source = dialect, "detected"
        elif dialect != self.dialect:
            raise AtomError(f"the server sent a frame as {dialect}, and the session's framing is {self.dialect}")

    def _line(self) -> bytes | None:
        end = self._unread.find(b"\n")
        check_frame(len(self._unread) if end < 0 else end)
        return None if end < 0 else self._take(0, end)

    def _counted(self) -> bytes | None:
        headers = _HEADERS_END.search(self._unread, 0, _HEADER_BYTES)
        if not headers and len(self._unread) < _HEADER_BYTES:
            return None
        lengths = {int(found) for found in _LENGTH.findall(self._unread, 0, headers.start())} if headers else set()
        if not headers or len(lengths) != 1:
            raise AtomError("the server sent headers without a usable Content-Length")
        (length,) = lengths
        check_frame(length)
        end = headers.end() + length
        return self._take(headers.end(), end) if len(self._unread) >= end else None

    def _take(self, start: int, end: int) -> bytes:
        frame = bytes(self._unread[start:end])
        del self._unread[:end]
        return frame


def server_sent_events(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each message. An event of another type, or with no data, only keeps the stream alive."""
    kind, data = b"", bytearray()
    for number, line in enumerate(_event_lines(chunks)):
        name, _, value = (line if number else line.removeprefix(BOM_UTF8)).partition(b":")
        if name == b"data":
            data += value + b"\n"
            check_frame(len(data))
        elif name == b"event":
            kind = value.strip()
        elif not line:
            if data.strip() and kind in (b"", b"message"):
                yield bytes(data)
            kind, data = b"", bytearray()


def _event_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """A line ends in CR, LF or both, and a chunk may end between the two."""
    unread, after_cr = bytearray(), False
    for chunk in chunks:
        for piece in chunk.removeprefix(b"\n" if after_cr else b"").splitlines(keepends=True):
            unread += piece.rstrip(b"\r\n")
            check_frame(len(unread))
            if piece.endswith((b"\r", b"\n")):
                yield bytes(unread)
                unread.clear()
        after_cr = chunk.endswith(b"\r")
