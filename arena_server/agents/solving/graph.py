"""A JavaScript game's states and every outcome of each move. Each is asked of the sandbox once, in batches."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import orjson

from arena_server import limits
from arena_server.agents.solving.budget import Budget, TooLargeError, unsolvable
from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules, run_tasks
from arena_server.engine.sandbox.calls import Call, Result
from arena_server.engine.state import Move, Position

# Enough for a shuffle of eight cards.
WAYS_PER_CALL = 50_000
_DRAWS_PER_CALL = 200
_CHARS_KEPT = 400 * limits.MIB
_BATCH_SECONDS = 0.1
_LARGEST_BATCH = 512
_SEED = seeds.chosen_seed("solver")
_ADVICE = "Draw each card when it is dealt, with random.choice from those left"

# A state and the move made in it. None stands for `init`.
Edge = tuple[str, Move] | None


class Outcome(NamedTuple):
    probability: float
    state: str | None  # None once the game is over.
    rewards: tuple[float, ...]


@dataclass
class _Enumeration:
    edge: Edge
    ways: int = 1
    # Draws that give the same result are one outcome, so a shuffle counts only for what the state keeps of it.
    found: dict[tuple[str, str], float] = field(default_factory=dict)


def ways_of(result: Result) -> int:
    """For a call whose draws were left to chance, an unbiased estimate of the number of ways that they can fall."""
    return math.prod(size for size, _ in result.draws)


class Graph:
    def __init__(self, game: JavaScriptGame, players: int, budget: Budget) -> None:
        self.as_written = game
        self.game = game = game.enumerated()
        self.players = players
        self.budget = budget
        # Each live state's views. Its turn and rewards depend on the way to it, and are left at 0.
        self.positions: dict[str, Position] = {}
        self.outcomes: dict[Edge, list[Outcome]] = {}
        self.calls = 0
        self._chars = 0
        self._batch = 4
        self._values: dict[str, Any] = {}
        self._endings: dict[str, tuple[tuple[float, ...], bool]] = {}
        self._rules = Rules(game.meta, players, parse=self._value)
        self._with_draws = replace(self._rules, inspect=True)

    def moves(self, state: str) -> Sequence[Move]:
        """Joint moves come in the order of a tree in which the seats choose one after another."""
        position = self.positions[state]
        if not self.game.meta.simultaneous:
            return position.legal_actions[position.movers[0]]
        choices: list[Sequence[str | None]] = [actions or [None] for actions in position.legal_actions]
        return list(itertools.product(*choices))

    def move_count(self, state: str) -> int:
        return math.prod(len(actions) or 1 for actions in self.positions[state].legal_actions)

    def position(self, outcome: Outcome, turn: int) -> Position:
        assert outcome.state is not None
        seen = self.positions[outcome.state]
        return Position(outcome.state, turn, seen.observations, seen.legal_actions, list(outcome.rewards), False)

    def add_views(self, states: Iterable[str]) -> None:
        """Fills `positions`."""
        new = [state for state in dict.fromkeys(states) if state not in self.positions]
        rules, at_once = self._rules, _LARGEST_BATCH // (2 * self.players)
        for start in range(0, len(new), at_once):
            tasks = [rules.with_views(rules.unviewed(state, 0)) for state in new[start : start + at_once]]
            self.positions.update((position.state, position) for position in run_tasks(tasks, self.run))

    def resolve(self, edges: Iterable[Edge]) -> None:
        """Fills `outcomes`. Each call follows one way for the draws to fall, and shows where others branch off it."""
        new = [edge for edge in dict.fromkeys(edges) if edge not in self.outcomes]
        for start in range(0, len(new), _LARGEST_BATCH):
            group = [_Enumeration(edge) for edge in new[start : start + _LARGEST_BATCH]]
            waiting: list[tuple[_Enumeration, list[int]]] = [(enumeration, []) for enumeration in group]
            while waiting:
                batch, waiting[-_LARGEST_BATCH:] = waiting[-_LARGEST_BATCH:], []
                results = self.run(self.call(enumeration.edge, _SEED, forced) for enumeration, forced in batch)
                for (enumeration, forced), result in zip(batch, results, strict=True):
                    if len(result.draws) > len(forced):
                        waiting += ((enumeration, other) for other in _branches(enumeration, result, len(forced)))
                    key = (result.state, result.value)
                    if key not in enumeration.found:
                        self._keep(result.state)
                    enumeration.found[key] = enumeration.found.get(key, 0.0) + 1 / ways_of(result)
            for enumeration in group:
                found = sorted(enumeration.found.items())
                self.outcomes[enumeration.edge] = [self.outcome(chance, *key) for key, chance in found]

    def call(self, edge: Edge, seed: str, forced: Sequence[int] = ()) -> Call:
        rules = self._with_draws
        return rules.init_call(seed, forced) if edge is None else rules.step_call(*edge, seed, 0, forced)

    def outcome(self, probability: float, state: str, value: str) -> Outcome:
        if value not in self._endings:
            rewards, terminal = self._rules.read_outcome(orjson.loads(value))
            self._endings[value] = (tuple(rewards), terminal)
        paid, over = self._endings[value]
        return Outcome(probability, None if over else state, paid)

    def run(self, calls: Iterable[Call]) -> Iterator[Result]:
        """Batches are sized by how long the last one took, so that a slow game cannot run far past the deadline."""
        remaining = iter(calls)
        while batch := list(itertools.islice(remaining, self._batch)):
            self.budget.check_time()
            self.calls += len(batch)
            self.budget.check_calls(self.calls)
            started = time.monotonic()
            results = self.game.sandbox.run(self.game.program, batch)
            fitting = int(len(batch) * _BATCH_SECONDS / max(time.monotonic() - started, 1e-6))
            self._batch = max(1, min(fitting, 2 * self._batch, _LARGEST_BATCH))
            for result in results:
                if result.error and result.error.kind == "unlisted":
                    raise unsolvable(f"it {result.error.problem}, and a solver must list every move")
                yield result.checked()

    def _value(self, text: str) -> Any:
        if text not in self._values:
            self._keep(text)
            self._values[text] = orjson.loads(text)
        return self._values[text]

    def _keep(self, text: str) -> None:
        self._chars += len(text)
        if self._chars > _CHARS_KEPT:
            raise TooLargeError(f"its states and views take more than {_CHARS_KEPT // limits.MIB} MiB")


def _branches(enumeration: _Enumeration, result: Result, forced: int) -> list[list[int]]:
    """Every way that leaves this result's draws after the first `forced`."""
    function = "init" if enumeration.edge is None else "step"
    enumeration.ways += sum(size - 1 for size, _ in result.draws[forced:])
    # The first result was left to chance, so this guess is a thousand times too high at most once in a thousand.
    if enumeration.ways > WAYS_PER_CALL or (not forced and ways_of(result) > 1000 * WAYS_PER_CALL):
        raise TooLargeError(
            f"the draws in one call of {function} can fall in more than {WAYS_PER_CALL:,} ways, as with a shuffle of "
            f"more than eight cards or a loop that draws until it likes the result. {_ADVICE}"
        )
    if len(result.draws) > _DRAWS_PER_CALL:
        raise TooLargeError(
            f"one call of {function} can draw more than {_DRAWS_PER_CALL} times, as with a loop that draws until it "
            f"likes the result. {_ADVICE}"
        )
    values = [value for _, value in result.draws]
    return [
        [*values[:place], other]
        for place in range(forced, len(values))
        for other in range(result.draws[place][0])
        if other != values[place]
    ]
