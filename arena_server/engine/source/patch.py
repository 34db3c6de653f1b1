"""Replaces one top-level function, or `meta`, in a source."""

import re

from arena_server.engine.source.declarations import DECLARING_LINE, Declaration, declarations, named
from arena_server.engine.source.normalise import tidy
from arena_server.engine.source.syntax import Edit, apply_edits, parse
from arena_server.errors import ArenaError

_VALUES = ("arrow_function", "function_expression", "object")


def replace_function(source: str, name: str, code: str) -> str:
    """`code` may bring helpers too. Each replaces its namesake where that stands, and new ones go nearby."""
    old = source.encode()
    new = _as_declaration(name, tidy(code).strip()).encode()
    existing, incoming = declarations(old), declarations(new)
    if not any(name in declaration.names for declaration in incoming):
        raise ArenaError(
            "invalid_arguments", f"code must be the whole of {name}, such as `function {name}(…) {{ … }}`."
        )
    replaced = [one for declaration in incoming for each in declaration.names for one in named(old, existing, each)]
    insertion = min((one.start for one in replaced), default=len(old))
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
            # The new text may end in a comment, which would take in a statement on the same line.
            shares_line = old[namesake.end :].partition(b"\n")[0].strip(b"; \t")
            replacement = text + b"\n" if shares_line else text
            edits.append(Edit(namesake.start, namesake.end, replacement if namesake is namesakes[-1] else b""))
            existing.remove(namesake)
    return apply_edits(old, edits)


def _after_what_it_needs(declaration: bytes, existing: list[Declaration]) -> int:
    """A constant is computed where it stands, so it must follow the names that it mentions. A function need not."""
    mentioned = set() if declaration.startswith(b"function") else set(re.findall(r"[\w$]+", declaration.decode()))
    return max((one.end for one in existing if mentioned & set(one.names)), default=0)


def _as_declaration(name: str, code: str) -> str:
    """A bare function or object is given the name."""
    if DECLARING_LINE.match(code.encode()):
        return code
    wrapped = f"const {name} = {code.rstrip(';')};"
    program = parse(wrapped.encode())
    if program.has_error or len(program.named_children) != 1:
        return code
    declarator = program.named_children[0].named_children[0]
    value = declarator.child_by_field_name("value")
    return wrapped if value and value.type in _VALUES and not value.child_by_field_name("name") else code
