"""Limits on what a server may send in one atom, and the error that ends the atom. docs/bouts.md lists these."""

from typing import Any

import orjson

from arena_server.limits import KIB, MIB

FRAME_BYTES = 2 * MIB
ATOM_BYTES = 16 * MIB
ATOM_MESSAGES = 2_000
# Parsed, `[{},{},…]` takes twenty times its size, so bytes alone do not bound memory.
ATOM_VALUES = 400_000
NESTING = 64
TOOL_LIST_PAGES = 100
STDERR_TAIL_BYTES = 4 * KIB

SANDBOX_FILES = 1_000
SANDBOX_BYTES = 64 * MIB

BOUT_BYTES = 256 * MIB
RECEIPT_BYTES = 512 * MIB


class AtomError(Exception):
    """The atom could not be completed. That says nothing of the agent."""


def check_frame(size: int) -> None:
    if size > FRAME_BYTES:
        raise AtomError(f"the server sent a frame of over {FRAME_BYTES // MIB} MiB")


def check_total(size: int) -> None:
    if size > ATOM_BYTES:
        raise AtomError(f"the server flooded the wire with over {ATOM_BYTES // MIB} MiB")


def count_values(text: bytes) -> int:
    """At least as many as JSON text holds, without parsing it."""
    return sum(map(text.count, (b",", b"[", b"{")))


def parsed_size(value: Any) -> int:
    """About the bytes that a parsed value takes."""
    text = orjson.dumps(value)
    return len(text) + 64 * count_values(text)


def plain_json(text: str | bytes, nesting: int = NESTING) -> Any:
    """Raises ValueError for what could not be written down again: NaN, half a surrogate pair, or deep nesting."""
    value = orjson.loads(text)
    level = [value]
    for _ in range(nesting):
        containers = (one for one in level if isinstance(one, dict | list))
        level = [item for one in containers for item in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return value
    raise ValueError(f"it is nested more than {nesting} deep")


def clip(text: str, chars: int = 200) -> str:
    """One line of someone else's text."""
    line = " ".join(text[: 8 * chars].split())
    return line if len(line) <= chars else line[: chars - 1] + "…"
