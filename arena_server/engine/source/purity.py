"""Reads a source to see whether some of a game's functions write to anything that they did not make themselves.

If they do not, their calls can share one state and one instance of the source, and none can affect another.
The reading is cautious: what it does not recognise counts as a write. It is meant for
honest code, and code that hides a write on purpose can get past it, so live matches do not rely on it.
"""

import re
from functools import lru_cache

from tree_sitter import Node

from arena_server.engine.source.reachability import FUNCTIONS, Outline, bound_names, descendants, is_function
from arena_server.engine.source.syntax import declarators, text_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MUTATORS = _words("add clear copyWithin delete fill pop push reverse set shift sort splice unshift")
_COPIERS = _words(
    """concat entries filter flat flatMap from fromEntries keys map of slice split toReversed toSorted toSpliced values
    with"""
)
_CALLS_BACK_AT_ONCE = _words("every filter find findIndex flatMap forEach from map reduce some sort toSorted")
_ITERATORS = _words("entries keys matchAll values")
_COLLECTORS = _words("Array.from Map Object.fromEntries Set")
_UNREADABLE_NAMES = _words("Function Iterator Proxy Reflect RegExp WeakMap WeakSet arguments eval globalThis")
_UNREADABLE_PROPERTIES = _words(
    """__defineGetter__ __defineSetter__ apply assign bind call compile constructor defineProperties defineProperty
    freeze getOrInsert getOrInsertComputed next preventExtensions seal setPrototypeOf"""
)
_UNREADABLE_SYNTAX = _words("class class_declaration generator_function generator_function_declaration with_statement")
_DATA = _words("array binary_expression false null number object string template_string true")
_PATTERNS = _words("array_pattern object_pattern rest_pattern parenthesized_expression")
_WRITTEN_FIELD = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
}


def views_are_pure(source: str) -> bool:
    return are_pure(source, "observe", "legal_actions")


@lru_cache(maxsize=64)
def are_pure(source: str, *functions: str) -> bool:
    outline = Outline(source)
    # All of it, since code that the views never name could hand them a function.
    at_load = outline.reached_from(declaration for declaration in outline.declarations if not is_function(declaration))
    reached = at_load | outline.reached_from(outline.declared(functions))
    if outline.statements or any(_imitates_a_built_in(node) for one in reached for node in descendants(one)):
        return False
    return all(
        _is_harmless(node, at_load=declaration in at_load)
        for declaration in reached
        for node in descendants(declaration)
    )


def init_ignores_its_seed(source: str) -> bool:
    """Whether a deal depends on nothing but the seat count and what `init` draws."""
    outline = Outline(source)
    nodes = [node for root in {*outline.declarations, *outline.statements} for node in descendants(root)]
    names = [text_of(node) for node in nodes if node.type.endswith(("identifier", "identifier_pattern"))]
    hidden = any(name in ("Function", "arguments", "eval") or "\\" in name for name in names)
    declared = outline.declared(["init"])
    hidden |= any(statement.has_error for statement in outline.statements)
    # A second mention of `init` could replace it.
    if hidden or names.count("init") != 1 or not declared or not is_function(declared[0]):
        return False
    function = declared[0].child_by_field_name("value") or declared[0]
    listed = function.child_by_field_name("parameters")
    parameters = listed.named_children if listed else [function.child_by_field_name("parameter")]
    first = next((one for one in parameters if one and one.type != "comment"), None)
    mentions = [node for node in descendants(function) if text_of(node) == text_of(first) and not node.children]
    return first is None or (first.type == "identifier" and len(mentions) == 1)


def _imitates_a_built_in(node: Node) -> bool:
    """A method of the author's that is called `of` or `slice` need not make a copy."""
    name, value = node.child_by_field_name("key") or node.child_by_field_name("name"), node.child_by_field_name("value")
    if node.type == "shorthand_property_identifier":
        name = node
    elif node.type == "assignment_expression":
        name = (node.child_by_field_name("left") or node).child_by_field_name("property")
    elif node.type not in ("pair", "method_definition") or (value and value.type in _DATA):
        return False
    return text_of(name).strip("'\"") in _COPIERS | _MUTATORS | _CALLS_BACK_AT_ONCE


def _is_harmless(node: Node, *, at_load: bool) -> bool:
    """What code makes `at_load` outlives a call, so a closure or a cursor from it could carry something."""
    field = node.child_by_field_name
    match node.type:
        case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
            return _may_write(field(_WRITTEN_FIELD[node.type]), at_load)
        case "unary_expression" if text_of(field("operator")) == "delete":
            return _may_write(field("argument"), at_load)
        case "for_in_statement" if field("kind") is None:
            return _may_write(field("left"), at_load)
        case "property_identifier" | "shorthand_property_identifier_pattern" if text_of(node) in _MUTATORS:
            return _is_key(node) or (_method(_called_by(node)) in _MUTATORS and _is_own(_receiver(node), at_load))
        case "property_identifier" | "shorthand_property_identifier_pattern":
            return _is_key(node) or text_of(node) not in _UNREADABLE_PROPERTIES
        case "identifier":
            return text_of(node) not in _UNREADABLE_NAMES
        case "call_expression":
            callee = field("function")
            named = callee is not None and callee.type != "subscript_expression"
            return named and not (at_load and _may_keep_an_iterator(node))
        case "regex_flags":
            return not (at_load and re.search("[gy]", text_of(node)))
    return node.type not in _UNREADABLE_SYNTAX


def _is_key(name: Node) -> bool:
    """As in `{ call: true }`, which only names a field."""
    return name.parent is not None and name.parent.type == "pair"


def _receiver(name: Node) -> Node | None:
    return name.parent and name.parent.child_by_field_name("object")


def _called_by(name: Node) -> Node | None:
    return name.parent and name.parent.parent


def _method(call: Node | None) -> str:
    callee = call.child_by_field_name("function") if call and call.type == "call_expression" else None
    return text_of(callee and callee.child_by_field_name("property"))


def _may_keep_an_iterator(call: Node) -> bool:
    """Reading an iterator uses it up, so it must be read where it is made."""
    callee, user = call.child_by_field_name("function"), call.parent
    if _method(call) not in _ITERATORS or text_of(callee and callee.child_by_field_name("object")) == "Object":
        return False
    if user and user.parent and user.type == "arguments":
        taker = user.parent.child_by_field_name("function") or user.parent.child_by_field_name("constructor")
        return text_of(taker) not in _COLLECTORS
    return user is None or user.type not in ("spread_element", "for_in_statement")


def _may_write(target: Node | None, at_load: bool) -> bool:
    if target is None:
        return False
    if target.type in ("member_expression", "subscript_expression"):
        return _is_own(target.child_by_field_name("object"), at_load)
    if target.type in _PATTERNS:
        return all(_may_write(part, at_load) for part in target.named_children)
    return target.type == "identifier" and _local_declaration(target, at_load) is not None


def _is_own(value: Node | None, at_load: bool) -> bool:
    """Whether the expression gives a container that this very call made."""
    if value is None:
        return False
    if value.type == "identifier":
        found = _local_declaration(value, at_load)
        constant = found and found.parent and text_of(found.parent.child_by_field_name("kind")) == "const"
        alone = found and text_of(found.child_by_field_name("name")) == text_of(value)
        initial = found.child_by_field_name("value") if found and constant and alone else None
        return initial is not None and initial.end_byte <= value.start_byte and _is_own(initial, at_load)
    if value.type == "new_expression":
        return re.fullmatch(r"Set|Map|\w*Array", text_of(value.child_by_field_name("constructor"))) is not None
    if value.type == "call_expression":
        callee = value.child_by_field_name("function")
        if _method(value) in ("fill", "reverse", "sort"):
            return _is_own(callee and callee.child_by_field_name("object"), at_load)
        return _method(value) in _COPIERS or text_of(callee) in ("Array", "structuredClone")
    return value.type in ("array", "object")


def _local_declaration(variable: Node, at_load: bool) -> Node | None:
    """None for a variable of the top level, or one that a closure could keep."""
    name, scope = text_of(variable), variable.parent
    while scope is not None and scope.type != "program":
        for declarator in (one for statement in scope.named_children for one in declarators(statement)):
            if name in bound_names(declarator.child_by_field_name("name")):
                return declarator
        field = scope.child_by_field_name
        if name in bound_names(field("parameters") or field("parameter") or (field("kind") and field("left"))):
            return scope
        called_at_once = scope.parent is not None and _method(scope.parent.parent) in _CALLS_BACK_AT_ONCE
        if at_load and scope.type in FUNCTIONS and not called_at_once:
            return None
        scope = scope.parent
    return None
