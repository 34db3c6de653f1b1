"""The analysis of all the matches of one game, at one number of seats."""

import heapq
import math
import random
import statistics
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from arena_server.agents.solving.budget import Budget, OutOfTimeError, Progress
from arena_server.agents.solving.sampled_games import random_games
from arena_server.data.analysis.decisions import Situation, Verdict, WhyUnjudged, decisions_of, is_forced
from arena_server.data.analysis.exact import ExactJudge, Frequencies
from arena_server.data.analysis.search import SearchJudge
from arena_server.data.analysis.settings import Settings
from arena_server.data.episodes.archive import Episode, Row
from arena_server.engine.choices import action_of, choice_in, input_of
from arena_server.engine.information_state import InfoState
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game
from arena_server.errors import ArenaError

_RANDOM_MATCHES = 30
_RANDOM_SECONDS = 60.0


@dataclass
class Player:
    label: str | None = None
    by_deal: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    frequencies: Frequencies = field(default_factory=Frequencies)
    # The decisions that wait for search, as a heap by a random rank, with each one's place among the game's.
    sample: list[tuple[float, int, InfoState]] = field(default_factory=list)


def solved(game: Game, players: int, progress: Progress) -> ExactJudge | str:
    """Or why the game cannot be."""
    try:
        return ExactJudge.solving(game, players, progress)
    except GameError as error:
        return f"This game cannot be solved: {error}."
    except ArenaError as error:
        if error.code == "unavailable" and not isinstance(error, OutOfTimeError):
            raise
        return error.message


class GameAnalysis:
    """`add` each episode, and then `finish`. `solution` is as `solved` gives it."""

    def __init__(self, game: Game, seats: int, solution: ExactJudge | str, settings: Settings) -> None:
        self.decisions: list[Row] = []
        # By id and model, as a ladder tells players apart.
        self.players: defaultdict[tuple[str | None, str | None], Player] = defaultdict(Player)
        self.exact = None if isinstance(solution, str) else solution
        self._why_not_exact = None if self.exact else solution
        self._game, self._seats, self._settings = game, seats, settings
        self._search = SearchJudge(game, seats, settings.simulations)
        self._why_no_search = None if self.exact else self._search.why_unable()
        self.method = "exact" if self.exact else "none" if self._why_no_search else "search"
        self.spread = self.exact.spread if self.exact else 0.0 if self._why_no_search else _sampled_spread(game, seats)
        self._blunder = settings.blunder or float(f"{self.spread / 2:.2g}")  # This suits chips and wins alike.
        self._ranks = random.Random(0)
        self._matches = 0

    def add(self, episode: Episode) -> None:
        self._matches += 1
        for step, situation in decisions_of(self._game, episode):
            seat = episode["seats"][step["seat"]]
            row = {
                "environment": episode["environment"]["id"],
                "revision": episode["environment"]["revision"],
                "match_id": episode["match_id"],
                **{name: step.get(name) for name in ("index", "turn", "seat", "action", "input")},
                "player_id": seat["player_id"],
                "model": seat["model"],
                "method": self.method,
            }
            player = self.players[seat["player_id"], seat["model"]]
            player.label = seat["label"] or player.label
            player.by_deal[episode["seed"]].append(row)
            row |= self._columns("fallback" if step["fallback"] else self._first_verdict(player, row, situation))
            self.decisions.append(row)

    def finish(self, progress: Progress, seconds: float = math.inf) -> None:
        """Searches the sampled decisions, for at most so much CPU time."""
        sampled = sorted(one[1:] for player in self.players.values() for one in player.sample)
        cpu = CpuBudget(seconds)
        for done, (place, info_state) in enumerate(sampled):
            progress(f"Searching decision {done + 1:,} of {len(sampled):,}", done / len(sampled))
            row = self.decisions[place]
            row |= self._columns(self._searched(info_state, row) if cpu.seconds_left > 0 else "out_of_time")

    def described(self) -> dict[str, Any]:
        return {
            "seats": self._seats,
            "matches": self._matches,
            "method": self.method,
            "blunder": None if self.method == "none" else self._blunder,
            "nash_conv": self.exact.values.nash_conv if self.exact else None,
            "unique_value": self.exact.unique_value if self.exact else None,
            "simulations": self._settings.simulations if self.method == "search" else None,
            "why_not_exact": self._why_not_exact,
            "why_no_search": self._why_no_search,
        }

    def _first_verdict(self, player: Player, row: Row, situation: Situation) -> Verdict | WhyUnjudged:
        if self.exact:
            return self.exact.judge(situation, choice_in(row), player.frequencies)
        if self._why_no_search:
            return "no_method"
        keep = heapq.heappush if len(player.sample) < self._settings.sample else heapq.heappushpop
        keep(player.sample, (self._ranks.random(), len(self.decisions), situation.info_state))
        return "not_sampled"

    def _searched(self, info_state: InfoState, row: Row) -> Verdict | WhyUnjudged:
        choice = choice_in(row)
        return Verdict(choice) if is_forced(info_state) else self._search.judge(info_state, choice)

    def _columns(self, verdict: Verdict | WhyUnjudged) -> Row:
        if isinstance(verdict, str):
            empty = ("regret", "regret_low", "regret_high", "blunder", "value", "best_action", "best_input")
            return dict.fromkeys(empty) | {"why_unjudged": verdict}
        low, high = verdict.interval or (None, None)
        return {
            "regret": verdict.regret,
            "regret_low": low,
            "regret_high": high,
            # An estimate whose interval reaches 0 may be only noise.
            "blunder": verdict.regret > 0 and low != 0 and verdict.regret >= self._blunder,
            "value": verdict.value,
            "best_action": action_of(verdict.best),
            "best_input": input_of(verdict.best),
            "why_unjudged": None,
        }


def _sampled_spread(game: Game, seats: int) -> float:
    """The standard deviation of a return in random play."""
    returns: list[float] = []
    with suppress(GameError):  # The matches that are analysed did not meet this fault.
        for played in islice(random_games(game, seats, Budget(seconds=_RANDOM_SECONDS)), _RANDOM_MATCHES):
            returns += played.returns
    return statistics.pstdev(returns or [0.0])
