"""Finds the top-level declarations of a source, also of one that has a syntax error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from arena_server.engine.source.syntax import declared_names, parse
from arena_server.errors import ArenaError

_KEYWORD = rb"(?:export\s+)?(?:async\s+)?(?:function\*?|const|let|var|class)\s+"
DECLARING_LINE = re.compile(rb"^" + _KEYWORD + rb"([\w$]+)", re.MULTILINE)
_PARAMETERS = re.compile(rb"\s*(?:=\s*(?:function\s*)?)?(?:\([^()]*\))?")
_STATEMENT_LINE = re.compile(rb"^(?![\s})\].,+?:|&]|//|\Z)", re.MULTILINE)
_CLOSING_LINE = re.compile(rb"^[}\]][})\];]*(?=[ \t]*(?://.*)?$)", re.MULTILINE)
# In a declaration with no closing line, what may as well come after it: text after an unindented closing bracket, or
# another function.
_MAY_FOLLOW = re.compile(rb"^[}\]][})\]; \t]*[\w$]|^\s+function\s+[\w$]", re.MULTILINE)
_LAST_COMMENTS = re.compile(rb"(?:\n(?://.*|[ \t]*))*+\Z")
_PUNCTUATION = re.compile(rb"[{}\[\];]|,(?=\s*[\w$]+\s*=[^=>])")
_LINES_TRIED = 100  # Each try is a parse, and a broken statement uses them all.


@dataclass(frozen=True)
class Declaration:
    names: list[str]
    start: int
    end: int
    certain: bool = True  # False if a syntax error leaves its start or its end in doubt.


def declarations(source: bytes) -> list[Declaration]:
    if (found := _parsed(source, 0, len(source))) is not None:
        return found
    found = list(_around_errors(source))
    names = [name for one in found for name in one.names]
    # Of two with one name, either may be a local of a broken function.
    return [
        Declaration(one.names, one.start, one.end, one.certain and all(names.count(name) == 1 for name in one.names))
        for one in found
    ]


def named(source: bytes, found: list[Declaration], name: str) -> list[Declaration]:
    """The declarations of `name`. It refuses where a syntax error may hide one, or hide where one ends."""
    namesakes = [one for one in found if name in one.names]
    anywhere = rb"\b" + _KEYWORD + re.escape(name.encode()) + rb"(?![\w$])"
    hidden = not namesakes and re.search(anywhere, source) and parse(source).has_error
    if hidden or not all(one.certain for one in namesakes):
        problem = f"The source has a syntax error, which leaves it unclear where {name} begins and ends"
        raise ArenaError("invalid_arguments", f"{problem}. Nothing has changed. Read and send the whole source.")
    return namesakes


def read_function(source: str, name: str) -> tuple[int, str]:
    """The first line and the text of a declaration. Of two with one name, JavaScript uses the last."""
    encoded = source.encode()
    found = declarations(encoded)
    if not (namesakes := named(encoded, found, name)):
        names = ", ".join(name for one in found for name in one.names)
        raise ArenaError("not_found", f"The source has no top-level {name}. It has: {names[:4000]}.")
    last = namesakes[-1]
    return encoded.count(b"\n", 0, last.start) + 1, encoded[last.start : last.end].decode()


def _parsed(source: bytes, start: int, end: int) -> list[Declaration] | None:
    """None if that part has a syntax error."""
    program = parse(source[start:end])
    if program.has_error:
        return None
    statements = [(declared_names(node), node) for node in program.named_children]
    return [Declaration(names, start + node.start_byte, start + node.end_byte) for names, node in statements if names]


def _around_errors(source: bytes) -> Iterator[Declaration]:
    """One error can spoil the whole tree, so this parses from each unindented line to the first that completes it."""
    start = 0
    limits = [line.start() for line in _STATEMENT_LINE.finditer(source)] + [len(source)]
    while limits := [limit for limit in limits if limit > start]:
        head = DECLARING_LINE.match(source, start)
        may_be_long = head or source.startswith(b"/*", start)
        for limit in limits[: _LINES_TRIED if may_be_long else 10]:
            if (found := _parsed(source, start, limit)) is not None:
                yield from found
                start = limit
                break
        else:
            if head:
                yield _by_layout(source, head, limits[0])
            start = limits[0]


def _by_layout(source: bytes, head: re.Match[bytes], limit: int) -> Declaration:
    """A broken declaration runs through its indented lines, to an unindented closing bracket if it has one."""
    closing = _CLOSING_LINE.search(source, head.end(), limit)
    last = closing or _LAST_COMMENTS.search(source, head.end(), limit)
    assert last is not None
    end = last.end() if closing else last.start()
    # If the text after it does not parse, some of that text may belong to it.
    following = [line.start() for line in DECLARING_LINE.finditer(source, end)] if closing else []
    rest_parses = any(_parsed(source, end, stop) is not None for stop in [*following, len(source)][:10])
    alone = _is_one_statement(source[head.end() : end], closed=closing is not None)
    alone &= closing is not None or not _MAY_FOLLOW.search(source, head.end(), end)
    return Declaration([head[1].decode()], head.start(), end, rest_parses and alone)


def _is_one_statement(text: bytes, *, closed: bool) -> bool:
    """False if its brackets close before its end, unless that is because a closed body has one too many."""
    parameters = _PARAMETERS.match(text)
    assert parameters is not None
    body = text[parameters.end() :].rstrip(b"); \t")
    depth, ends_early = 0, False
    for mark in _PUNCTUATION.finditer(body):
        depth += (mark[0] in b"{[") - (mark[0] in b"}]")
        ends_early |= depth <= 0 and mark.end() < len(body)
    return not ends_early or (closed and depth < 0)
