"""Caches states and the steps between them. A learner takes a small game's few thousand steps millions of times."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from arena_server.engine.meta import Meta
from arena_server.engine.quick_step import UNKNOWN_DRAWS, QuickStepper, StepReply
from arena_server.engine.random_streams import WORD_RANGE, block_of
from arena_server.engine.state import HashableMove, Move, Position, hashable, within_max_steps

_USUAL_BYTES = 32 * 2**20
_BYTES_PER_NODE = 700
_BYTES_PER_LINK = 200
_LONGEST_SHARED_LEGAL_TEXT = 1000
# Filling takes time that a large game never earns back, so it is seldom done again. But a learner does move on.
_FILLS_BEFORE_CLEARING = 15

Legal = tuple[tuple[str, ...], ...]


class Node:
    """A state and its views, at whatever turn. They are text and tuples, so no learner can change them."""

    __slots__ = ("legal", "movers", "observations", "state", "steps", "vectors")

    def __init__(self, state: str | None, legal: Legal, movers: tuple[int, ...], observations: Sequence[str]) -> None:
        self.state = state
        self.legal = legal
        self.movers = movers  # Empty at the end of the game.
        self.observations = observations  # As JSON text.
        self.vectors: list[bytes] = [b""] * len(legal)  # Each is filled in by whoever first needs it.
        self.steps: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, (self.state, self.legal, self.movers, self.observations)

    def position(self, meta: Meta, turn: int, rewards: Sequence[float]) -> Position:
        observations, legal = list(map(orjson.loads, self.observations)), list(map(list, self.legal))
        paid = list(rewards) or [0.0] * len(legal)
        return within_max_steps(Position(self.state or "", turn, observations, legal, paid, not self.movers), meta)


# The rewards are empty if all are 0.
Step = tuple[Node, tuple[float, ...]]
# A seed, the turn to leave, its node and the move.
Request = tuple[str, int, Node, HashableMove]


class _ChanceNode(NamedTuple):
    """A draw below `range`. Each value leads to a step, or to the next draw."""

    range: int
    outcomes: dict[int, Any]


class StepCache:
    """The seed and the turn only key the draws, so a step is a function of its state, its move and what it drew."""

    def __init__(self, stepper: QuickStepper, vector_size: int = 0, most_bytes: int = _USUAL_BYTES) -> None:
        self.meta = stepper.game.meta
        self._stepper = stepper
        self._vector_size = vector_size
        self._most_bytes = most_bytes
        self._bytes_per_node = _BYTES_PER_NODE + 4 * vector_size * stepper.players
        self._clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return StepCache, (self._stepper, self._vector_size, self._most_bytes)

    def start(self, seed: str, players: int) -> Position:
        """With `advance`, this lets `play` run on the cache. The environments keep nodes instead, which is faster."""
        assert players == self._stepper.players
        return self.step(self.deal(seed))[0].position(self.meta, 0, ())

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        before = self._live.get(position.state) or Node(position.state, (), (), ())
        after, rewards = self.step((seed, position.turn, before, hashable(move)))
        return after.position(self.meta, position.turn + 1, rewards)

    def deal(self, seed: str) -> Request:
        return seed, -1, self._origin, ""

    def step(self, request: Request) -> Step:
        seed, turn, node, move = request
        known: Any = node.steps.get(move)
        if type(known) is not tuple:
            known = known and _followed(known, block_of(seed, turn + 1))
        if not known and self._room < -_FILLS_BEFORE_CLEARING * self._most_bytes:
            self._clear()
        return known or self._store(request, self._stepper.step((seed, turn, node.state, move)))

    def _clear(self) -> None:
        self._origin = Node(None, (), (), ())
        self._live: dict[str, Node] = {}
        self._final: dict[str, Node] = {}
        self._room = self._most_bytes

    def _store(self, request: Request, reply: StepReply) -> Step:
        state, legal_text, rewards, draws = reply[:4]
        legal, movers = (
            _shared_legal(legal_text) if len(legal_text) < _LONGEST_SHARED_LEGAL_TEXT else _legal(legal_text)
        )
        nodes = self._live if movers else self._final
        if (node := nodes.get(state)) is None:
            node = Node(state, legal, movers, tuple(reply[4:]))
            self._room -= self._bytes_per_node + sum(map(len, reply)) + 12 * len(legal_text)
            if self._room > 0:
                nodes[state] = node
        step = node, tuple(map(float, rewards.split(","))) if rewards else ()
        _, _, before, move = request
        if self._room > 0 and draws != UNKNOWN_DRAWS and (before.state is not None or self._stepper.seedless):
            links: dict[Any, Any] = before.steps
            label: object = move
            for size, value in orjson.loads(draws) if draws else ():
                links, label = links.setdefault(label, _ChanceNode(size, {})).outcomes, value
                self._room -= _BYTES_PER_LINK
            links[label] = step
            self._room -= _BYTES_PER_LINK
        return step


def _legal(legal_text: str) -> tuple[Legal, tuple[int, ...]]:
    legal = tuple(map(tuple, orjson.loads(f"[{legal_text}]")))
    return legal, tuple(seat for seat, actions in enumerate(legal) if actions)


_shared_legal = lru_cache(maxsize=2048)(_legal)


def _followed(found: Any, words: Sequence[int]) -> Step | None:
    """None also at a word that the stream would pass over, which is rare enough to leave to the engine."""
    for word in words:
        if type(found) is not _ChanceNode:
            return found  # type: ignore[no-any-return]
        size, outcomes = found
        found = outcomes.get(word % size) if word < WORD_RANGE - WORD_RANGE % size else None
    return None
