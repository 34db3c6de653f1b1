"""Who may see which part of the state, by `meta.visibility` and `meta.deducible`."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from arena_server.checks.paths import Path
from arena_server.engine.meta import Audience

_PRECEDENCE = {"*": 0, "$seat": 1}


class Access(NamedTuple):
    """`rule` is None where no rule covers the field. `owner` is set only by an "owner" rule."""

    seats: frozenset[int]
    rule: str | None = None
    owner: int | None = None


class Visibility:
    def __init__(self, rules: Mapping[str, Audience], deducible: Sequence[str], players: int) -> None:
        self.players = players
        self.everyone = frozenset(range(players))
        self.is_open = rules == {"*": "everyone"}
        self._seat_keys = {str(seat) for seat in range(players)}
        ranked = sorted(rules, key=lambda rule: _rank(rule.split(".")), reverse=True)
        self._rules = [(rule.split("."), rules[rule]) for rule in ranked]
        self._deducible = [path.split(".") for path in deducible]
        self.access = cache(self._access)

    def _access(self, path: Path) -> Access:
        if self.is_open:
            return Access(self.everyone, "*")
        for segments, audience in self._rules:
            if len(segments) <= len(path) and self._agrees(segments, path):
                owner = int(path[segments.index("$seat")]) if "$seat" in segments else None
                return Access(self._seats(audience, owner), ".".join(segments), owner if audience == "owner" else None)
        return Access(frozenset())

    def seeing_any_of(self, path: Path) -> frozenset[int]:
        """The seats that may see the field, or something below it."""
        seats = self.access(path).seats
        for segments, _ in self._rules:
            if len(segments) > len(path) and self._agrees(segments, path):
                # Asked field by field, since a stronger rule may cover all that this one does.
                for below in self._fields_matching(segments[len(path) :]):
                    seats |= self.access((*path, *below)).seats
        return seats

    def is_public(self, path: Path) -> bool:
        return self.access(path).seats == self.everyone

    def is_deducible(self, path: Path) -> bool:
        return any(len(segments) <= len(path) and self._agrees(segments, path) for segments in self._deducible)

    def singles_out(self, path: Path) -> bool:
        """Some rule tells the last key of `path` from its siblings."""
        patterns = [*(segments for segments, _ in self._rules), *self._deducible]
        return any(
            len(segments) >= len(path) and segments[len(path) - 1] != "*" and self._agrees(segments, path)
            for segments in patterns
        )

    def _fields_matching(self, segments: Sequence[str]) -> set[Path]:
        """`*` stays, as a key that no rule names. Each `$seat` after the first takes the same seat."""
        first = segments.index("$seat") if "$seat" in segments else None
        return {
            tuple(owner if place == first else other if key == "$seat" else key for place, key in enumerate(segments))
            for owner, other in product(self.everyone, repeat=2)
        }

    def _agrees(self, segments: Sequence[str], path: Path) -> bool:
        return all(
            segment == "*" or (str(key) in self._seat_keys if segment == "$seat" else segment == str(key))
            for segment, key in zip(segments, path, strict=False)
        )

    def _seats(self, audience: Audience, owner: int | None) -> frozenset[int]:
        if isinstance(audience, list):
            return self.everyone.intersection(audience)
        owners = self.everyone & {owner}
        return {"everyone": self.everyone, "owner": owners, "others": self.everyone - owners}.get(audience, frozenset())


def _rank(segments: list[str]) -> tuple[int, list[int]]:
    return len(segments), [_PRECEDENCE.get(segment, 2) for segment in segments]
