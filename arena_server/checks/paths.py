"""Paths into JSON values: listing them, editing at them and finding where two values differ."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import orjson

from arena_server.checks.formatting import clip

# A list's index is an int and an object's key a str.
Path = tuple[str | int, ...]
ABSENT: Any = object()

_SAMPLED_NODES = 10_000
_SAMPLED_MEMBERS = 1000


def dotted(path: Path) -> str:
    return clip(".".join(map(str, path))) or "(the whole value)"


def text_of(value: Any) -> str:
    return orjson.dumps(value).decode()


def nodes(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every part of a value, each container before what it holds."""
    stack = [(path, value)]
    while stack:
        path, value = stack.pop()
        yield path, value
        if isinstance(value, dict):
            stack += [((*path, key), item) for key, item in reversed(value.items())]
        elif isinstance(value, list):
            stack += [((*path, index), value[index]) for index in range(len(value) - 1, -1, -1)]


def fields_of(value: Any, chars: int) -> Iterator[tuple[Path, Any]]:
    """As `nodes`, for a value whose JSON has `chars` characters. Of a very large one, an even sample."""
    return nodes(value) if chars <= _SAMPLED_NODES else _thinned(value, (), _SAMPLED_NODES)


def _thinned(value: Any, path: Path, room: int) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if is_leaf(value) or not value:
        return
    keys: list[Any] = list(value if isinstance(value, dict) else range(len(value)))
    most = max(4, min(room, _SAMPLED_MEMBERS))
    if len(keys) > most:
        keys = [*keys[: -1 : -(-len(keys) // most)], keys[-1]]
    containers = sum(not is_leaf(value[key]) for key in keys)
    for key in keys if room > 0 else ():
        yield from _thinned(value[key], (*path, key), room // max(1, containers) - 1)


def is_leaf(value: Any) -> bool:
    return not isinstance(value, dict | list)


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        in_list = isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value)
        if not (in_list or (isinstance(value, dict) and key in value)):
            return ABSENT
        value = value[key]
    return value


def edited(text: str, edits: Mapping[Path, Any]) -> str:
    """No path may lie below another."""
    root = [orjson.loads(text)]
    for path, value in edits.items():
        *above, last = (0, *path)
        value_at(root, tuple(above))[last] = value
    return text_of(root[0])


def outline(value: Any) -> list[int]:
    """The sizes of a value's containers, whatever their keys."""
    return sorted(len(part) for _, part in nodes(value) if not is_leaf(part))


class Change(NamedTuple):
    path: Path
    # "size": more or fewer members. "keys": an object has as many, but by other names or in another order.
    kind: Literal["value", "size", "keys"]
    before: Any
    after: Any


def changes(before: Any, after: Any, path: Path = ()) -> Iterator[Change]:
    if isinstance(before, list) and isinstance(after, list):
        if len(before) != len(after):
            yield Change(path, "size", before, after)
            return
        pairs: Iterator[tuple[Any, Any, Any]] = zip(range(len(before)), before, after, strict=True)
    elif isinstance(before, dict) and isinstance(after, dict):
        if list(before) != list(after):
            yield Change(path, "keys" if outline(before) == outline(after) else "size", before, after)
        pairs = ((key, item, after[key]) for key, item in before.items() if key in after)
    else:
        if not same(before, after):
            yield Change(
                path, "size" if isinstance(before, list) or isinstance(after, list) else "value", before, after
            )
        return
    for key, first, second in pairs:
        if not same(first, second):
            yield from changes(first, second, (*path, key))


def same(first: Any, second: Any) -> bool:
    """Python's == takes true for 1 and ignores the order of keys."""
    return bool(first == second) and orjson.dumps(first) == orjson.dumps(second)


def differing_paths(first: Any, second: Any) -> list[Path]:
    """As `changes`, but naming the keys that only one side has."""
    found: list[Path] = []
    for change in changes(first, second):
        both_objects = isinstance(change.before, dict) and isinstance(change.after, dict)
        lone_keys = sorted(change.before.keys() ^ change.after.keys()) if both_objects else []
        found += [(*change.path, key) for key in lone_keys] or [change.path]
    return found
