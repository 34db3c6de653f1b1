"""The first difference between a row and its replay."""

import json
from dataclasses import dataclass
from typing import Any

from arena_server.errors import ArenaError

_SHOWN_CHARS = 200


@dataclass(frozen=True)
class Difference:
    """A file whose rows are missing or torn has no field and no values."""

    file: str
    line: int
    match_id: str | None = None
    field: str | None = None
    found: Any = None
    expected: Any = None
    problem: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.problem}"


class MismatchError(ArenaError):
    def __init__(self, difference: Difference) -> None:
        super().__init__("invalid_arguments", f"{difference}.")
        self.difference = difference


def shown(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "..."


def first_difference(path: str, found: Any, expected: Any) -> tuple[str, Any, Any] | None:
    """The innermost path and its two values. As in JSON, 1 is 1.0 and is not true, and keys have no order."""
    if isinstance(found, dict) and isinstance(expected, dict) and found.keys() == expected.keys():
        parts = (first_difference(f"{path}.{key}", found[key], value) for key, value in expected.items())
    elif isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        parts = (first_difference(f"{path}[{n}]", found[n], value) for n, value in enumerate(expected))
    else:
        same = found == expected and isinstance(found, bool) == isinstance(expected, bool)
        return None if same else (path, found, expected)
    return next(filter(None, parts), None)
