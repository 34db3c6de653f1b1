"""A JavaScript game's states and every outcome of each move. Each is asked of the sandbox once, in batches."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from arena_server import limits
from arena_server.agents.solving.budget import Budget, TooLargeError
from arena_server.engine import seeds
from arena_server.engine.games import javascript
from arena_server.engine.games.javascript import JavaScriptGame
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
Cause = tuple[str, Move] | None


class Outcome(NamedTuple):
    probability: float
    state: str | None  # None once the game is over.
    rewards: tuple[float, ...]


class Place(NamedTuple):
    """What the seats are shown in one state."""

    observations: list[Any]
    legal_actions: list[list[str]]
    movers: list[int]

    @property
    def move_count(self) -> int:
        return math.prod(len(self.legal_actions[seat]) for seat in self.movers)


@dataclass
class _Enumeration:
    cause: Cause
    ways: int = 1
    # Draws that give the same result are one outcome, so a shuffle counts only for what the state keeps of it.
    found: dict[tuple[str, str], float] = field(default_factory=dict)


def ways_of(result: Result) -> int:
    """For a call whose draws were left to chance, an unbiased estimate of the number of ways that they can fall."""
    return math.prod(size for size, _ in result.draws)


class Graph:
    def __init__(self, game: JavaScriptGame, players: int, budget: Budget) -> None:
        self.game = game
        self.players = players
        self.budget = budget
        self.places: dict[str, Place] = {}
        self.outcomes: dict[Cause, list[Outcome]] = {}
        self.calls = 0
        self._chars = 0
        self._batch = 4
        self._values: dict[str, Any] = {}
        self._endings = {"null": ((0.0,) * players, False)}

    def moves(self, state: str) -> Sequence[Move]:
        """Joint moves come in the order of a tree in which the seats choose one after another."""
        place = self.places[state]
        if not self.game.meta.simultaneous:
            return place.legal_actions[place.movers[0]]
        masks: list[Sequence[str | None]] = [mask or [None] for mask in place.legal_actions]
        return list(itertools.product(*masks))

    def position(self, outcome: Outcome, turn: int) -> Position:
        assert outcome.state is not None
        place = self.places[outcome.state]
        return Position(outcome.state, turn, place.observations, place.legal_actions, list(outcome.rewards), False)

    def look(self, states: Iterable[str]) -> None:
        """Fills `places`."""
        new = [state for state in dict.fromkeys(states) if state not in self.places]
        asked = list(itertools.product(("observe", "legal_actions"), range(self.players)))
        results = self.run(javascript.seat_call(function, state, seat) for state in new for function, seat in asked)
        for state in new:
            values = [self._value(next(results).value) for _ in asked]
            masks = values[self.players :]
            movers = [seat for seat, mask in enumerate(masks) if mask]
            javascript.check_movers(movers, self.game.meta)
            self.places[state] = Place(values[: self.players], masks, movers)

    def resolve(self, causes: Iterable[Cause]) -> None:
        """Fills `outcomes`. Each call follows one way for the draws to fall, and shows where others branch off it."""
        new = [cause for cause in dict.fromkeys(causes) if cause not in self.outcomes]
        for start in range(0, len(new), _LARGEST_BATCH):
            group = [_Enumeration(cause) for cause in new[start : start + _LARGEST_BATCH]]
            waiting: list[tuple[_Enumeration, list[int]]] = [(enumeration, []) for enumeration in group]
            while waiting:
                batch, waiting[-_LARGEST_BATCH:] = waiting[-_LARGEST_BATCH:], []
                results = self.run(self.call(enumeration.cause, _SEED, forced) for enumeration, forced in batch)
                for (enumeration, forced), result in zip(batch, results, strict=True):
                    if len(result.draws) > len(forced):
                        waiting += ((enumeration, other) for other in _branches(enumeration, result, len(forced)))
                    key = (result.state, result.value)
                    if key not in enumeration.found:
                        self._keep(result.state)
                    enumeration.found[key] = enumeration.found.get(key, 0.0) + 1 / ways_of(result)
            for enumeration in group:
                found = sorted(enumeration.found.items())
                self.outcomes[enumeration.cause] = [self.outcome(chance, *key) for key, chance in found]

    def call(self, cause: Cause, seed: str, forced: Sequence[int] = ()) -> Call:
        if cause is None:
            call = javascript.init_call(seed, self.players, forced)
        else:
            call = javascript.step_call(*cause, seed, 0, forced)
        return Call(call.function, call.arguments, call.chance, inspect=True)

    def outcome(self, probability: float, state: str, value: str) -> Outcome:
        if value not in self._endings:
            rewards, terminal = javascript.read_outcome(Result(value), self.players)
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
            yield from (result.checked() for result in results)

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
    function = "init" if enumeration.cause is None else "step"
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
