"""Runs `arena analyze`, and prints and writes the result."""

import heapq
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.table import Column, Table

from arena_server.cli.bouts_output import check_writable
from arena_server.cli.common import escaped
from arena_server.cli.progress_bars import fraction_bar
from arena_server.data.analysis.files import BY_SUFFIX
from arena_server.data.analysis.report import Report, analyse
from arena_server.data.analysis.settings import Settings
from arena_server.data.analysis.words import figure, name_of, title_of
from arena_server.data.episodes.archive import Episode, Row
from arena_server.data.exports.destination import require_other_than
from arena_server.data.exports.inputs import Inputs, open_inputs
from arena_server.data.exports.repeats import Repeats, id_conflict
from arena_server.data.ratings.plots import INTERVAL_FROM
from arena_server.errors import ArenaError, os_errors_as

_BLUNDERS_SHOWN = 3
_CHOICE_CHARS = 60
_WIDTH_IN_A_FILE = 140
_WHY_UNJUDGED = {
    "fallback": "that the server made for a player",
    "unreached": "where the solution never leads",
    "not_sampled": "outside --sample",
    "no_world": "where search found no state that fits the seat's view",
    "game_error": "where the game failed in search",
}


def check_output(path: Path, files: Sequence[str], *, force: bool) -> None:
    """Before the work, which may be long."""
    if path.suffix.lower() not in BY_SUFFIX:
        raise ArenaError("invalid_arguments", f"Cannot write {path}. Its name must end in {', '.join(BY_SUFFIX)}.")
    check_writable(path)
    require_other_than(path, [Path(name).expanduser() for name in files])
    if path.exists() and not force:
        raise ArenaError("invalid_arguments", f"{path} exists. Choose another name, or pass --force to replace it.")


def run(
    files: Sequence[str], games: Sequence[str], url: str, environment: str | None, settings: Settings, *, shown: bool
) -> Report:
    with fraction_bar(shown=shown) as progress, open_inputs(files, games, url) as inputs:
        report = analyse(_wanted(inputs, environment), inputs.code, settings, progress)
    if not report["decisions"]:
        problem = f'no move of "{environment}" in this.' if environment else "no move in this. Give the JSONL archive."
        raise ArenaError("invalid_arguments", f"There is {problem}")
    return {"ok": any(player["judged"] for player in report["players"]), **report}


def _wanted(inputs: Inputs, environment: str | None) -> Iterator[Episode]:
    """Each once, since a repeat would narrow the intervals."""
    repeats = Repeats()
    for episode in (one for one in inputs.episodes() if environment in (None, one["environment"]["id"])):
        if (seen_as := repeats.compare(episode)) == "conflict":
            raise ArenaError("invalid_arguments", id_conflict(episode))
        if seen_as == "new":
            yield episode


def write(path: Path, report: Report) -> None:
    content = BY_SUFFIX[path.suffix.lower()](report)
    with os_errors_as("unavailable", f"Cannot write {path}"), TemporaryDirectory(dir=path.resolve().parent) as folder:
        Path(folder, "part").write_bytes(content)
        Path(folder, "part").replace(path.resolve())


def print_report(report: Report) -> None:
    for place, game in enumerate(report["games"]):
        players = [one for one in report["players"] if one["game"] == place]
        print("\n" * bool(place) + escaped(title_of(game)))
        if players and game["method"] != "none":
            width = None if sys.stdout.isatty() else _WIDTH_IN_A_FILE
            Console(markup=False, emoji=False, highlight=False, width=width).print(_table(players, game))
        blunders = [row for row in report["decisions"] if row["game"] == place and row["blunder"]]
        worst = heapq.nlargest(_BLUNDERS_SHOWN, blunders, key=lambda row: row["regret"])
        for line in (*_notes(game, players), *map(_blunder_line, worst)):
            print(escaped(line))


def _table(players: list[Row], game: Row) -> Table:
    is_exact = game["method"] == "exact"
    headings = ["Judged", "Mean regret" if is_exact else "Estimated mean regret", "Blunders"]
    headings += ["Exploitability", "Coverage"] * is_exact
    figures = (Column(name, justify="right", no_wrap=True) for name in headings)
    table = Table(Column("Player", overflow="fold"), *figures, box=None, pad_edge=False, collapse_padding=True)
    for one in players:
        rate = one["blunder_interval"] and " ({:.1%} to {:.1%})".format(*one["blunder_interval"])
        cells = [
            f"{one['judged']:,} of {one['decisions']:,}",
            figure(one["mean_regret"], one["regret_interval"]),
            f"{one['blunders']:,}{rate or ''}",
        ]
        if is_exact:
            coverage = "-" if one["coverage"] is None else f"{figure(100 * one['coverage'])}%"
            cells += [figure(one["exploitability"], one["exploitability_interval"]), coverage]
        table.add_row(escaped(name_of(one)), *(cell.replace(" (", "\n(") for cell in cells))
    return table


def _notes(game: Row, players: list[Row]) -> Iterator[str]:
    why_not_exact = (game["why_not_exact"] or "").partition(". ")[0].rstrip(".")  # The rest is advice to its author.
    if game["method"] == "none":
        yield f"{why_not_exact}. Search cannot judge it either: {game['why_no_search']}."
        return
    yield f"Intervals are 95%, and need {INTERVAL_FROM} deals. A blunder is a regret of {game['blunder']:g} or more."
    if game["method"] == "search":
        yield f"{why_not_exact}."
        yield "Search reads no bluffs, and can rate a strong player below a random one. Compare players with care."
    elif not game["unique_value"]:
        yield "This is not a zero-sum game of two seats, so another equilibrium may judge differently."
    if any(one["coverage"] is not None and one["coverage"] < 1 for one in players):
        yield "Exploitability assumes uniform play in the information states that are not covered."
    for why, count in sum((Counter(one["unjudged"]) for one in players), Counter[str]()).items():
        yield f"Not judged: {count:,} {_WHY_UNJUDGED[why]}."


def _blunder_line(row: Row) -> str:
    played, best = _choice(row["action"], row["input"]), _choice(row["best_action"], row["best_input"])
    where = f"match {row['match_id']}, turn {row['turn']}"
    return f"Regret {figure(row['regret'])}: {row['player_id']} played {played} and not {best} ({where})."


def _choice(action: str, given: object) -> str:
    text = " ".join(json.dumps(part, ensure_ascii=False) for part in (action, given) if part is not None)
    return text if len(text) <= _CHOICE_CHARS else f"{text[: _CHOICE_CHARS - 1]}…"
