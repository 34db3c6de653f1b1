"""Remembers states and the steps between them. A learner takes a small game's few thousand steps millions of times."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from arena_server.engine.batched_step import UNTOLD_DRAWS, Found, FrozenMove, StepRequest, Walker
from arena_server.engine.meta import Meta
from arena_server.engine.random_streams import WORD_RANGE, block_of
from arena_server.engine.state import Position, move_of

USUAL_BYTES = 32 * 2**20
_BYTES_PER_SPOT = 700
_BYTES_PER_LINK = 200
_LONGEST_SHARED_MASKS = 1000
# Filling takes time that a large game never earns back, so it is seldom done again. But a learner does move on.
_FILLS_BEFORE_FORGETTING = 15

Legal = tuple[tuple[str, ...], ...]


class Spot:
    """A state with every seat's views of it. These are text and tuples, so that no learner can change them."""

    __slots__ = ("legal", "movers", "observations", "state", "steps", "vectors")

    def __init__(self, state: str | None, legal: Legal, movers: tuple[int, ...], observations: Sequence[str]) -> None:
        self.state = state
        self.legal = legal
        self.movers = movers  # Empty at the end of the game.
        self.observations = observations  # As JSON text.
        self.vectors: list[bytes] = [b""] * len(legal)  # Each is filled in by whoever first needs it.
        self.steps: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Spot, (self.state, self.legal, self.movers, self.observations)

    def position(self, turn: int, rewards: Sequence[float]) -> Position:
        observations, legal = list(map(orjson.loads, self.observations)), list(map(list, self.legal))
        return Position(self.state or "", turn, observations, legal, list(rewards), terminal=not self.movers)


# The rewards are empty if all are 0.
Step = tuple[Spot, tuple[float, ...]]
# A seed, the turn to leave, its spot and the move.
Request = tuple[str, int, Spot, FrozenMove]


def frozen_move(meta: Meta, choices: Sequence[str | None]) -> FrozenMove:
    move = move_of(meta, choices)
    return move if isinstance(move, str) else tuple(move)


class _Fork(NamedTuple):
    """A draw below `range`. Each value leads to a step, or to the next draw."""

    range: int
    outcomes: dict[int, Any]


class StepMemory:
    """The seed and the turn only key the draws, so a step is a function of its state, its move and what it drew."""

    def __init__(self, walker: Walker, vector_size: int = 0, most_bytes: int = USUAL_BYTES) -> None:
        self._walker = walker
        self._vector_size = vector_size
        self._most_bytes = most_bytes
        self._bytes_per_spot = _BYTES_PER_SPOT + 4 * vector_size * walker.players
        self._forget()

    def __reduce__(self) -> tuple[Any, ...]:
        return StepMemory, (self._walker, self._vector_size, self._most_bytes)

    def deal(self, seed: str) -> Request:
        return seed, -1, self._origin, ""

    def step(self, request: Request) -> Step:
        known: Step = request[2].steps.get(request[3])  # type: ignore[assignment]
        return known if type(known) is tuple else self.take([request])[0]

    def take(self, requests: Sequence[Request], meanwhile: Callable[[list[Step]], None] | None = None) -> list[Step]:
        """`meanwhile` gets new steps while the engine works out later ones, so it must not call the engine."""
        steps: list[Any] = [spot.steps.get(move) for _, _, spot, move in requests]
        unknown, strides = [], list[StepRequest]()
        for place, step in enumerate(steps):
            if type(step) is not tuple:
                seed, turn, spot, move = requests[place]
                steps[place] = step = step and _followed(step, block_of(seed, turn + 1))
                if not step:
                    unknown.append(place)
                    strides.append((seed, turn, spot.state, move))
        if not unknown:
            return steps
        if self._room < -_FILLS_BEFORE_FORGETTING * self._most_bytes:
            self._forget()
        places = iter(unknown)
        with closing(self._walker.take(strides)) as parts:
            for part in parts:
                learnt = []
                for found, place in zip(part, places, strict=False):
                    if found:
                        steps[place] = step = self._learn(requests[place], found)
                        learnt.append(step)
                if meanwhile:
                    meanwhile(learnt)
        for place, stride in zip(unknown, strides, strict=True):
            if not steps[place]:
                steps[place] = self._learn(requests[place], self._walker.call_by_call(stride))
        return steps

    def _forget(self) -> None:
        self._origin = Spot(None, (), (), ())
        self._live: dict[str, Spot] = {}
        self._final: dict[str, Spot] = {}
        self._room = self._most_bytes

    def _learn(self, request: Request, found: Found) -> Step:
        state, masks, rewards, draws = found[:4]
        legal, movers = _shared_legal(masks) if len(masks) < _LONGEST_SHARED_MASKS else _legal(masks)
        spots = self._live if movers else self._final
        if (spot := spots.get(state)) is None:
            spot = Spot(state, legal, movers, tuple(found[4:]))
            self._room -= self._bytes_per_spot + sum(map(len, found)) + 12 * len(masks)
            if self._room > 0:
                spots[state] = spot
        step = spot, tuple(map(float, rewards.split(","))) if rewards else ()
        _, _, before, move = request
        if self._room > 0 and draws != UNTOLD_DRAWS and (before.state is not None or self._walker.seedless):
            links: dict[Any, Any] = before.steps
            label: object = move
            for size, value in orjson.loads(draws) if draws else ():
                links, label = links.setdefault(label, _Fork(size, {})).outcomes, value
                self._room -= _BYTES_PER_LINK
            links[label] = step
            self._room -= _BYTES_PER_LINK
        return step


def _legal(masks: str) -> tuple[Legal, tuple[int, ...]]:
    legal = tuple(map(tuple, orjson.loads(f"[{masks}]")))
    return legal, tuple(seat for seat, actions in enumerate(legal) if actions)


_shared_legal = lru_cache(maxsize=2048)(_legal)


def _followed(found: Any, words: Sequence[int]) -> Step | None:
    """None also at a word that the stream would pass over, which is rare enough to leave to the engine."""
    for word in words:
        if type(found) is not _Fork:
            return found  # type: ignore[no-any-return]
        size, outcomes = found
        found = outcomes.get(word % size) if word < WORD_RANGE - WORD_RANGE % size else None
    return None
