"""States once what a reply would repeat, since a model pays for every token. Nothing is lost."""

from collections import defaultdict
from typing import Any

import orjson

_SMALL_MATRIX_CELLS = 24
_GROUPED_BY = {"colours": ("kind",), "controls": ("enabled", "visible", "covered", "off_board")}


def fold_report(report: dict[str, Any] | None) -> dict[str, Any] | None:
    """In a large matrix, an unflagged row lists under `also` the later fields that have the same cells."""
    matrix = report and report["matrix"]
    if not report or not matrix or len(matrix["rows"]) * matrix["seats"] <= _SMALL_MATRIX_CELLS:
        return report
    rows: dict[bytes, dict[str, Any]] = {}
    for row in matrix["rows"]:
        flagged = any(cell["flag"] for cell in row["cells"])
        key = orjson.dumps(row if flagged else row["cells"])
        if key in rows:
            rows[key].setdefault("also", []).append(row["field"])
        else:
            rows[key] = dict(row)
    omitted = matrix["omitted"] + len(matrix["rows"]) - len(rows)
    return {**report, "matrix": {**matrix, "rows": list(rows.values()), "omitted": omitted}}


def fold_paint(paint: dict[str, Any]) -> dict[str, Any]:
    """Colours of one kind, and controls in one state, become one entry."""
    return paint | {name: _grouped(paint[name], keys) for name, keys in _GROUPED_BY.items() if paint[name]}


def _grouped(entries: list[dict[str, Any]], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[tuple(entry[key] for key in keys)].append(entry)
    return list(map(_as_table, groups.values()))


def _as_table(entries: list[dict[str, Any]]) -> dict[str, Any]:
    first = entries[0]
    if len(entries) == 1:
        return first
    columns = [key for key in first if any(entry[key] != first[key] for entry in entries)]
    shared = {key: value for key, value in first.items() if key not in columns}
    return {**shared, "columns": columns, "rows": [[entry[key] for key in columns] for entry in entries]}
