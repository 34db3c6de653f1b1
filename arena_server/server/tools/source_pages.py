"""A game's source in pages that fit the clients which cap a tool's reply."""

from bisect import bisect_right
from typing import Any

import orjson

from arena_server.errors import ArenaError

COMMON_REPLY_CHARS = 50_000
CURSOR_PATTERN = r"^(0|[0-9]{1,9}-[0-9a-f]{8})$"

_PAGE_BYTES = 30_000


def page_of(text: str, first_line: int, code_hash: str, cursor: str) -> dict[str, Any]:
    """A cursor names its source, so that pages of two revisions are never joined."""
    offset, _, source = cursor.partition("-")
    if not code_hash.startswith(source):
        advice = "Pass that page's environment and revision, or start again with cursor 0."
        raise ArenaError("stale_revision", f"This is not the source that the cursor came from. {advice}")
    start = int(offset)
    if start > len(text):
        raise ArenaError("invalid_arguments", "The cursor is past the end. Start again with cursor 0.")
    ends = range(start + 1, min(len(text), start + _PAGE_BYTES) + 1)
    end = start + bisect_right(ends, _PAGE_BYTES, key=lambda stop: len(orjson.dumps(text[start:stop])))
    if end < len(text):
        end = text.rfind("\n", start, end) + 1 or end
    return {
        "line": first_line + text.count("\n", 0, start),
        "next_cursor": f"{end}-{code_hash[:8]}" if end < len(text) else None,
        "part": text[start:end],
    }
