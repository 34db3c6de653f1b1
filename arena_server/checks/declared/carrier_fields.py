"""Tells the visible fields that carry a secret from those that one action only changes along with it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from arena_server.checks.declared.flows import Flows
from arena_server.checks.declared.twin_playouts import Pair
from arena_server.checks.paths import Path, value_at
from arena_server.checks.playouts import Point, playable
from arena_server.engine.games.javascript import enumerated_id
from arena_server.engine.games.rules import Task
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import choices_of, move_of

_CASES_PER_LINK = 3
_BLENDS = 6
_WORD = re.compile(r"\d+|[^\W\d]+")


class _Case(NamedTuple):
    pair: Pair
    actor: int
    secret: Path
    carrier: Path


class CarrierTest:
    """`load 5 A` in place of `load 7 B` changes a hidden card and a public ship, yet `load 5 B` separates them."""

    def __init__(self, flows: Flows) -> None:
        self._flows = flows
        self._rules = flows.fields.rules
        self._cases: defaultdict[tuple[Path, Path], list[_Case]] = defaultdict(list)
        self._seats: defaultdict[tuple[Path, Path], set[int]] = defaultdict(set)

    def note(self, pair: Pair, actor: int, seat: int, secret: Path, carriers: tuple[Path, ...]) -> None:
        """Another action of `actor` changed the secret, and the `carriers` that `seat` sees."""
        for carrier in carriers:
            link = self._flows.row_of(secret), self._flows.row_of(carrier)
            self._seats[link].add(seat)
            if len(self._cases[link]) < _CASES_PER_LINK and all(case.pair is not pair for case in self._cases[link]):
                self._cases[link].append(_Case(pair, actor, secret, carrier))

    def trials(self) -> Iterator[Task[None]]:
        """Each records a reveal, unless other actions separate the secret from its carrier."""
        return map(self._try_link, self._cases)

    def _try_link(self, link: tuple[Path, Path]) -> Task[None]:
        for case in self._cases[link]:
            if not (yield from self._can_separate(case)):
                for seat in sorted(self._seats[link]):
                    self._flows.add_reveal(case.secret, seat, [self._flows.name(case.carrier)])
                return

    def _can_separate(self, case: _Case) -> Task[bool]:
        def reading(text: str) -> tuple[object, object]:
            state = orjson.loads(text)
            return value_at(state, case.secret), value_at(state, case.carrier)

        playout, turn = case.pair.point
        before = Point(playout, turn - 1).position
        choices = choices_of(playout.moves[turn - 1], before)
        real, twin = reading(case.pair.point.position.state), reading(case.pair.twin.state)
        by_id = {enumerated_id(choice): choice for choice in playable(before)[case.actor]}
        for action in _blends(
            list(by_id), *(enumerated_id(one or "") for one in (choices[case.actor], case.pair.action))
        ):
            choices[case.actor] = by_id[action]
            try:
                after = yield from self._rules.step(before, move_of(self._rules.meta, choices), playout.seed)
            except GameError:
                continue
            if reading(after.state) in ((real[0], twin[1]), (twin[0], real[1])):
                return True
        return False


def _blends(legal: list[str], first: str, second: str) -> list[str]:
    """The other actions, starting with those that are made of parts of the two."""
    words = set(_WORD.findall(f"{first} {second}"))

    def distance(action: str) -> tuple[int, int]:
        letters = sum(letter not in (first[at : at + 1], second[at : at + 1]) for at, letter in enumerate(action))
        return sum(word not in words for word in _WORD.findall(action)), letters

    return sorted((action for action in legal if action not in (first, second)), key=distance)[:_BLENDS]
