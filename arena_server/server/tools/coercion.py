"""Reads arguments as clients really send them: numbers and lists as JSON text, and an action such as "3" as a number.

A value changes only if the schema has no place for it as it is, so text that looks like JSON stays text.
"""

from contextlib import suppress
from typing import Any

import orjson

_SCHEMA_TYPES = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
}
# A number is never meant as a program, and only the game knows what an input should be.
_TAKEN_AS_GIVEN = ("source", "code", "input")


def coerce_arguments(given: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Null means left out. What cannot be read is passed on as it came, for validation to refuse."""
    known = schema["properties"]
    return {
        name: _coerce(value, known[name]) if name in known and name not in _TAKEN_AS_GIVEN else value
        for name, value in given.items()
        if value is not None
    }


def _coerce(value: Any, schema: dict[str, Any]) -> Any:
    branches = {branch.get("type"): branch for branch in schema.get("anyOf", [schema])}

    def fits(candidate: Any) -> bool:
        return None in branches or not _SCHEMA_TYPES.get(type(candidate), set()).isdisjoint(branches)

    if isinstance(value, str) and not fits(value):
        with suppress(orjson.JSONDecodeError):
            decoded = _whole(orjson.loads(value))
            value = decoded if fits(decoded) else value
    value = _whole(value)
    if type(value) is int and not fits(value) and "string" in branches:
        return str(value)
    if isinstance(value, list) and "array" in branches:
        return [_coerce(item, branches["array"].get("items", {})) for item in value]
    return value


def _whole(value: Any) -> Any:
    """To JSON Schema, 3.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
