"""Which of a source's top-level declarations a function can reach, going by the names that they mention."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from arena_server.engine.source.syntax import declarators, parse, text_of

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_INERT = ("comment", "empty_statement")


def descendants(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.named_children


def bound_names(pattern: Node | None) -> set[str]:
    """The variables that a parameter list or the left of a declaration makes."""
    if pattern is None:
        return set()
    if pattern.type in _NAMES:
        return {text_of(pattern)}
    if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
        return bound_names(pattern.child_by_field_name("left"))
    if pattern.type == "pair_pattern":
        return bound_names(pattern.child_by_field_name("value"))
    return {name for child in pattern.named_children for name in bound_names(child)}


def is_function(declaration: Node) -> bool:
    """If not, the declaration runs code when the source is loaded."""
    return (declaration.child_by_field_name("value") or declaration).type in FUNCTIONS


class Outline:
    def __init__(self, source: str) -> None:
        program = parse(source.encode())
        self._declarations: dict[str, list[Node]] = {}
        self._mentioned: dict[Node, set[Node]] = {}
        self.statements: list[Node] = [program] if program.has_error else []  # Those that declare nothing.
        for statement in program.named_children:
            if named := declarators(statement) or [statement] * statement.type.endswith("_declaration"):
                for declaration in named:
                    for name in bound_names(declaration.child_by_field_name("name")):
                        self._declarations.setdefault(name, []).append(declaration)
            elif statement.type not in _INERT and text_of(statement).strip("'\";") != "use strict":
                self.statements.append(statement)

    @property
    def declarations(self) -> list[Node]:
        return self.declared(self._declarations)

    def declared(self, names: Iterable[str]) -> list[Node]:
        return [declaration for name in names for declaration in self._declarations.get(name, ())]

    def reached_from(self, roots: Iterable[Node]) -> set[Node]:
        """The roots are included. A local variable that shadows a top-level name counts as a mention of it."""
        waiting = list(roots)
        reached = set(waiting)
        while waiting:
            if (root := waiting.pop()) not in self._mentioned:
                names = {text_of(node) for node in descendants(root) if node.type in _NAMES}
                self._mentioned[root] = set(self.declared(names))
            waiting += (found := self._mentioned[root] - reached)
            reached |= found
        return reached
