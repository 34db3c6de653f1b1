"""Runs the checks for `arena validate` and `publish`, and prints their report."""

import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from arena_server.checks.matrix import is_measured_only, measured_word
from arena_server.checks.validate import validate
from arena_server.cli.common import escaped, printable
from arena_server.cli.leak_output import leak_table, one_line, shown
from arena_server.cli.progress_bars import fraction_bar

_STATUS_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red", "skip": "dim"}
_FLAG_STYLES = {"leak": "bold red", "never_seen": "bold red", "reveal": "yellow", "deducible": "yellow"}
_LEGEND = "A field is seen if changing it alone changes the seat's view, and partly if it does so only sometimes."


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
            console.print(Padding(leak_table(check["views"]), (0, 0, 0, 6), expand=False))
        for command in _trace_commands(game, check):
            console.print(Text(printable(f"      {command}"), "cyan"), soft_wrap=True)
    for hint in report.get("hints", ()):
        console.print(Text.assemble(("hint", "yellow"), f"  {hint['message']}"))
        console.print(Padding(Text(printable(hint["quote"])), (0, 0, 0, 6), expand=False))
    if (search := report.get("search")) and not search["plays"]:
        console.print(Text.assemble(("note", "yellow"), "  The search bot"))
        console.print(Padding(Text(printable(search["message"])), (0, 0, 0, 6), expand=False))
    _print_lines(console, "What the game reveals", report.get("reveals", ()), _in_words)
    if report["matrix"]:
        console.print(_matrix(report["matrix"]))
    _print_lines(console, "Never reached", report["coverage"].get("unreached", ()), lambda one: one["outcome"])
    console.print(Text(printable(report["coverage"]["summary"])))


def _trace_commands(game: str, check: dict[str, Any]) -> Iterator[str]:
    plays = (check["views"] or {}).get("plays")
    for play in plays or ([check] if check["seed"] is not None else []):
        words = ["arena", "trace", game, "--seed", play["seed"], "--actions", json.dumps(play["actions"] or [])]
        words += ["--draws", json.dumps(play["draws"], separators=(",", ":"))] if play.get("draws") else []
        yield shlex.join(words + (["--players", str(check["players"])] if check["players"] else []))


def _print_lines(
    console: Console, title: str, entries: Sequence[dict[str, Any]], remark: Callable[[dict[str, Any]], str]
) -> None:
    """Places in the source, each with its code and a remark."""
    if not entries:
        return
    table = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2), pad_edge=True)
    for entry in entries:
        table.add_row(f"line {entry['line'] or '?'}", Text(one_line(entry["code"]), "cyan"))
        table.add_row("", Text(remark(entry)))
    console.print(Text(f"\n{title}", "bold"), table, "")


def _in_words(reveal: dict[str, Any]) -> str:
    if reveal["to"] is None:
        return "never ran, so the checks cannot say what it tells"
    return f"tells {reveal['to']}, for example {shown(reveal['example'])}"


def _matrix(matrix: dict[str, Any]) -> Table:
    measured_only = is_measured_only(matrix)
    title = f"Who sees what at {matrix['seats']} seats: {'measured' if measured_only else 'declared / measured'}"
    notes = [f"and {matrix['omitted']} more fields."] * bool(matrix["omitted"]) + [_LEGEND] * measured_only
    seats = (f"Seat {seat}" for seat in range(matrix["seats"]))
    table = Table("Field", *seats, title=title, caption=" ".join(notes))
    for row in matrix["rows"]:
        table.add_row(Text(escaped(row["field"])), *map(_measured_cell if measured_only else _cell, row["cells"]))
    return table


def _measured_cell(cell: dict[str, Any]) -> Text:
    word = measured_word(cell)
    return Text(word, _FLAG_STYLES.get(cell["flag"], "" if word == "seen" else "dim"))


def _cell(cell: dict[str, Any]) -> Text:
    flag = f" ({cell['flag'].replace('_', ' ')})" if cell["flag"] else ""
    note = f"\n{printable(cell['note'])}" if cell["note"] else ""
    return Text(f"{cell['declared']} / {cell['measured']}{flag}{note}", _FLAG_STYLES.get(cell["flag"], ""))
