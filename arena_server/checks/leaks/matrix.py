"""The information-flow matrix: fields by seats, declared against measured."""

from typing import Any

from arena_server.checks.formatting import clip, listing, size_of
from arena_server.checks.leaks.flows import Flows
from arena_server.checks.paths import Path, dotted

_ROWS = 60
_BYTES = 14_000


def build_matrix(flows: Flows) -> dict[str, Any]:
    seats = range(flows.visibility.players)
    rows = [
        {"field": dotted(row), "cells": [_cell(flows, row, paths, seat) for seat in seats]}
        for row, paths in _rows(flows)
    ]
    kept: list[int] = []
    room = _BYTES
    for place in sorted(range(len(rows)), key=lambda place: _urgency(rows[place]))[:_ROWS]:
        room -= size_of(rows[place])
        if room < 0:
            break
        kept.append(place)
    return {"seats": len(seats), "rows": [rows[place] for place in sorted(kept)], "omitted": len(rows) - len(kept)}


def _rows(flows: Flows) -> list[tuple[Path, list[Path]]]:
    """In the state's own order. A constant is left out where a row above or below it covers the field."""
    order: dict[Path, int] = {}
    for row in flows.rows:
        for depth, key in enumerate(row):
            order.setdefault(row[: depth + 1], key if isinstance(key, int) else len(order))
    parents = {row[:depth] for row in flows.rows for depth in range(len(row))}
    rows = [
        (row, paths)
        for row, paths in flows.rows.items()
        if any(map(flows.fields.varies, paths)) or not (row in parents or row[:-1] in flows.rows)
    ]
    return sorted(rows, key=lambda entry: [order[entry[0][: depth + 1]] for depth in range(len(entry[0]))])


def _urgency(row: dict[str, Any]) -> tuple[bool, bool, bool]:
    """When not all rows fit, those that the person has to judge stay."""
    flags = {cell["flag"] for cell in row["cells"]}
    has_secret = any(cell["declared"] == "hidden" for cell in row["cells"])
    return not flags & {"leak", "never_seen"}, flags == {None}, not has_secret


def _cell(flows: Flows, row: Path, paths: list[Path], seat: int) -> dict[str, Any]:
    cell = flows.cells[row, seat]
    hidden = seat in flows.hidden_from(paths[0])
    flag, note = None, None
    if cell.leak:
        flag = "leak"
        note = "The view is computed from it." if cell.leak.kind == "read" else "The seat can always tell it."
    elif cell.never_seen:
        flag, note = "never_seen", "The seat owns it, and never sees it or some part of it."
    elif hidden and flows.visibility.is_deducible(paths[0]):
        flag, note = "deducible", "The author says that it can fairly be worked out."
    elif hidden and cell.reveals:
        flag, note = "reveal", clip(f"Sometimes given away by {listing(list(cell.reveals), 4)}.", 160)
    elif not any(map(flows.fields.varies, paths)):
        note = "It had only one value in play."
    return {
        "declared": "hidden" if hidden else "visible",
        "measured": "seen" if cell.seen or cell.leak else "unseen" if cell.tries else "untested",
        "flag": flag,
        "note": note,
    }
