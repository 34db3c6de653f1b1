"""How much better a searching seat does than a random one."""

import random
import statistics
from collections.abc import Sequence
from typing import Any

from arena_server.agents.search.bot import SearchBot
from arena_server.agents.solving import intervals
from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.sampled_games import Played, play_one
from arena_server.engine.choices import Choice
from arena_server.engine.information_state import InfoState
from arena_server.engine.state import Game

_SIMULATIONS = 32
_MOST_SEARCH_GAMES = 120
_FEWEST_SEARCH_GAMES = 8
# A searched game costs about the square of its length: each move plays the rest out many times.
_SEARCH_WORK = 6000


class SearchTrial:
    """One searching seat against random ones. It takes each seat in turn."""

    def __init__(self, game: Game, players: int, seconds: float) -> None:
        self.games: list[Played] = []
        # Kept from game to game, since guessing hidden worlds costs more than searching them and a bot remembers.
        self._bots = [SearchBot(game, players, _SIMULATIONS, seconds) for _ in range(players)]
        self.why_unable = self._bots[0].why_unable()
        self._game = game
        self._players = players
        self._fallbacks = 0
        self.cut_short = False

    def play_next(self, budget: Budget) -> bool:
        fallbacks = 0

        def choose(info_state: InfoState, chooser: random.Random) -> Choice:
            nonlocal fallbacks
            decision = self._bots[info_state.seat].decide(info_state, chooser)
            fallbacks += bool(decision.fallback)
            return decision.choice

        number = len(self.games)
        if played := play_one(self._game, self._players, f"search/{number}", budget, number % self._players, choose):
            self.games.append(played)
            self._fallbacks += fallbacks
        self.cut_short = played is None
        return played is not None

    def report(self, baseline: Sequence[Played]) -> dict[str, Any]:
        players = self._players
        # Whole rounds only, so that no seat's advantage is taken for skill.
        games = self.games[: len(self.games) // players * players]
        report = {"simulations": _SIMULATIONS, "games": len(games), "fallbacks": self._fallbacks}
        if len(games) < 2:
            return {**report, "gain": None, "win_rate": None, "why_not": self.why_unable}
        earned = [played.returns[number % players] for number, played in enumerate(games)]
        by_chance = [played.returns[number % players] for number, played in enumerate(baseline)]
        wins = sum(number % players in played.winners for number, played in enumerate(games))
        has_winners = any(played.winners for played in (*baseline, *games))
        win_rate = intervals.of_share(wins, len(games)) if has_winners else None
        return {**report, "gain": intervals.of_gain(earned, by_chance), "win_rate": win_rate, "why_not": None}


def try_search(game: Game, players: int, baseline: Sequence[Played], budget: Budget) -> SearchTrial:
    budget.progress("Playing with search", 0.0)
    search = SearchTrial(game, players, budget.seconds)
    length = statistics.fmean(played.length for played in baseline)
    wanted = max(_FEWEST_SEARCH_GAMES, min(_MOST_SEARCH_GAMES, int(_SEARCH_WORK / length**2)))
    wanted += -wanted % players
    while not search.why_unable and len(search.games) < wanted and search.play_next(budget):
        budget.progress(
            "Playing with search", max(len(search.games) / wanted, 1 - budget.seconds_left / budget.seconds)
        )
    return search
