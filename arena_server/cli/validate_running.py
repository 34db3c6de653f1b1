"""Runs the checks for `arena validate` and `publish`, and prints their report."""

import json
import shlex
from typing import Any, Literal

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from arena_server.checks.validate import validate
from arena_server.cli.common import printable
from arena_server.cli.progress_bars import fraction_bar

_STATUS_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red", "skip": "dim"}
_FLAG_STYLES = {"leak": "bold red", "never_seen": "bold red", "reveal": "yellow", "deducible": "yellow"}


def run_checks(source: str, depth: Literal["quick", "full"], *, show_progress: bool) -> dict[str, Any]:
    with fraction_bar(shown=show_progress) as progress:
        return validate(source, depth, progress)


def print_report(report: dict[str, Any], game: str) -> None:
    console = Console(highlight=False)
    for check in report["checks"]:
        console.print(
            Text.assemble((check["status"], _STATUS_STYLES[check["status"]]), f"  {check['id']} {check['title']}")
        )
        if check["status"] != "pass":
            console.print(Padding(Text(printable(check["message"])), (0, 0, 0, 6), expand=False))
        if check["views"]:
            console.print(Padding(_views(check["views"]), (0, 0, 0, 6), expand=False))
        if check["seed"] is not None:
            console.print(Text(printable(f"      {_trace_command(game, check)}"), "cyan"), soft_wrap=True)
    for hint in report.get("hints", ()):
        console.print(Text.assemble(("hint", "yellow"), f"  {hint['message']}"))
        console.print(Padding(Text(printable(hint["quote"])), (0, 0, 0, 6), expand=False))
    if report["matrix"]:
        console.print(_matrix(report["matrix"]))
    console.print(Text(printable(report["coverage"]["summary"])))


def _trace_command(game: str, check: dict[str, Any]) -> str:
    words = ["arena", "trace", game, "--seed", check["seed"], "--actions", json.dumps(check["actions"] or [])]
    return shlex.join(words + (["--players", str(check["players"])] if check["players"] else []))


def _views(views: dict[str, Any]) -> Table:
    table = Table()
    for value in views["values"]:
        table.add_column(Text(printable(f"Seat {views['seat']}'s view when {views['field']} is {json.dumps(value)}")))
    table.add_row(*(Text(json.dumps(views[side])) for side in ("first", "second")))
    return table


def _matrix(matrix: dict[str, Any]) -> Table:
    omitted = f"and {matrix['omitted']} more fields" if matrix["omitted"] else None
    seats = (f"Seat {seat}" for seat in range(matrix["seats"]))
    table = Table("Field", *seats, title="Who sees what: declared / measured", caption=omitted)
    for row in matrix["rows"]:
        table.add_row(Text(printable(row["field"])), *map(_cell, row["cells"]))
    return table


def _cell(cell: dict[str, Any]) -> Text:
    flag = f" ({cell['flag'].replace('_', ' ')})" if cell["flag"] else ""
    note = f"\n{printable(cell['note'])}" if cell["note"] else ""
    return Text(f"{cell['declared']} / {cell['measured']}{flag}{note}", _FLAG_STYLES.get(cell["flag"], ""))
