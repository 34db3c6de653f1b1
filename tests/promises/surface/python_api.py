"""Turns functions and classes into the names and facts that compare.py reads."""

import inspect
import re
from inspect import Parameter

from tests.promises.surface.describe import inside

_PROTOCOL_METHODS = {"__enter__", "__exit__", "__iter__", "__len__", "__getitem__", "__call__"}
_OURS = ("arena_", "tests.")


def of_function(name, function):
    found = {name: {}}
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        if stars := {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}.get(parameter.kind):
            found[inside(name, f"parameter {stars}")] = {}
            continue
        facts = {"required": True} if parameter.default is Parameter.empty else {"default": repr(parameter.default)}
        if parameter.kind != Parameter.KEYWORD_ONLY:
            facts["position"] = position
        if parameter.kind == Parameter.POSITIONAL_ONLY:
            facts["demands"] = ["to be passed by position"]
        found[inside(name, f"parameter {parameter.name}")] = facts
    return found


def of_class(name, cls, manual, *, implemented=False):
    """Its documented members. If users implement it, a new member is one more thing that they must write."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith(_OURS)]
    has_constructor = any("__init__" in vars(base) for base in ours) or hasattr(cls, "model_fields")
    is_made_by_users = re.search(rf"\b{cls.__name__}\(", manual) and has_constructor and not implemented
    found = of_function(name, cls) if is_made_by_users else {name: {}}
    for base in cls.__mro__[1:-1]:
        if base not in ours and base.__module__.startswith(("builtins", "gymnasium", "pettingzoo", "torch")):
            found[inside(name, f"base class {base.__name__}")] = {}
    for member in sorted({member for base in ours for member in _members(base)}):
        documented = not member.startswith("_") and re.search(rf"\b{member}\b", manual)
        if documented or member in _PROTOCOL_METHODS or (implemented and not member.startswith("_")):
            here, value = inside(name, member), getattr(cls, member, None)
            found |= of_function(here, value) if inspect.isroutine(value) and documented else {here: {}}
            found[here] = {"is": "a method" if inspect.isroutine(value) else "a value"}
            found[here] |= {"required": True} if implemented else {}
            found[here] |= {"position": cls._fields.index(member)} if member in getattr(cls, "_fields", ()) else {}
    return found


def _members(cls):
    assigned = re.findall(r"\bself\.(\w+)(?=(?::[^=\n]+|(?:, self\.\w+)*) = )", _source(cls))
    return {*vars(cls), *inspect.get_annotations(cls), *assigned}


def _source(cls):
    """Of its methods, since finding a class's own source parses its whole file."""
    methods = [one for one in vars(cls).values() if inspect.isfunction(one)]
    return "".join(
        inspect.getsource(one) for one in methods if inspect.unwrap(one).__code__.co_filename.endswith(".py")
    )


def of_module(module, manual, implemented=()):
    found = {module.__name__: {}}
    for word in module.__all__:
        name, value = inside(module.__name__, word), getattr(module, word)
        if inspect.isclass(value):
            found |= of_class(name, value, manual, implemented=word in implemented)
        else:
            found |= of_function(name, value) if callable(value) else {name: {}}
    return found
