"""One real step, run again with a hidden value, a draw or an action changed."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from arena_server.checks.declared.flows import Flows
from arena_server.checks.field_values import is_blank
from arena_server.checks.paths import ABSENT, Change, Path, changes, edited, is_leaf, nodes
from arena_server.checks.playouts import Point, playable
from arena_server.engine.games.rules import Task
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move, Position, choices_of, move_of

Bag = Counter[Any]

_SOURCES = 3


class Variation(NamedTuple):
    # The seats that cannot know what was changed.
    unaware: frozenset[int]
    edits: Mapping[Path, Any] = {}
    forced: Sequence[int | None] = ()
    move: Move | None = None


class HiddenValues:
    """The hidden values of one state by row, so that a card is followed however its hand is ordered."""

    def __init__(self, flows: Flows, text: str) -> None:
        self.state = orjson.loads(text)
        self.rows: defaultdict[Path, dict[Path, Any]] = defaultdict(dict)
        for path, value in nodes(self.state):
            if is_leaf(value) and value is not None and flows.hidden_from(path):
                self.rows[flows.row_of(path)][path] = value

    def bag(self, row: Path) -> Bag:
        return Counter(self.rows.get(row, {}).values())


class Outcome(NamedTuple):
    """A step that did not end the game. `position` may lack its views."""

    before: HiddenValues
    after: HiddenValues
    position: Position

    def entered(self, row: Path) -> Bag:
        return self.after.bag(row) - self.before.bag(row)


class Step:
    """The step that a playout took from `point`."""

    def __init__(self, flows: Flows, point: Point, rng: random.Random) -> None:
        self._flows = flows
        self._rules = flows.fields.rules
        self._rng = rng
        self.point = point
        self.next = Point(point.playout, point.turn + 1)
        self._move = point.playout.moves[point.turn]
        self.real = Outcome(
            HiddenValues(flows, point.position.state), HiddenValues(flows, self.next.position.state), self.next.position
        )

    def run(self, variation: Variation) -> Task[Outcome | None]:
        """None if the move is no longer legal, or the game throws or ends."""
        position, before = self.point.position, self.real.before
        try:
            if variation.edits:
                position = replace(position, state=edited(position.state, variation.edits))
                if not (yield from self._is_legal(position.state)):
                    return None
                before = HiddenValues(self._flows, position.state)
            move = self._move if variation.move is None else variation.move
            after = yield from self._rules.step(position, move, self.point.playout.seed, variation.forced)
        except GameError:
            return None
        return None if after.terminal else Outcome(before, HiddenValues(self._flows, after.state), after)

    def _is_legal(self, state: str) -> Task[bool]:
        movers = self.point.position.movers
        choices = choices_of(self._move, self.point.position)
        if self._rules.meta.has_inputs:
            viewed = yield from self._rules.with_views(replace(self.point.position, state=state))
            return all(choices[seat] in playable(viewed)[seat] for seat in movers)
        results = yield [self._rules.seat_call("legal_actions", state, seat) for seat in movers]
        return all(choices[seat] in result.parsed() for seat, result in zip(movers, results, strict=True))

    def differences(self, outcome: Outcome) -> list[Change]:
        return list(changes(self.real.after.state, outcome.after.state))

    def editing(self, paths: Sequence[Path]) -> Variation:
        """Gives each field another value that its row takes in play."""
        edits, unaware = {}, self._flows.visibility.everyone
        for path in paths:
            row = self._flows.row_of(path)
            like = self._rng.choice(self._flows.rows.get(row, [path]))
            other = self._flows.fields.other_value(like, self.real.before.rows[row][path], self._rng)
            if other is not ABSENT and is_leaf(other) and not (is_blank(other) and other != 0):
                edits[path] = other
                unaware &= self._flows.hidden_from(path)
        return Variation(unaware, edits)

    def redrawing(self) -> Variation | None:
        draws = self.next.position.draws
        places = [place for place, (span, _) in enumerate(draws) if span > 1]
        if not places:
            return None
        place = self._rng.choice(places)
        span, value = draws[place]
        forced = [*[None] * place, (value + self._rng.randrange(1, span)) % span]
        return Variation(self._flows.visibility.everyone, forced=forced)

    def acting_otherwise(self) -> Variation | None:
        position = self.point.position
        choosers = [seat for seat, legal in enumerate(playable(position)) if len(legal) > 1]
        if not choosers:
            return None
        seat, choices = self._rng.choice(choosers), choices_of(self._move, position)
        choices[seat] = self._rng.choice([action for action in playable(position)[seat] if action != choices[seat]])
        return Variation(self._flows.visibility.everyone - {seat}, move=move_of(self._rules.meta, choices))

    def sources(self, row: Path) -> list[Path]:
        """The hidden fields that the row's new values may have come from, the ends of a deck first."""
        entered = self.real.entered(row)
        found = [
            path
            for other, fields in self.real.before.rows.items()
            if other != row
            for path in _ends([path for path, value in fields.items() if value in (self._left[other] or entered)])
        ]

        def unlikeliness(path: Path) -> tuple[bool, bool]:
            other = self._flows.row_of(path)
            return self.real.before.rows[other][path] not in entered, not self._left[other]

        return sorted(found, key=unlikeliness)[:_SOURCES]

    @cached_property
    def _left(self) -> dict[Path, Bag]:
        return {row: self.real.before.bag(row) - self.real.after.bag(row) for row in self.real.before.rows}


def _ends(paths: list[Path]) -> Iterator[Path]:
    yield from dict.fromkeys([*paths[-1:], *paths[:1], *paths])
