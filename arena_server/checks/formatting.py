"""Puts authored text into reports, always at a bounded length."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import orjson

_SMALLEST_PART = 24


def clip(text: str, chars: int = 80) -> str:
    return text if len(text) <= chars else text[: chars - 1] + "…"


def quote(value: Any, chars: int = 60) -> str:
    return clip(orjson.dumps(value).decode(), chars)


def listing(items: Sequence[str], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_of(value: Any) -> int:
    return len(orjson.dumps(value))


def abbreviate(value: Any, room: int) -> Any:
    """The value itself if its JSON fits in about `room` bytes, else its outline, with `…` at each gap."""
    size = size_of(value)
    if size <= max(room, _SMALLEST_PART):
        return value
    if isinstance(value, str):
        kept = value[: max(0, len(value) * (room - _SMALLEST_PART) // size)]
        return f"{kept}… ({len(value):,} characters)"
    if not isinstance(value, list | dict) or room < 3 * _SMALLEST_PART:
        return f"… ({size:,} bytes)"
    if isinstance(value, list):
        parts = _share(value, room)
        return parts + ([f"… ({len(value) - len(parts):,} more)"] if len(parts) < len(value) else [])
    keys = [clip(key, 40) for key in islice(value, max(1, room // (3 * _SMALLEST_PART)))]
    room_each = _fair_share([size_of(item) for item in islice(value.values(), len(keys))], room - size_of(keys))
    fields = {key: abbreviate(item, room_each) for key, item in zip(keys, value.values(), strict=False)}
    return fields | ({"…": f"{len(value) - len(keys):,} more"} if len(keys) < len(value) else {})


def _share(items: list[Any], room: int) -> list[Any]:
    parts: list[Any] = []
    for item in items:
        if room < _SMALLEST_PART:
            break
        parts.append(abbreviate(item, room // min(2, len(items))))
        room -= size_of(parts[-1]) + 1
    return parts


def _fair_share(sizes: list[int], room: int) -> int:
    """The cap on each part that leaves the small parts whole."""
    for place, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - place) > room:
            return room // (len(sizes) - place)
        room -= size
    return max(sizes)
