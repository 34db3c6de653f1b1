"""The two ways to put JSON-RPC on a pipe: a line for each message, or a Content-Length header before it."""

import re

from arena_server.bouts.bounds import AtomError, check_frame, check_total, clip

NDJSON = "ndjson"
CONTENT_LENGTH = "content-length"

_HEADER_START = b"content-"
_HEADER_BYTES = 1024
_HEADERS_END = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"^content-length:[ \t]*([0-9]{1,18})[ \t]*\r?$", re.I | re.M)
_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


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
        if len(start) < len(_HEADER_START) and _HEADER_START.startswith(start):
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
        length = headers and _LENGTH.search(self._unread, 0, headers.start())
        if not (headers and length):
            raise AtomError("the server sent headers without a usable Content-Length")
        check_frame(int(length[1]))
        end = headers.end() + int(length[1])
        return self._take(headers.end(), end) if len(self._unread) >= end else None

    def _take(self, start: int, end: int) -> bytes:
        frame = bytes(self._unread[start:end])
        del self._unread[:end]
        return frame
