"""Replaces one top-level function, or `meta`, in a source."""

import re
from dataclasses import dataclass

from arena_server.authoring.tidy import tidy
from arena_server.errors import ArenaError
from arena_server.games.syntax import Edit, apply_edits, declared_names, parse

_DECLARING_LINE = re.compile(rb"^(?:async\s+)?(?:function\*?|const|let|var|class)\s+([\w$]+)", re.MULTILINE)
_TRAILING_COMMENTS = re.compile(rb"\n(?:(?://|/\*| \*)[^\n]*\n|\n)*+\Z")
_VALUES = ("arrow_function", "function_expression", "object")


@dataclass(frozen=True)
class _Declaration:
    names: list[str]
    start: int
    end: int


def replace_function(source: str, name: str, code: str) -> str:
    """`code` may bring helpers too. Each replaces its namesake where that stands, and new ones go nearby."""
    old = source.encode()
    new = _as_declaration(name, tidy(code).strip()).encode()
    existing, incoming = _declarations(old), _declarations(new)
    if not any(name in declaration.names for declaration in incoming):
        raise ArenaError(
            "invalid_arguments", f"code must be the whole of {name}, such as `function {name}(…) {{ … }}`."
        )
    replaced = [one for one in existing if any(set(one.names) & set(other.names) for other in incoming)]
    insertion = replaced[0].start if replaced else len(old)
    edits = []
    previous_end = 0
    for declaration in incoming:
        end = len(new) if declaration is incoming[-1] else declaration.end
        text = new[previous_end:end].strip()  # With the comments before it.
        previous_end = end
        namesakes = [one for one in existing if set(one.names) & set(declaration.names)]
        if any(set(one.names) - set(declaration.names) for one in namesakes):
            problem = f"{declaration.names[0]} is declared in one statement with other names"
            raise ArenaError("invalid_arguments", f"{problem}, so it cannot be replaced alone. Send the whole source.")
        if not namesakes:
            insertion = max(insertion, _after_what_it_needs(new[declaration.start : declaration.end], existing))
            at_line_start = old[:insertion].endswith(b"\n")
            edits.append(Edit(insertion, insertion, text + b"\n\n" if at_line_start else b"\n\n" + text + b"\n"))
        for namesake in namesakes:
            edits.append(Edit(namesake.start, namesake.end, text if namesake is namesakes[-1] else b""))
            existing.remove(namesake)
    return apply_edits(old, edits)


def _after_what_it_needs(declaration: bytes, existing: list[_Declaration]) -> int:
    """A constant is computed where it stands, so it must follow the names that it mentions. A function need not."""
    mentioned = set() if declaration.startswith(b"function") else set(re.findall(r"[\w$]+", declaration.decode()))
    return max((one.end for one in existing if mentioned & set(one.names)), default=0)


def _as_declaration(name: str, code: str) -> str:
    """A bare function or object is given the name."""
    if _DECLARING_LINE.match(code.encode()):
        return code
    wrapped = f"const {name} = {code.rstrip(';')};"
    program = parse(wrapped.encode())
    if program.has_error or len(program.named_children) != 1:
        return code
    declarator = program.named_children[0].named_children[0]
    value = declarator.child_by_field_name("value")
    return wrapped if value and value.type in _VALUES and not value.child_by_field_name("name") else code


def _declarations(source: bytes) -> list[_Declaration]:
    program = parse(source)
    if not program.has_error:
        found = [_Declaration(declared_names(node), node.start_byte, node.end_byte) for node in program.named_children]
        return [declaration for declaration in found if declaration.names]
    # With a brace missing, the tree cannot say where a function ends, and that is just when it needs replacing.
    # Unindented declarations mark the boundaries then.
    starts = list(_DECLARING_LINE.finditer(source))
    limits = [start.start() for start in starts[1:]] + [len(source)]
    found = []
    for start, limit in zip(starts, limits, strict=False):
        comments = _TRAILING_COMMENTS.search(source, start.start(), limit)
        found.append(_Declaration([start[1].decode()], start.start(), comments.start() if comments else limit))
    return found
