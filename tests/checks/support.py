"""The games of these tests, edits to them, and ways to read a report."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

from arena_server.checks.depth import DEPTHS
from arena_server.checks.validate import validate
from tests.support.games import KUHN

GAMES = Path(__file__).parent / "games"
FAIR_GAMES = sorted(path.stem for path in GAMES.glob("*.js") if path.stem != "board")


def edit(source, *edits):
    for old, new in edits:
        assert old in source, old
        source = source.replace(old, new, 1)
    return source


def game(name, *edits):
    source = KUHN if name == "kuhn" else (GAMES / f"{name}.js").read_text() + (GAMES / "board.js").read_text()
    return edit(source, *edits)


@cache
def quick(source):
    return validate(source, "quick")


def with_budgets(source, **budgets):
    """The quick checks with these fields of their depth replaced."""
    no_search = patch("arena_server.checks.validate.try_search", return_value=None)  # It decides no check.
    with patch.dict(DEPTHS, quick=replace(DEPTHS["quick"], **budgets)), no_search:
        return validate(source, "quick")


@cache
def brief(source):
    """A third of the quick sample, to keep the suite short. A fault found in it was found with less to go on."""
    return with_budgets(source, work=10_000, patience=100, pair_work=8000)


def check(report, check_id):
    return next(entry for entry in report["checks"] if entry["id"] == check_id)


def complaints(report):
    return {entry["id"]: entry["message"] for entry in report["checks"] if entry["status"] != "pass"}


def cells(report, field):
    return next(row["cells"] for row in report["matrix"]["rows"] if row["field"] == field)
