"""What a game's rules use that the JavaScript standard leaves to the engine."""

import re

from tree_sitter import Node

from arena_server.engine.source.reachability import Outline, descendants
from arena_server.engine.source.syntax import text_of

_RULES = ("init", "legal_actions", "observe", "step", "action_inputs", "check_input", "sample_state")
_APPROXIMATE = re.compile(r"a?(sin|cos|tan)h?|atan2|cbrt|exp|expm1|hypot|log(10|1p|2)?|pow")
_BY_LOCALE = ("localeCompare", "toLocaleLowerCase", "toLocaleString", "toLocaleUpperCase")
_ONLY_IN_QUICKJS = ("atob", "btoa")


def engine_dependent_features(source: str) -> list[str]:
    """`render` is left out, since no episode depends on it."""
    outline, found = Outline(source), set()
    for declaration in outline.reached_from([*outline.declared(_RULES), *outline.statements]):
        for node in descendants(declaration):
            field, name = node.child_by_field_name, text_of(node) if node.type.endswith("identifier") else ""
            if node.type == "member_expression" and text_of(field("object")) == "Math":
                found |= {text_of(node)} if _APPROXIMATE.fullmatch(text_of(field("property"))) else set()
            elif node.type == "variable_declarator" and text_of(field("value")) == "Math":
                found.add("Math, under another name")
            elif text_of(field("operator")) in ("**", "**=") and text_of(field("left")) != "2":
                found.add("**")
            elif _sorts_at_random(node):
                found.add("a sort whose order is drawn at random")
            elif name in _BY_LOCALE + _ONLY_IN_QUICKJS:
                found.add(name)
    return sorted(found)


def _sorts_at_random(node: Node) -> bool:
    """Engines sort by different methods, which only a consistent order hides."""
    callee = node.child_by_field_name("function")
    sorts = callee is not None and text_of(callee.child_by_field_name("property")) in ("sort", "toSorted")
    return sorts and "random" in text_of(node.child_by_field_name("arguments"))
