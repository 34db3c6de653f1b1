"""Marks the top-level constants that need not be built for each call. The prelude's tables.js shares the large ones.

This runs in the game's worker. Calls stay apart even if it misreads a source, since what is shared is read-only.
"""

from tree_sitter import Node

from arena_server.engine.source.reachability import Outline, is_function
from arena_server.engine.source.syntax import Edit, apply_edits, text_of

_PRIMITIVES = ("false", "null", "number", "string", "true")
# Building one of these costs nothing, and a class would lose its name.
_SIMPLE = (*_PRIMITIVES, "class", "generator_function", "regex")
_MOST_MARKED = 64  # The longest. Following what each one reads counts against a time limit.


def marked_tables(source: str) -> tuple[str, list[tuple[int, list[int]]]] | None:
    """The source with `__table(number, () => value)` on the same lines, and for each number those that it reads."""
    outline = Outline(source)
    if "__table" in source or any(statement.has_error for statement in outline.statements):
        return None
    values = {one: one.child_by_field_name("value") for one in outline.declarations if _is_constant(one)}
    built = [(one, value) for one, value in values.items() if value and value.type not in _SIMPLE]
    marked = dict(sorted(built, key=lambda pair: pair[1].start_byte - pair[1].end_byte)[:_MOST_MARKED])
    numbers = {one: number for number, one in enumerate(marked)}
    needs = []
    for declaration, number in numbers.items():
        # If building it could change something that is not shared, that has to be done for each call.
        read = [one for one in outline.reached_from([declaration]) - {declaration} if not is_function(one)]
        if all(one in marked or _is_primitive(values.get(one)) for one in read):
            needs.append((number, sorted(numbers[one] for one in read if one in numbers)))
    edits = [
        edit
        for declaration, value in marked.items()
        for edit in (
            Edit(value.start_byte, value.start_byte, b"__table(%d, () => (" % numbers[declaration]),
            Edit(value.end_byte, value.end_byte, b"))"),
        )
    ]
    return (apply_edits(source.encode(), edits), needs) if needs else None


def _is_constant(declaration: Node) -> bool:
    name, statement = declaration.child_by_field_name("name"), declaration.parent
    is_const = statement is not None and text_of(statement.child_by_field_name("kind")) == "const"
    return is_const and name is not None and name.type == "identifier" and not is_function(declaration)


def _is_primitive(value: Node | None) -> bool:
    return value is not None and value.type in _PRIMITIVES
