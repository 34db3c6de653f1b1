"""States once what a reply would repeat, since a model pays for every token."""

from collections import defaultdict
from typing import Any

import orjson

from arena_server.checks.matrix import is_measured_only, measured_word

_SMALL_MATRIX_CELLS = 24
_FOLDED_LEAK = (
    "first and second omit equal fields. Each play is this check's seed, actions and draws, but for its keys."
)
_GROUPED_BY = {"colours": ("kind",), "controls": ("enabled", "visible", "covered", "off_board")}


def fold_report(report: dict[str, Any] | None) -> dict[str, Any] | None:
    if not report:
        return report
    matrix = report["matrix"]
    if matrix and len(matrix["rows"]) * matrix["seats"] > _SMALL_MATRIX_CELLS:
        matrix = _by_seats(matrix) if is_measured_only(matrix) else _equal_rows_once(matrix)
    return {**report, "checks": list(map(_fold_leak, report["checks"])), "matrix": matrix}


def _fold_leak(check: dict[str, Any]) -> dict[str, Any]:
    """The two views keep the fields that differ, and a play keeps what is not as in the check itself."""
    views = check["views"]
    if not views or not views.get("plays"):
        return check
    first, second = views["first"], views["second"]
    plays = [{key: value for key, value in play.items() if value != check[key]} for play in views["plays"]]
    differences = {"first": _unlike(first, second), "second": _unlike(second, first)}
    return {**check, "views": {**views, **differences, "plays": plays, "note": _FOLDED_LEAK}}


def _unlike(value: Any, other: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(other, dict)):
        return value
    return {
        key: _unlike(part, other.get(key))
        for key, part in value.items()
        if key not in other or orjson.dumps(part) != orjson.dumps(other[key])
    }


def _by_seats(matrix: dict[str, Any]) -> dict[str, Any]:
    """With nothing declared, a cell is one word. Fields with the same words share a list of seats for each word."""
    fields = defaultdict(list)
    for row in matrix["rows"]:
        fields[tuple(map(measured_word, row["cells"]))].append(row["field"])
    groups = [
        {"fields": names, **{word: [seat for seat, own in enumerate(words) if own == word] for word in words}}
        for words, names in fields.items()
    ]
    return {**matrix, "rows": [], "omitted": matrix["omitted"] + len(matrix["rows"]), "groups": groups}


def _equal_rows_once(matrix: dict[str, Any]) -> dict[str, Any]:
    """An unflagged row lists under `also` the later fields that have the same cells."""
    rows: dict[bytes, dict[str, Any]] = {}
    for row in matrix["rows"]:
        flagged = any(cell["flag"] for cell in row["cells"])
        key = orjson.dumps(row if flagged else row["cells"])
        if key in rows:
            rows[key].setdefault("also", []).append(row["field"])
        else:
            rows[key] = dict(row)
    omitted = matrix["omitted"] + len(matrix["rows"]) - len(rows)
    return {**matrix, "rows": list(rows.values()), "omitted": omitted}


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
