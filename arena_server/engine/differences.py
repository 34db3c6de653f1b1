"""How one JSON value differs from the one before, in about as many characters as have changed.

A path is the keys from the top with "/" between, escaped as in a JSON Pointer. To rebuild the later value, apply
`unset`, `set`, `splice` (a list of `[start, count, items]`) and `append`, in that order. The last two take lists
or text.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import orjson

# What is done, where, and with what.
Edit = tuple[str, str, Any]

_SHORTEST_EDITED = 24  # As JSON. Anything shorter is given whole.
_SHIFTS_TRIED = 8
_ANCHOR_CHARS = 16


def differences(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for kind, path, value in _in_fields(before, after, ""):
        if kind == "unset":
            found.setdefault(kind, []).append(path)
        else:
            found.setdefault(kind, {})[path] = value
    return found


def applied(before: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    """The later value, from the earlier one and their differences. Neither is changed."""
    value: dict[str, Any] = orjson.loads(orjson.dumps(before))
    found = orjson.loads(orjson.dumps(found))

    def place(path: str) -> tuple[Any, Any]:
        holder: Any = value
        *parents, last = (key.replace("~1", "/").replace("~0", "~") for key in path.split("/"))
        for key in parents:
            holder = holder[int(key) if isinstance(holder, list) else key]
        return holder, int(last) if isinstance(holder, list) else last

    for holder, key in map(place, found.get("unset", ())):
        del holder[key]
    for path, new in found.get("set", {}).items():
        holder, key = place(path)
        holder[key] = new
    for path, splices in found.get("splice", {}).items():
        holder, key = place(path)
        for start, count, items in splices:
            holder[key] = holder[key][:start] + items + holder[key][start + count :]
    for path, items in found.get("append", {}).items():
        holder, key = place(path)
        holder[key] += items
    return value


def _edits(before: Any, after: Any, path: str) -> list[Edit]:
    if (text := orjson.dumps(after)) == orjson.dumps(before):
        return []
    ways: list[list[Edit]] = [[("set", path, after)]]
    if type(before) is type(after) and len(text) >= _SHORTEST_EDITED:
        if isinstance(after, dict):
            ways.append(_in_fields(before, after, f"{path}/"))
        elif isinstance(after, list | str):
            ways += _in_sequence(before, after, path)
    return min(ways, key=lambda edits: sum(len(orjson.dumps(edit[1:])) for edit in edits))


def _in_fields(before: dict[str, Any], after: dict[str, Any], prefix: str) -> list[Edit]:
    def path(key: str) -> str:
        return prefix + key.replace("~", "~0").replace("/", "~1")

    edits: list[Edit] = [("unset", path(key), None) for key in before if key not in after]
    for key, value in after.items():
        edits += _edits(before[key], value, path(key)) if key in before else [("set", path(key), value)]
    return edits


def _in_sequence(before: Any, after: Any, path: str) -> Iterator[list[Edit]]:
    # Items are compared as text, in which 0 is not false.
    old, new = (one if isinstance(one, str) else list(map(orjson.dumps, one)) for one in (before, after))
    same = _common_start(old, new)
    if same == len(old):
        yield [("append", path, after[same:])]
        return
    ending = _common_start(old[same:][::-1], new[same:][::-1])
    yield [("splice", path, [[same, len(old) - same - ending, after[same : len(new) - ending]]])]
    # A log that keeps only its latest lines, oldest or newest first.
    if dropped := _shift(old, new):
        yield [("splice", path, [[0, dropped, after[:0]]]), ("append", path, after[len(old) - dropped :])]
    if added := _shift(new, old):
        kept = len(new) - added
        yield [("splice", path, [[kept, len(old) - kept, after[:0]], [0, 0, after[:added]]])]
    if isinstance(after, list) and len(new) >= len(old):
        changed = (at for at in range(same, len(old)) if old[at] != new[at])
        edits = [edit for at in changed for edit in _edits(before[at], after[at], f"{path}/{at}")]
        yield edits + [("append", path, after[len(old) :])] * (len(new) > len(old))


def _common_start(one: Sequence[Any], other: Sequence[Any]) -> int:
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])


def _shift(old: Any, new: Any) -> int | None:
    """How much to drop from the front of `old`, so that `new` starts with the rest."""
    at = 0
    with suppress(ValueError, IndexError):
        for _ in range(_SHIFTS_TRIED):
            at = old.index(new[:_ANCHOR_CHARS] if isinstance(new, str) else new[0], at + 1)
            if old[at:] == new[: len(old) - at]:
                return int(at)
    return None
