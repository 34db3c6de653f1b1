"""The fields of the state, and the values that each takes while a game is in progress."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import orjson

from arena_server import limits
from arena_server.checks.paths import ABSENT, Path, fields_of, is_leaf, outline, same, text_of, value_at
from arena_server.checks.playouts import Point
from arena_server.engine.games.rules import Rules

_STATES = 2500
_CHARS = limits.MIB // 2
_FEWEST_STATES = 4
_VALUES_PER_FIELD = 128
_NAMED_KEYS = 16
_PHASES = 8
_PICKS = 6


def is_blank(value: Any) -> bool:
    """One of the usual ways to write "not chosen yet"."""
    return value is None or (value in ("", 0, -1) and value is not False)


class FieldValues:
    """Finished games are left out: a value that only they hold, such as `over: true`, may unlock anything."""

    def __init__(self, rules: Rules, points: Sequence[Point]) -> None:
        self.rules = rules
        self.points = points
        self.parsed: list[tuple[Point, Any]] = []
        self.values: dict[Path, list[Any]] = {}
        self.lengths: defaultdict[Path, set[int]] = defaultdict(set)
        # Objects whose keys differ from state to state, so that the keys may be the secret.
        self.maps: dict[Path, list[dict[str, Any]]] = {}
        self.holders: defaultdict[Path, list[Point]] = defaultdict(list)
        self._keys: defaultdict[Path, set[str]] = defaultdict(set)
        self._count()

    def _count(self) -> None:
        values: defaultdict[Path, dict[tuple[type, Any], Any]] = defaultdict(dict)
        objects: defaultdict[Path, dict[tuple[str, ...], Any]] = defaultdict(dict)
        chars = 0
        for point in self.points[:_STATES]:
            chars += len(point.position.state)
            if chars > _CHARS and len(self.parsed) >= _FEWEST_STATES:
                break
            self.parsed.append((point, orjson.loads(point.position.state)))
            for path, value in fields_of(self.parsed[-1][1], len(point.position.state)):
                self.holders[path].append(point)
                if isinstance(value, list):
                    self.lengths[path].add(len(value))
                elif isinstance(value, dict):
                    self._keys[path].update(value)
                    if len(objects[path]) < _VALUES_PER_FIELD:
                        objects[path].setdefault(tuple(value), value)
                elif len(values[path]) < _VALUES_PER_FIELD:
                    values[path][type(value), value] = value
        self.values = {path: [*seen.values(), *objects.get(path, {}).values()] for path, seen in values.items()}
        self.maps = {path: list(seen.values()) for path, seen in objects.items() if len(seen) > 1 and path}

    @property
    def paths(self) -> list[Path]:
        return [path for path in self.holders if path in self.values or path in self.maps]

    def is_always_leaf(self, path: Path) -> bool:
        return path in self.values and path not in self.lengths and path not in self._keys

    def varies(self, path: Path) -> bool:
        return len(self.values.get(path, ())) > 1 or path in self.maps

    def other_value(self, path: Path, current: Any, rng: random.Random) -> Any:
        """Another value that the field takes in play, with lists of the same lengths, or ABSENT."""
        if isinstance(current, list) or current is ABSENT:
            return ABSENT
        pool: list[Any] = self.values.get(path, []) if is_leaf(current) else self.maps.get(path, [])
        for _ in range(_PICKS if pool else 0):
            other = rng.choice(pool)
            if not same(other, current) and (is_leaf(current) or outline(other) == outline(current)):
                return other
        return ABSENT

    def is_collection(self, path: Path) -> bool:
        """A list that is not one entry for each seat, or an object with too many keys to be a record."""
        if path in self.lengths:
            return self.lengths[path] != {self.rules.players}
        return len(path) > 0 and len(self._keys.get(path, ())) > _NAMED_KEYS

    def grouping(self, singles_out: Callable[[Path], bool]) -> Callable[[Path], Path]:
        """From a field to its row of the matrix. A list's items share a row, unless one is singled out."""

        @cache
        def row_of(path: Path) -> Path:
            if not path:
                return ()
            above = row_of(path[:-1])
            by_seat = isinstance(path[-1], int) and "*" not in above and not any(isinstance(key, int) for key in above)
            merged = self.is_collection(path[:-1]) or (isinstance(path[-1], int) and not by_seat)
            return (*above, "*" if merged and not singles_out(path) else path[-1])

        return row_of

    def fills_on_schedule(self, path: Path, is_public: Callable[[Path], bool]) -> bool:
        """Whether the field is blank follows from the turn, the movers or a public phase.

        A secret choice is blank until it is made, and the others may know that much, as they may know a list's length.
        """
        values = self.values.get(path, [])
        if sum(not is_blank(value) for value in values) < 2 and not any(value is None for value in values):
            return False  # 0 and 1 are two values, not a blank and a choice.
        held = [(point, state, value_at(state, path)) for point, state in self.parsed]
        blanks = [value is ABSENT or is_blank(value) for _, _, value in held]
        hidden_turns = self.rules.meta.hidden_turns
        movers = [() if hidden_turns else tuple(point.position.movers) for point, _, _ in held]
        clocks: list[Sequence[Hashable]] = [] if hidden_turns else [[point.turn for point, _, _ in held], movers]
        for name, values in self.values.items():
            if len(name) == 1 and 1 < len(values) <= _PHASES and is_public(name):
                phases = [text_of(state.get(name[0])) if isinstance(state, dict) else "" for _, state, _ in held]
                clocks.append(list(zip(movers, phases, strict=True)))
        return any(len(set(zip(clock, blanks, strict=True))) == len(set(clock)) for clock in clocks)
