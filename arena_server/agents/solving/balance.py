"""Is a game fair, how long does it take, and does skill matter: measured by seeded play."""

import statistics
from collections.abc import Sequence
from typing import Any

from arena_server.agents.solving import intervals
from arena_server.agents.solving.balance_summary import with_summary
from arena_server.agents.solving.budget import Budget, OutOfTimeError, Progress, no_progress
from arena_server.agents.solving.sampled_games import Played, random_games
from arena_server.agents.solving.search_gain import try_search
from arena_server.agents.solving.solve import solve, tree_of
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.state import Game
from arena_server.errors import ArenaError

SECONDS = 180.0  # Of CPU time. The card duel needs about half.
_EXACT_CALLS = 50_000
_ACTIONS_LISTED = 40

Report = dict[str, Any]


def measure(
    source: str, foreign: bool, players: int, seconds: float = SECONDS, progress: Progress = no_progress
) -> Report:
    """As a job takes its arguments."""
    with Worker() as worker:
        try:
            return balance(GameSpec(source, foreign).load(worker), players, seconds, progress)
        except GameError as error:
            raise ArenaError("game_error", f"The game is at fault: {error}.") from None


def balance(game: Game, players: int, seconds: float = SECONDS, progress: Progress = no_progress) -> Report:
    whole = Budget(seconds=seconds)
    at_random = Budget(seconds=seconds / 2, progress=_part(progress, 0.0, 0.3))
    games = list(random_games(game, players, at_random))
    cut_short = ["random"] if at_random.seconds_left <= 0 else []
    if len(games) < 2:
        raise ArenaError("unavailable", f"Two random games did not end within {at_random.seconds:g} s of CPU time.")
    try:
        solving = Budget(seconds=whole.seconds_left, progress=_part(progress, 0.3, 0.5), calls=_EXACT_CALLS)
        exact = _exact(game, players, solving)
    except OutOfTimeError:
        exact = None
        cut_short.append("exact")
    searching = Budget(seconds=whole.seconds_left, progress=_part(progress, 0.5, 1.0))
    search = try_search(game, players, games, searching)
    if search.cut_short:
        cut_short.append("search")
    returns = [played.returns for played in games]
    report = {
        "players": players,
        "random": random_play(games),
        "first_seat_advantage": intervals.of_mean(_leads(returns, 0)) if players > 1 else None,
        "seats": _compare_seats(games) if players > 1 else None,
        "lengths": _lengths(games),
        "never_legal": _never_legal(game.meta.actions, games + search.games),
        "search": search.report(games),
        "exact": exact,
        "cut_short": cut_short,
    }
    return with_summary(report)


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda stage, fraction: progress(stage, start + (end - start) * fraction)


def random_play(games: Sequence[Played]) -> Report:
    seats = range(len(games[0].returns))
    return {
        "games": len(games),
        "returns": [intervals.of_mean([played.returns[seat] for played in games]) for seat in seats],
        "wins": [sum(seat in played.winners for played in games) for seat in seats],
        "draws": sum(not played.winners for played in games),
    }


def _leads(scores: Sequence[Sequence[float]], seat: int) -> list[float]:
    """In each game, a seat's score less the average seat's."""
    return [by_seat[seat] - statistics.fmean(by_seat) for by_seat in scores]


def _compare_seats(games: Sequence[Played]) -> Report:
    seats = range(len(games[0].returns))
    returns = [played.returns for played in games]
    wins = [[float(seat in played.winners) for seat in seats] for played in games]
    # Among many equal seats one would often stand out by chance. Two seats mirror each other, so they count once.
    comparisons = len(seats) if len(seats) > 2 else 1
    by_return = intervals.of_means([_leads(returns, seat) for seat in seats], comparisons)
    by_wins = intervals.of_means([_leads(wins, seat) for seat in seats], comparisons)
    return {
        "advantages": [intervals.of_mean(_leads(returns, seat)) for seat in seats],
        "ahead": [seat for seat in seats if by_return[seat]["low"] > 0],
        "behind": [seat for seat in seats if by_return[seat]["high"] < 0],
        "win_more": [seat for seat in seats if by_wins[seat]["low"] > 0],
    }


def _lengths(games: Sequence[Played]) -> Report:
    lengths = [played.length for played in games]
    return {
        "min": min(lengths),
        "median": statistics.median_low(lengths),
        "mean": round(statistics.fmean(lengths), 2),
        "max": max(lengths),
        "truncated": sum(played.truncated for played in games),
    }


def _never_legal(declared: list[str] | None, games: Sequence[Played]) -> Report | None:
    if not declared:
        return None
    met = set[str]().union(*(played.legal for played in games))
    unmet = [action for action in declared if action not in met]
    return {"count": len(unmet), "of": len(declared), "actions": unmet[:_ACTIONS_LISTED]}


def _exact(game: Game, players: int, budget: Budget) -> Report | None:
    if not isinstance(game, JavaScriptGame):
        return None
    try:
        report = solve(tree_of(game, players, budget), budget).report
    except GameError:  # Play did not meet it, so the rest of the report stands. `arena solve` names the fault.
        return None
    except ArenaError as error:
        if error.code == "unavailable":
            raise
        return None
    if not report["converged"]:
        budget.check_time()
        return None
    value = [round(value, 9) + 0.0 for value in report["value"]]
    return {"value": value, **{name: report[name] for name in ("unique_value", "nash_conv", "terminal_histories")}}
