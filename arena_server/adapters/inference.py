"""Chooses a layout that holds every sampled observation, with room for what the sample suggests that it missed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from arena_server.adapters.layout import Characters, Items, Layout, Number

# A value, after the number of the playout that showed it.
Seen = tuple[int, Any]

_MOST_COMMON_NUMBERS = 16
_FLOAT32_INTEGERS = 2**24
# A longest list or text that fewer playouts than this share reach is unlikely to be the longest possible.
_RARE = 0.1
_FEWEST_MAP_KEYS = 5


def infer_layout(observations: Sequence[Seen], playouts: int, actions: Sequence[str]) -> Layout:
    inference = _Inference(playouts, actions)
    inference.layout(observations)  # The first pass learns which texts each place holds, for the others to borrow.
    return inference.layout(observations)


class _Inference:
    def __init__(self, playouts: int, actions: Sequence[str]) -> None:
        self._playouts = playouts
        self._actions = set(actions)
        self._vocabularies: dict[frozenset[str], dict[str, int]] = {}

    def layout(self, seen: Sequence[Seen]) -> Layout:
        by_type: defaultdict[type, list[Seen]] = defaultdict(list)
        for entry in seen:
            by_type[type(entry[1])].append(entry)
        numbers = {value for _, value in by_type[int] + by_type[float]}
        return Layout(
            null=bool(by_type[type(None)]),
            boolean=bool(by_type[bool]),
            number=_number(numbers) if numbers else None,
            text=self._text(by_type[str]) if by_type[str] else None,
            items=self._items(by_type[list]) if by_type[list] else None,
            fields=self._fields(by_type[dict]) if by_type[dict] else None,
        )

    def _room(self, seen: Sequence[Seen]) -> int:
        reached = {(playout, len(value)) for playout, value in seen}
        lengths = {length for _, length in reached}
        longest = max(lengths)
        is_rare = sum(length == longest for _, length in reached) < _RARE * self._playouts
        return 2 * longest if is_rare and len(lengths) > 1 else longest

    def _text(self, seen: Sequence[Seen]) -> list[str] | Characters:
        first_seen = self._with_relatives({text: playout for playout, text in sorted(set(seen), reverse=True)})
        words = set(first_seen)
        still_growing = max(first_seen.values()) > self._playouts / 2
        if words <= self._actions and 2 * len(words) > len(self._actions):
            # A record of moves, which sooner or later holds the rest of them.
            words, still_growing = self._actions, False
        length = max(self._room(seen), *map(len, words))
        row = Characters(alphabet="".join(sorted(set("".join(words)))), length=length)
        return row if still_growing or len(row.alphabet) * row.length < len(words) else sorted(words)

    def _with_relatives(self, first_seen: dict[str, int]) -> dict[str, int]:
        """A card that is turned up once a game can be any of those that hands have held."""
        own = frozenset(first_seen)
        self._vocabularies.setdefault(own, first_seen)
        relatives = [other for words, other in self._vocabularies.items() if 2 * len(own & words) > len(own)]
        shown = sorted(((playout, text) for other in relatives for text, playout in other.items()), reverse=True)
        return {text: playout for playout, text in shown}

    def _items(self, seen: Sequence[Seen]) -> Items:
        """All places share one layout: what one row of a board has shown, another may."""
        item = self.layout([(playout, item) for playout, items in seen for item in items])
        return Items(length=self._room(seen), item=item)

    def _fields(self, seen: Sequence[Seen]) -> dict[str, Layout]:
        by_key: defaultdict[str, list[Seen]] = defaultdict(list)
        for playout, fields in seen:
            for key, value in fields.items():
                by_key[key].append((playout, value))
        if _is_map(by_key, len(seen)):
            return dict.fromkeys(sorted(by_key), self.layout([entry for values in by_key.values() for entry in values]))
        return {key: self.layout(by_key[key]) for key in sorted(by_key)}


def _is_map(by_key: dict[str, list[Seen]], objects: int) -> bool:
    """Whether the keys are data, such as squares, so that what one has held another may."""
    if len(by_key) < _FEWEST_MAP_KEYS:
        return False
    kinds = {type(value) for values in by_key.values() for _, value in values} - {type(None)}
    mostly_optional = 2 * sum(len(values) < objects for values in by_key.values()) > len(by_key)
    return len(kinds) == 1 and (mostly_optional or len({len(key) for key in by_key}) <= 2)


def _number(values: set[float]) -> Number:
    largest = max(map(abs, values))
    exponent = min(math.ceil(math.log2(largest)), 1023) if largest > 1 else 0
    if any(value != int(value) for value in values) or 16 * largest > _FLOAT32_INTEGERS:
        return Number(exponent=exponent, parts=3)
    span = range(int(min(values)), int(max(values)) + 1)
    return Number(exponent=exponent, parts=1, common=list(span) if 2 < len(span) <= _MOST_COMMON_NUMBERS else [])
