"""The top-level statements of a JavaScript file."""

from typing import NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_NAMED_DECLARATIONS = ("function_declaration", "generator_function_declaration", "class_declaration")


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


def parse(source: bytes) -> Node:
    return Parser(_JAVASCRIPT).parse(source).root_node


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def declared_names(statement: Node) -> list[str]:
    if statement.type == "export_statement":
        statement = statement.child_by_field_name("declaration") or statement
    if statement.type in _NAMED_DECLARATIONS:
        return [text_of(statement.child_by_field_name("name"))]
    return [text_of(declarator.child_by_field_name("name")) for declarator in declarators(statement)]


def top_level_names(program: Node) -> set[str]:
    return {name for statement in program.named_children for name in declared_names(statement)}


def apply_edits(source: bytes, edits: list[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [source[position : edit.start], edit.text]
        position = edit.end
    return b"".join([*pieces, source[position:]]).decode()


def declarators(statement: Node) -> list[Node]:
    return [child for child in statement.named_children if child.type == "variable_declarator"]
