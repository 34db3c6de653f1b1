"""The evidence of a leak for the terminal: two plays, or two views of one state, side by side."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from typing import Any

from rich.table import Column, Table
from rich.text import Text

from arena_server.cli.common import escaped

_SHARED_MOVES = 4
_SHORT = 60  # Of a longer list, only the items that differ are shown.
_MOST_FIELDS = 8
_PARTING = "the plays part here"

_Row = tuple[str, Sequence[Any], str]  # A label, the value in each play, and a style.


def shown(value: Any) -> str:
    return escaped(json.dumps(value, ensure_ascii=False))


def one_line(code: str) -> str:
    return escaped(" ".join(code.split()))


def leak_table(views: dict[str, Any]) -> Table:
    return _plays(views) if views.get("plays") else _views(views)


def _views(views: dict[str, Any]) -> Table:
    table = Table()
    for value in views["values"]:
        table.add_column(Text(escaped(f"Seat {views['seat']}'s view when {views['field']} is {json.dumps(value)}")))
    table.add_row(*(Text(json.dumps(views[side])) for side in ("first", "second")))
    return table


def _plays(views: dict[str, Any]) -> Table:
    table = Table(*(Column(heading, overflow="fold") for heading in ("", "Play A", "Play B")))
    when = f"after turn {views['turn']}" if views["turn"] else "at the opening"
    seen = [
        (f"Seat {views['seat']} sees {when}:\n{escaped(name)}", values, "bold red")
        for name, values in islice(_differing(views["first"], views["second"]), _MOST_FIELDS)
    ]
    secret = [(f"What differs in the state:\n{escaped(views['field'])}", views["values"], "")] if views["field"] else []
    for rows in (_moves(views["plays"], views["cause"]), secret, seen):
        for label, values, style in rows:
            table.add_row(Text(label), *(Text(shown(value), style) for value in values))
        table.add_section()
    return table


def _moves(plays: list[dict[str, Any]], cause: dict[str, Any]) -> Iterator[_Row]:
    """Of several turns in a row with the same moves, only the last few are listed."""
    rows: list[_Row] = []
    for turn, (first, second) in enumerate(zip_longest(*(play["actions"] for play in plays)), 1):
        parts = cause["seat"] is not None and turn == cause["turn"]
        label = f"Turn {turn}: {_PARTING}" if parts else f"Turn {turn}"
        rows.append((label, (first, second), "dim" if first == second else "yellow"))
    if cause["seat"] is None:
        place = f"\nline {cause['line']}, {one_line(cause['code'])}" if cause["line"] else ""
        label = f"A draw: {_PARTING}{place}"
        rows.insert(cause["turn"], (label, cause["values"], "yellow"))
    for style, group in groupby(rows, key=lambda row: row[2]):
        run = list(group)
        if style == "dim" and len(run) > _SHARED_MOVES + 1:
            yield f"{len(run) - _SHARED_MOVES} turns with the same moves", (), style
            run = run[-_SHARED_MOVES:]
        yield from run


def _differing(first: Any, second: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Sequence[Any]]]:
    if isinstance(first, dict) and isinstance(second, dict):
        for name in first | second:
            yield from _differing(first.get(name), second.get(name), (*path, name))
    elif (
        isinstance(first, list)
        and isinstance(second, list)
        and len(first) == len(second)
        and len(shown(first)) > _SHORT
    ):
        for place, items in enumerate(zip(first, second, strict=True)):
            yield from _differing(items[0], items[1], (*path, str(place)))
    elif json.dumps(first) != json.dumps(second):
        yield ".".join(path), (first, second)
