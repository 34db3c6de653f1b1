"""Rewrites a source so that it reports what it runs. The result plays the same, and keeps every line's number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from arena_server.checks.formatting import clip
from arena_server.engine.source.reachability import FUNCTIONS, Outline, descendants
from arena_server.engine.source.syntax import Edit, apply_edits, text_of

PROBE_NAMES = ("$arenaCondition", "$arenaSite")
MARK = "$arenaMark"

_CONDITION, _SITE = PROBE_NAMES
_CODE_CHARS = 120
_LOGICAL = ("&&", "||")
_COMPARISONS = ("==", "===", "!=", "!==", "<", "<=", ">", ">=")
_BRANCHES = ("if_statement", "ternary_expression")
_LOOPS = ("while_statement", "do_statement")
_WRITERS = ("push", "unshift", "splice", "concat", "add", "set")

# The text to put before and after a node.
Wrapping = tuple[str, str]


class Place(NamedTuple):
    line: int
    code: str

    @classmethod
    def of(cls, node: Node) -> "Place":
        return cls(node.start_point.row + 1, clip(" ".join(text_of(node).split()), _CODE_CHARS))


class Probe(NamedTuple):
    """Probe `n` has the outcomes `2n`, for true or entered, and `2n + 1`."""

    place: Place
    # Only a "branch" or a "block" that never ran is worth telling the author of.
    kind: Literal["branch", "block", "other"]
    in_view: bool


class Site(NamedTuple):
    place: Place
    is_reveal: bool  # Otherwise it is a use of `random`.


class Mark(NamedTuple):
    place: Place
    name: str | None  # What it writes to, or None for a draw.
    is_variable: bool = False


class Instrumented:
    """Records the conditions and blocks that run, and which call of `reveal` or `random` is made."""

    def __init__(self, source: str) -> None:
        outline = Outline(source)
        self.probes: list[Probe] = []
        self.sites: list[Site] = []
        self._views = outline.reached_from(outline.declared(["observe", "legal_actions"]))
        self._played = self._views | outline.reached_from(outline.declared(["init", "step"]))
        roots = sorted({*outline.declarations, *outline.statements}, key=lambda node: node.start_byte)
        self.source = _wrapped(source, roots, self._wrapping)

    def _wrapping(self, node: Node, root: Node) -> Wrapping | None:
        if node.type == "identifier" and text_of(node) in ("reveal", "random") and (use := _use_of(node)):
            self.sites.append(Site(Place.of(use), text_of(node) == "reveal"))
            return f' {_SITE}("{len(self.sites) - 1}", ', ")"
        if root not in self._played:
            return None
        probe = f" {_CONDITION}({2 * len(self.probes)}, "
        if kind := _condition_kind(node):
            self.probes.append(Probe(Place.of(node), kind, root in self._views))
            return f"{probe}(", "))"
        if owner := _block_entered_by(node):
            is_guard = node.type == "throw_statement"
            head = Place.of(owner)._replace(code=clip(text_of(owner).split("\n")[0].strip(), _CODE_CHARS))
            self.probes.append(Probe(head, "other" if is_guard else "block", root in self._views))
            return f"{probe}1);", ""
        return None


class Marked:
    """Reports each draw, and each value written to a field with one of these names, as a reveal to nobody."""

    def __init__(self, source: str, names: Iterable[str]) -> None:
        outline = Outline(source)
        self._names = set(names)
        self.marks: list[Mark] = []
        roots = sorted({*outline.declarations, *outline.statements}, key=lambda node: node.start_byte)
        self.source = _wrapped(source, roots, self._wrapping)

    def _wrapping(self, node: Node, _root: Node) -> Wrapping | None:
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        if callee and text_of(callee.child_by_field_name("object")) == "random":
            self.marks.append(Mark(Place.of(node), None))
        elif (target := _written_to(node)) and node.type not in (*FUNCTIONS, "spread_element", "comment"):
            names = [text_of(part) for part in descendants(target) if text_of(part) in self._names]
            if not names:
                return None
            is_declared = node.parent is not None and node.parent.type == "variable_declarator"
            self.marks.append(Mark(Place.of(node), names[0], is_declared))
        else:
            return None
        return f' globalThis.reveal(["{MARK}", {len(self.marks) - 1}, (', ")], [])[2]"


def _wrapped(source: str, roots: Sequence[Node], wrapping: Callable[[Node, Node], Wrapping | None]) -> str:
    """Edits at one position keep the order in which they are made here, which nests them correctly."""

    def edits(root: Node) -> Iterator[Edit]:
        waiting: list[Node | Edit] = [root]
        while waiting:
            if isinstance(node := waiting.pop(), Edit):
                yield node
                continue
            if around := wrapping(node, root):
                yield Edit(node.start_byte, node.start_byte, around[0].encode())
                waiting.append(Edit(node.end_byte, node.end_byte, around[1].encode()))
            waiting += reversed(node.named_children)

    if any(root.has_error for root in roots):  # The engine knows syntax that the parser does not.
        return source
    return apply_edits(source.encode(), [edit for root in roots for edit in edits(root)])


def _use_of(name: Node) -> Node | None:
    """The call or declaration that reads this name, if it is certainly being read."""
    parent = name.parent
    assert parent is not None
    if name == parent.child_by_field_name("object") and text_of(name) == "random":
        return parent.parent if parent.parent and parent.parent.type == "call_expression" else parent
    if parent.type == "arguments":
        return parent.parent
    is_called = parent.type == "call_expression" and name == parent.child_by_field_name("function")
    is_copied = parent.type == "variable_declarator" and name == parent.child_by_field_name("value")
    return parent if is_called or is_copied else None


def _operator(node: Node) -> str:
    is_operation = node.type in ("binary_expression", "unary_expression")
    return text_of(node.child_by_field_name("operator")) if is_operation else ""


def _only_combines(node: Node) -> bool:
    return node.type == "parenthesized_expression" or _operator(node) in (*_LOGICAL, "!")


def _condition_kind(node: Node) -> Literal["branch", "other"] | None:
    """For the smallest parts of a condition, and for any comparison."""
    if _only_combines(node) or node.type in ("comment", "true", "false"):
        return None
    whole, is_operand = node, False
    while whole.parent and _only_combines(whole.parent):
        whole = whole.parent
        is_operand |= _operator(whole) in _LOGICAL
    owner = whole.parent
    if owner and owner.type in (*_BRANCHES, *_LOOPS) and whole == owner.child_by_field_name("condition"):
        return "other" if owner.type in _LOOPS or _is_guard(owner) else "branch"
    return "other" if is_operand or _operator(node) in _COMPARISONS else None


def _is_guard(branch: Node) -> bool:
    """One that throws, or gives no legal action, is often for a state that no match meets."""
    then = text_of(branch.child_by_field_name("consequence")).strip("{}; \n")
    return then in ("[]", "return []") or then.startswith("throw ")


def _block_entered_by(node: Node) -> Node | None:
    """The `case` or the named function whose first statement this is."""
    parent = node.parent
    if parent and parent.type in ("switch_case", "switch_default"):
        return parent if node == parent.child_by_field_name("body") else None
    function = parent.parent if parent and parent.type == "statement_block" else None
    if not (parent and function and function.type in FUNCTIONS) or text_of(node).startswith(("'", '"')):
        return None
    first = next((child for child in parent.named_children if child.type != "comment"), None)
    return function if node == first and function.parent and function.parent.type != "arguments" else None


def _written_to(value: Node) -> Node | None:
    """What names the place where this value is put."""
    parent = value.parent
    if parent is None:
        return None
    if parent.type == "arguments" and parent.parent:
        callee = parent.parent.child_by_field_name("function")
        is_writer = callee and text_of(callee.child_by_field_name("property")) in _WRITERS
        return callee.child_by_field_name("object") if callee and is_writer else None
    fields = {"pair": ("key", "value"), "variable_declarator": ("name", "value")}.get(parent.type)
    target, source = ("left", "right") if parent.type.endswith("assignment_expression") else fields or ("", "")
    named = parent.child_by_field_name(target) if source and value == parent.child_by_field_name(source) else None
    # Taking a value apart only reads its fields.
    return None if named is None or named.type.endswith("_pattern") else named
