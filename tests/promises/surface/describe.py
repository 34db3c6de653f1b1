"""Turns JSON Schemas, commands, routes and replies into the names and facts that compare.py reads."""

import json
import math
import re
from enum import Enum, EnumType
from pathlib import Path
from typing import Literal, get_args, get_origin

from tests.promises.surface.compare import INSIDE

_ANY_TYPE = ["array", "boolean", "null", "number", "object", "string"]
_BOUNDS = {
    "maximum": "at most",
    "minimum": "at least",
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), "longest"),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), "shortest"),
}
_OPEN_BOUNDS = {"exclusiveMaximum": ("at most", -math.inf), "exclusiveMinimum": ("at least", math.inf)}
_NO_CONSTRAINT = {"title", "description", "examples", "deprecated", "default"}
_UNDERSTOOD = {
    *_BOUNDS,
    *_OPEN_BOUNDS,
    *_NO_CONSTRAINT,
    *("type", "enum", "const", "items", "properties", "required", "additionalProperties"),
}


def inside(*names):
    return INSIDE.join(names)


def _of_schema(name, schema, definitions, **facts):
    """Each type that a value may have is a name of its own, so one more is an addition."""
    if schema is True or schema.keys() <= _NO_CONSTRAINT:
        return {name: {**facts, "any type": True}}
    found = {name: facts}
    for kind, branch in _branches(schema, definitions):
        here = inside(name, kind)
        assert here not in found, f"{name} has two branches of one type, which this cannot compare"
        found[here] = _constraints(branch)
        if kind == "array":
            found |= _of_schema(inside(here, "item"), branch.get("items", True), definitions)
        if kind == "object":
            found |= _of_properties(here, branch, definitions)
    return found


def of_arguments(name, schema, word="argument"):
    return {name: {}} | _of_properties(name, schema, schema.get("$defs"), word)


def _of_properties(name, schema, definitions, word="key"):
    found = {}
    for key, inner in schema.get("properties", {}).items():
        facts = {"required": True} if key in schema.get("required", ()) else {"default": inner.get("default")}
        found |= _of_schema(inside(name, f"{word} {key}"), inner, definitions, **facts)
    if (others := schema.get("additionalProperties", True)) is not False:
        found |= _of_schema(inside(name, f"any other {word}"), others, definitions)
    return found


def _branches(schema, definitions):
    if "$ref" in schema:
        yield from _branches(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    elif branches := schema.get("anyOf") or schema.get("oneOf"):
        for branch in branches:
            yield from _branches(branch, definitions)
    else:
        kinds = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", _ANY_TYPE)
        yield from ((kind, schema) for kind in [*kinds, *["integer"] * ("number" in kinds)])


def _constraints(schema):
    facts = {fact: schema[word] for word, fact in _BOUNDS.items() if word in schema}
    facts |= {fact: math.nextafter(schema[word], way) for word, (fact, way) in _OPEN_BOUNDS.items() if word in schema}
    if "enum" in schema or "const" in schema:
        facts["choices"] = schema.get("enum") or [schema["const"]]
    if demands := [f"{word} {json.dumps(value)}" for word, value in schema.items() if word not in _UNDERSTOOD]:
        facts["demands"] = demands
    return facts


def of_command(name, command):
    found = {name: {}}
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for position, argument in enumerate(arguments, 1):
        found |= _of_parameter(inside(name, f"argument {position}"), argument)
    for option in command.params:
        for flag in () if option in arguments else (*option.opts, *option.secondary_opts):
            found |= _of_parameter(inside(name, flag), option)
    for word, inner in getattr(command, "commands", {}).items():
        found |= of_command(inside(name, word), inner)
    return found


def _of_parameter(name, parameter):
    kind, declared = parameter.type_descriptor.annotation, parameter.type_descriptor.parameter_info
    kind = get_args(kind)[0] if get_origin(kind) is list else kind
    facts = {"required": True} if parameter.required else {"default": _plain(parameter.default)}
    facts["is"] = "a switch" if getattr(parameter, "is_flag", False) else "a value"
    bounds = {"at least": parameter.min, "at most": parameter.max}
    facts |= {fact: bound for fact, bound in bounds.items() if bound is not None}
    if get_origin(kind) is Literal or isinstance(kind, EnumType):
        facts["choices"] = _plain(get_args(kind) or list(kind))
    demands = {
        "a number": kind in (int, float),
        "a whole number": kind is int,
        "a path that exists": declared.exists,
        "a folder": not declared.file_okay,
        "a file": not declared.dir_okay,
    }
    if any(demands.values()):
        facts["demands"] = [demand for demand, holds in demands.items() if holds]
    variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar or []
    extras = [*(f"variable {one}" for one in variables), *["repeating"] * (parameter.multiple or parameter.nargs < 0)]
    return {name: facts} | {inside(name, extra): {} for extra in extras}


def _plain(value):
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.value if isinstance(value, Enum) else str(value) if isinstance(value, Path) else value


def of_routes(routes):
    """A client never sees what a path's parameter is called."""
    found = {}
    for route in routes:
        name = "route " + re.sub(r"\{[^}]*\}", "…", route.path)
        found[name] = {}
        found |= {inside(name, method): {} for method in sorted(getattr(route, "methods", None) or ())}
        if ":path}" in route.path:
            found[inside(name, "slashes in its parameter")] = {}
    return found


def of_reply(name, value, opaque=()):
    """The keys of a reply, of all items of its lists, but not of what is under an `opaque` key."""
    found = {name: {}}
    if isinstance(value, list):
        for item in value:
            found |= of_reply(name, item, opaque)
    elif isinstance(value, dict):
        for key, inner in value.items():
            found |= of_reply(inside(name, key), None if key in opaque else inner, opaque)
    return found


def of_words(kind, words):
    return {f"{kind} {word}": {} for word in words}
