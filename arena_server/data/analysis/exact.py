"""Judges decisions by a game's solution."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from arena_server.agents.solving import exploitability, solve
from arena_server.agents.solving.action_values import action_values
from arena_server.agents.solving.budget import Budget, Progress, unsolvable
from arena_server.agents.solving.enumerated import as_enumerated
from arena_server.agents.solving.policy import Policy
from arena_server.agents.solving.sequence_form import SequenceForm
from arena_server.agents.solving.tree import Infostate, Tree
from arena_server.data.analysis.decisions import Situation, Verdict, WhyUnjudged
from arena_server.data.solutions import SOLVING_SECONDS, WALKING_SECONDS
from arena_server.engine.choices import Choice, same_choice
from arena_server.engine.games.foreign.game import ForeignGame
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.state import Game

# Below this, the frequencies are nearly all assumed, and an interval would take long to say that nothing is known.
_COVERAGE_FOR_INTERVAL = 0.05

# How often a player made each choice, by the seat, the information state's key and the choice's place there.
Frequencies = Counter[tuple[int, str, int]]


class _Place(NamedTuple):
    """An information state as the tree has it, and the choice that each of its actions stands for."""

    key: str
    observation: Any
    actions: Sequence[str]
    choices: Sequence[Choice]


@dataclass(frozen=True)
class ExactJudge:
    game: Game
    values: Policy
    unique_value: bool
    spread: float  # The standard deviation of a return in random play.
    # A judge that was stored has no tree, and so cannot measure exploitability.
    form: SequenceForm | None = None
    infostates: Sequence[Infostate] = ()

    @classmethod
    def solving(cls, game: Game, players: int, progress: Progress) -> Self:
        """The `cfr` seat's solution, within its limits. Raises ArenaError or GameError if there is none."""
        tree = _tree_of(game, players, Budget(seconds=WALKING_SECONDS, progress=progress))
        solution = solve.solve(tree, Budget(seconds=SOLVING_SECONDS, progress=progress))
        report, infostates = solution.report, tree.infostates
        if not report["converged"]:
            raise unsolvable(f"the best strategy that was found has a NashConv of {report['nash_conv']:.2g}")
        if isinstance(game, ForeignGame):
            infostates = [one._replace(key=_hashed(one.seat, one.key)) for one in infostates]
        values: list[Any] = [None if math.isnan(value) else value for value in action_values(solution).tolist()]
        table = Policy.of(infostates, values, report["nash_conv"])
        return cls(game, table, report["unique_value"], _spread(solution.form), solution.form, infostates)

    @classmethod
    def from_document(cls, game: Game, document: dict[str, Any]) -> Self:
        return cls(game, Policy.from_document(document["values"]), document["unique_value"], document["spread"])

    def document(self) -> dict[str, Any]:
        return {"values": self.values.document(), "unique_value": self.unique_value, "spread": self.spread}

    def judge(self, situation: Situation, choice: Choice, frequencies: Frequencies) -> Verdict | WhyUnjudged:
        """Counts the choice in `frequencies` too."""
        seat, (key, observation, actions, choices) = situation.info_state.seat, self._place_of(situation)
        if len(actions) == 1:
            return Verdict(choice)
        chosen = next(number for number, one in enumerate(choices) if same_choice(one, choice))
        frequencies[seat, key, chosen] += 1
        values: list[Any] = self.values.row(seat, key, observation, actions)
        if values[chosen] is None:
            return "unreached"
        regret = max(values) - values[chosen]
        return Verdict(choices[values.index(max(values))] if regret else choice, regret, value=values[chosen])

    def exploitability(self, frequencies: Frequencies) -> dict[str, Any]:
        assert self.form is not None
        counts = np.zeros(self.form.tree.sequences)
        for (seat, key, chosen), times in frequencies.items():
            counts[self._first_sequences[seat, key] + chosen] = times
        coverage = exploitability.coverage(self.form, counts)
        has_interval = coverage >= _COVERAGE_FOR_INTERVAL
        return {
            "exploitability": exploitability.exploitability(self.form, counts),
            "exploitability_interval": exploitability.interval(self.form, counts) if has_interval else None,
            "coverage": coverage,
        }

    @cached_property
    def _first_sequences(self) -> dict[tuple[int, str], int]:
        return {(one.seat, one.key): one.first_sequence for one in self.infostates}

    def _place_of(self, situation: Situation) -> _Place:
        game, info_state = self.game, situation.info_state
        choices: Sequence[Choice] = info_state.view.legal_actions
        if isinstance(game, ForeignGame):
            from arena_server.data.analysis import openspiel

            key, actions = openspiel.infostate_at(game.id, situation.state, info_state.seat)
            return _Place(_hashed(info_state.seat, key), None, actions, choices)
        if isinstance(game, JavaScriptGame) and game.meta.has_inputs:
            info_state, by_id = as_enumerated(game, info_state)
            choices = list(by_id.values())
        return _Place(info_state.key, info_state.view.observation, info_state.view.legal_actions, choices)


def _tree_of(game: Game, players: int, budget: Budget) -> Tree:
    if isinstance(game, JavaScriptGame):
        return solve.tree_of(game, players, budget)
    from arena_server.data.analysis import openspiel  # OpenSpiel is slow to import.

    assert isinstance(game, ForeignGame)
    return openspiel.tree_of(game, players, budget)


def _spread(form: SequenceForm) -> float:
    tree = form.tree
    odds = form.chance * form.realisation(tree.uniform())[form.last].prod(axis=1)
    return math.sqrt((odds @ (tree.returns - (odds @ tree.returns).mean()) ** 2).mean())


def _hashed(seat: int, key: str) -> str:
    """OpenSpiel's keys are any text, and `Policy` needs hexadecimal ones that differ by seat."""
    return hashlib.blake2b(f"{seat} {key}".encode(), digest_size=16).hexdigest()
