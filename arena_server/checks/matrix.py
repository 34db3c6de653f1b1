"""The matrix of who sees what: the state's fields by the seats."""

from collections.abc import Callable, Mapping
from typing import Any

from arena_server.checks.field_values import FieldValues
from arena_server.checks.formatting import size_of
from arena_server.checks.paths import Path, dotted

Rows = Mapping[Path, list[Path]]

_ROWS = 60
_BYTES = 14_000


def build_matrix(fields: FieldValues, paths: Rows, cell: Callable[[Path, list[Path], int], Any]) -> dict[str, Any]:
    """`paths` has the fields of each row, and `cell` is given a row, its fields and a seat."""
    seats = range(fields.rules.players)
    rows = [
        {"field": dotted(row), "cells": [cell(row, own, seat) for seat in seats]} for row, own in _rows(fields, paths)
    ]
    kept: list[int] = []
    room = _BYTES
    for place in sorted(range(len(rows)), key=lambda place: _urgency(rows[place]))[:_ROWS]:
        room -= size_of(rows[place])
        if room < 0:
            break
        kept.append(place)
    return {"seats": len(seats), "rows": [rows[place] for place in sorted(kept)], "omitted": len(rows) - len(kept)}


def is_measured_only(matrix: dict[str, Any]) -> bool:
    """A game that uses `reveal` declares nothing."""
    return any(row["cells"][0]["declared"] == "revealed" for row in matrix["rows"])


def measured_word(cell: dict[str, Any]) -> str:
    """All that a cell of such a matrix says."""
    return "partly" if cell["flag"] == "reveal" else str(cell["flag"] or cell["measured"])


def _rows(fields: FieldValues, all_rows: Rows) -> list[tuple[Path, list[Path]]]:
    """In the state's own order. A constant is left out where a row above or below it covers the field."""
    order: dict[Path, int] = {}
    for row in all_rows:
        for depth, key in enumerate(row):
            order.setdefault(row[: depth + 1], key if isinstance(key, int) else len(order))
    parents = {row[:depth] for row in all_rows for depth in range(len(row))}
    rows = [
        (row, paths)
        for row, paths in all_rows.items()
        if any(map(fields.varies, paths)) or not (row in parents or row[:-1] in all_rows)
    ]
    return sorted(rows, key=lambda entry: [order[entry[0][: depth + 1]] for depth in range(len(entry[0]))])


def _urgency(row: dict[str, Any]) -> tuple[bool, bool, bool]:
    """When not all rows fit, those that the person has to judge stay."""
    flags = {cell["flag"] for cell in row["cells"]}
    has_secret = any(
        cell["declared"] == "hidden" or (cell["declared"], cell["measured"]) == ("revealed", "unseen")
        for cell in row["cells"]
    )
    return not flags & {"leak", "never_seen"}, flags == {None}, not has_secret
