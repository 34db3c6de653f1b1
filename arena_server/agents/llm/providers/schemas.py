"""Fits a JSON schema to the keywords that a provider takes. The server checks a reply against the whole of it."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import orjson

from arena_server.agents.llm.providers.dialect import Json
from arena_server.agents.llm.reply import JSON_TYPES, object_of


def rewritten(schema: Json, change: Callable[[Json], Json]) -> Json:
    """With `change` applied to the schema and to each schema inside it."""
    inner: Json = {}
    if "properties" in schema:
        inner["properties"] = {name: rewritten(part, change) for name, part in schema["properties"].items()}
    if "items" in schema:
        inner["items"] = rewritten(schema["items"], change)
    if "anyOf" in schema:
        inner["anyOf"] = [rewritten(part, change) for part in schema["anyOf"]]
    return change(schema | inner)


def described(schema: Json, keywords: Collection[str], enum_types: Collection[type]) -> Json:
    """Moves `keywords` into the description, where the model can still read them, and so too an enum of other types."""
    moved = {key: value for key, value in schema.items() if key in keywords}
    kept = {key: value for key, value in schema.items() if key not in keywords}
    if any(type(value) not in enum_types for value in schema.get("enum", ())):
        moved, kept = {"enum": schema["enum"]}, _shape_of_any(schema["enum"])
    return kept | {"description": f"It must also fit {orjson.dumps(moved).decode()}."} if moved else kept


def is_open_object(schema: Json) -> bool:
    return schema.get("additionalProperties") is True


def is_closed(schema: Json) -> bool:
    """Whether every object in it lists its properties."""
    return rewritten(schema, lambda part: {} if is_open_object(part) else part) == schema


def _shape_of_any(values: Iterable[Any]) -> Json:
    shapes = list({orjson.dumps(shape): shape for shape in map(_shape_of, values)}.values())
    return {"anyOf": shapes} if len(shapes) > 1 else shapes[0]


def _shape_of(value: Any) -> Json:
    if isinstance(value, dict):
        return object_of({name: _shape_of(part) for name, part in value.items()})
    if isinstance(value, list):
        return {"type": "array", "items": _shape_of_any(value or [None])}
    return {"type": JSON_TYPES.get(type(value), "null")}
