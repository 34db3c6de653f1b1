"""Estimates a decision's regret by search, which is given the seat's information state and nothing else."""

import random
import statistics
from functools import lru_cache

from arena_server.agents.search.bot import Estimate, SearchBot
from arena_server.agents.solving import intervals
from arena_server.data.analysis.decisions import Verdict, WhyUnjudged
from arena_server.engine.choices import Choice, same_choice
from arena_server.engine.information_state import InfoState
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game

_REPEATS = 4
_INPUTS_TRIED = 8  # By search, for each action that takes one.


class SearchJudge:
    def __init__(self, game: Game, players: int, simulations: int) -> None:
        # A bot remembers the worlds that it has guessed, which the next decision of the match builds on.
        self._bot = lru_cache(maxsize=8)(lambda choices: SearchBot(game, players, simulations * choices))

    def why_unable(self) -> str | None:
        return self._bot(1).why_unable()

    def judge(self, info_state: InfoState, choice: Choice) -> Verdict | WhyUnjudged:
        """The same wherever the seat knew and did the same."""
        try:
            return self._compared(info_state, choice, random.Random(info_state.key))
        except GameError:
            return "game_error"
        except _NoWorldError:
            return "no_world"

    def _compared(self, info_state: InfoState, choice: Choice, chooser: random.Random) -> Verdict:
        """The best of many noisy means is too high, so one search picks the rival and fresh ones measure it."""
        view = info_state.view
        bot = self._bot(sum(_INPUTS_TRIED if action in view.inputs else 1 for action in view.legal_actions))

        def search(also: Choice) -> list[Estimate]:
            if not (estimates := bot.estimates(info_state, chooser, also=also)):
                raise _NoWorldError
            return estimates

        first = search(choice)
        rival, so_far = max(first, key=lambda one: one.mean), view.reward
        if (mean := _means_of(choice, first)[0]) >= rival.mean:
            return Verdict(choice, value=so_far + mean)
        played, gains = [], []
        for _ in range(_REPEATS):
            estimates = search(choice)
            # A rival with an input is seldom sampled a second time.
            theirs = _means_of(rival.choice, estimates) or _means_of(rival.choice, search(rival.choice))
            played.append(_means_of(choice, estimates)[0])
            gains.append(theirs[0] - played[-1])
        regret, interval = max(statistics.fmean(gains), 0.0), intervals.of_mean(gains)
        bounds = max(min(interval["low"], regret), 0.0), max(interval["high"], regret)
        return Verdict(rival.choice if regret else choice, regret, bounds, so_far + statistics.fmean(played))


class _NoWorldError(Exception):
    """No state was found that agrees with what the seat has seen."""


def _means_of(choice: Choice, estimates: list[Estimate]) -> list[float]:
    return [one.mean for one in estimates if same_choice(one.choice, choice)]
