"""Analyses archives, and sums up each player's decisions."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from arena_server.agents.solving.budget import Progress
from arena_server.data.analysis.games import GameAnalysis, Player, solved
from arena_server.data.analysis.settings import Settings
from arena_server.data.episodes.archive import Episode, Row, location_of
from arena_server.data.episodes.verify import verified_turns
from arena_server.data.exports.code import CodeFinder
from arena_server.data.ratings.means import Sample
from arena_server.data.ratings.plots import INTERVAL_FROM
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError

Report = dict[str, Any]
_Mean = tuple[float | None, tuple[float, float] | None]  # With a 95% interval.

_NO_EXPLOITABILITY = dict.fromkeys(("exploitability", "exploitability_interval", "coverage"))


def analyse(episodes: Iterable[Episode], code: CodeFinder, settings: Settings, progress: Progress) -> Report:
    """Each game is summed up by itself, since its rewards mean nothing beside another's."""
    analyses: dict[tuple[str, int, str, int], GameAnalysis] = {}
    for number, episode in enumerate(episodes, 1):
        pin, seats = episode["environment"], len(episode["seats"])
        key, game = (pin["id"], pin["revision"], pin["code_hash"], seats), code.game(pin)
        try:
            if key not in analyses:
                next(verified_turns(game, episode))  # So that a number of seats that it does not take is refused.
                solution = "Search was asked for." if settings.only_search else solved(game, seats, progress)
                analyses[key] = GameAnalysis(game, seats, solution, settings)
            progress(f"Replaying match {number:,}", 0.0)
            analyses[key].add(episode)
        except GameError as error:
            raise ArenaError("game_error", f"{location_of(episode)}: on this machine the game's {error}.") from None
    games: list[Row] = []
    players: list[Row] = []
    decisions: list[Row] = []
    for place, ((environment, revision, code_hash, _), analysis) in enumerate(analyses.items()):
        analysis.finish(progress)
        names = {"environment": environment, "revision": revision}
        games.append({**names, "code_hash": code_hash, **analysis.described()})
        players += ({**one, **names, "game": place, "method": analysis.method} for one in _players(analysis, progress))
        decisions += ({**row, "game": place} for row in analysis.decisions)
    methods = {game["method"] for game in games}
    method = methods.pop() if len(methods) == 1 else "mixed"
    return {"method": method, "games": games, "players": players, "decisions": decisions}


def _players(analysis: GameAnalysis, progress: Progress) -> list[Row]:
    """The best first."""
    players = list(analysis.players.values())
    regrets, blunders = _means(players, "regret", analysis.spread), _means(players, "blunder", 1.0, most=1.0)
    summaries = []
    for place, ((player_id, model), player) in enumerate(analysis.players.items()):
        progress("Summing up the players", place / len(players))
        rows = [row for deal in player.by_deal.values() for row in deal]
        unjudged = Counter(row["why_unjudged"] for row in rows if row["why_unjudged"])
        exact = analysis.exact if player.frequencies else None
        summaries.append(
            {
                "player_id": player_id,
                "model": model,
                "label": player.label,
                "matches": len({row["match_id"] for row in rows}),
                "decisions": len(rows),
                "judged": len(rows) - unjudged.total(),
                "unjudged": dict(unjudged),
                **dict(zip(("mean_regret", "regret_interval"), regrets[place], strict=True)),
                "blunders": sum(bool(row["blunder"]) for row in rows),
                **dict(zip(("blunder_rate", "blunder_interval"), blunders[place], strict=True)),
                **(exact.exploitability(player.frequencies) if exact else _NO_EXPLOITABILITY),
            }
        )
    return sorted(summaries, key=lambda one: (one["mean_regret"] is None, one["mean_regret"]))


def _means(players: Sequence[Player], column: str, mistake: float, most: float = math.inf) -> list[_Mean]:
    """Each player's, over its judged decisions. A few matches may hold no `mistake`, which its interval allows for."""
    by_player = [_by_deal(player, column) for player in players]
    everyone = sum((values for values, _ in by_player), Counter())
    usual_variance = Sample.of(everyone).variance if everyone else 0.0
    found: list[_Mean] = []
    for values, length in by_player:
        if not values:
            found.append((None, None))
            continue
        sample = Sample.of(values)
        variance = max(usual_variance, (mistake / length) ** 2)
        interval = sample.interval(variance) if sample.size >= INTERVAL_FROM else None
        found.append((sample.mean, interval and (max(interval[0], 0.0), min(interval[1], most))))
    return found


def _by_deal(player: Player, column: str) -> tuple[Counter[float], float]:
    """A value for each deal, since its decisions are not independent, and how many decisions a match has."""
    judged = [[row for row in rows if row[column] is not None] for rows in player.by_deal.values()]
    deals = [[row[column] for row in rows] for rows in judged]
    if not (deals := list(filter(None, deals))):
        return Counter(), 0
    count = sum(map(len, deals))
    mean = math.fsum(map(math.fsum, deals)) / count
    values = Counter(mean + (math.fsum(deal) - mean * len(deal)) * len(deals) / count for deal in deals)
    return values, count / len({row["match_id"] for rows in judged for row in rows})
