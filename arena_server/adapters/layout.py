"""Where each part of an observation goes in its vector. Saved codecs depend on every slot of this.

A layout lists the kinds of value that one place may hold, each with slots of its own. Whatever is present leaves a
mark, and whatever is absent leaves zeros, so the observation could be read back from the vector.
encoding.js writes the same slots inside the engine.
"""

import math
import sys
from array import array
from collections import UserDict, defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from arena_server.adapters.errors import EncodingError

Vector = NDArray[np.float32]
Packer = Callable[[Any], bytes]  # From a value to all the float32 slots of its place.
# Makes a kind's packer, given the slots before and after its own. Nothing is allocated until the width is known to fit.
Maker = Callable[[bytes, bytes], Packer]

MOST_SLOTS = 100_000
_SLOTS_REMEMBERED = 2**18  # Of the texts and integers at one path, which recur.
_SLOT_BYTES = 4
_ONE = array("f", [1]).tobytes()
SUPPLY_IT = "Give the game an encode_observation(observation) that returns a list of numbers (see docs/training.md)."


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")


class Number(_Part):
    # The value is divided by 2 ** exponent, which loses nothing.
    exponent: int = Field(ge=0, le=1023)
    # One float32, or three that add up to a double.
    parts: int = Field(ge=1, le=3)
    # These also get a slot each, since a small number is as often a name as an amount.
    common: list[int] = []


class Characters(_Part):
    alphabet: str
    length: int = Field(ge=0)


class Items(_Part):
    length: int = Field(ge=0)
    item: "Layout"


class Layout(_Part):
    null: bool = False
    boolean: bool = False
    number: Number | None = None
    text: list[str] | Characters | None = None
    items: Items | None = None
    fields: "dict[str, Layout] | None" = None


class _NoRoomError(Exception):
    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path = ""


def _shown(value: Any) -> str:
    return {type(None): "null", list: "a list", dict: "an object"}.get(type(value)) or f"{value!r:.60}"


def _blank(slots: int) -> bytes:
    return bytes(_SLOT_BYTES * slots)


def _one_of(place: int, slots: int) -> bytes:
    return _blank(place) + _ONE + _blank(slots - place - 1)


def _padded(pack: Packer) -> Maker:
    return lambda before, after: lambda value: before + pack(value) + after


def _number(number: Number) -> tuple[Maker, int]:
    scale, parts = math.ldexp(1, number.exponent), number.parts
    common = {value: parts + place for place, value in enumerate(number.common)}
    size = parts + len(number.common)

    def pack(value: float) -> bytes:
        out = array("f", _blank(size))
        rest = value / scale if abs(value) <= sys.float_info.max else math.nan
        exact = rest * scale == value
        for slot in range(parts):
            out[slot] = rest
            rest -= out[slot]
        if rest or not exact:
            raise _NoRoomError(f"is {value!r:.60}, which float32 would round")
        if value in common:
            out[common[int(value)]] = 1
        return out.tobytes()

    return _padded(pack), size


def _words(words: list[str]) -> tuple[Maker, int]:
    places = {word: place for place, word in enumerate(words)}

    def pack(value: str) -> bytes:
        if value not in places:
            raise _NoRoomError(f"is {_shown(value)}, which is not among its {len(words)} known texts")
        return _one_of(places[value], len(words))

    return _padded(pack), len(words)


def _characters(row: Characters) -> tuple[Maker, int]:
    places = {character: place for place, character in enumerate(row.alphabet)}
    width, length = len(row.alphabet), row.length

    def pack(value: str) -> bytes:
        if len(value) > length:
            raise _NoRoomError(f"has {len(value)} characters, and there is room for {length}")
        out = array("f", _blank(width * length))
        try:
            for place, character in enumerate(value):
                out[place * width + places[character]] = 1
        except KeyError as unknown:
            raise _NoRoomError(f"has the character {unknown}, which is not among {row.alphabet!r}") from None
        return out.tobytes()

    return _padded(pack), width * length


def _items(items: Items) -> tuple[Maker, int]:
    item, length = _Place(items.item, may_be_absent=False), items.length
    unit = 0.5 ** length.bit_length()

    def make(before: bytes, after: bytes) -> Packer:
        packers, absent = item.packers() if length else {}, _blank(item.width if length else 0)
        # Never 0, so that an empty list is not an absent one.
        opening = cache(lambda count: before + array("f", [(count + 1) * unit]).tobytes())

        def pack(value: list[Any]) -> bytes:
            if len(value) > length:
                raise _NoRoomError(f"has {len(value)} items, and there is room for {length}")
            parts = [opening(len(value))]
            try:
                for one in value:
                    parts.append(packers[type(one)](one))  # On an error, the length of `parts` gives the index.
            except _NoRoomError as error:
                error.path = f"[{len(parts) - 1}]{error.path}"
                raise
            parts += absent * (length - len(value)), after
            return b"".join(parts)

        return pack

    return make, 1 + item.width * length


def _fields(fields: dict[str, Layout]) -> tuple[Maker, int]:
    # Sorted, whatever order a tool has left the saved keys in.
    places = {key: _Place(fields[key], may_be_absent=True) for key in sorted(fields)}

    def make(before: bytes, after: bytes) -> Packer:
        known = {key: (number, place.packers()) for number, (key, place) in enumerate(places.items(), 1)}
        empty = [before, *(_blank(place.width) for place in places.values()), after]

        def pack(value: dict[str, Any]) -> bytes:
            parts = empty[:]
            try:
                for key, field in value.items():
                    if key not in known:
                        raise _NoRoomError("is a key that has no place")
                    number, packers = known[key]
                    parts[number] = packers[type(field)](field)
            except _NoRoomError as error:
                error.path = f".{key}{error.path}"
                raise
            return b"".join(parts)

        return pack

    return make, sum(place.width for place in places.values())


def _kinds(layout: Layout) -> list[tuple[tuple[type, ...], Maker, int, bool]]:
    """Each kind's Python types, maker and width, and whether it can write nothing but zeros."""
    kinds: list[tuple[tuple[type, ...], Maker, int, bool]] = []
    if layout.null:
        kinds.append(((type(None),), _padded(lambda _: _ONE), 1, False))
    if layout.boolean:
        kinds.append(((bool,), _padded(lambda value: _one_of(value, 2)), 2, False))
    if layout.number:
        kinds.append(((int, float), *_number(layout.number), 0 not in layout.number.common))
    if isinstance(layout.text, Characters):
        kinds.append(((str,), *_characters(layout.text), True))
    elif layout.text:
        kinds.append(((str,), *_words(layout.text), False))
    if layout.items:
        kinds.append(((list, tuple), *_items(layout.items), False))
    if layout.fields is not None:
        kinds.append(((dict, UserDict), *_fields(layout.fields), True))
    return kinds


def _refuse(value: Any) -> bytes:
    raise _NoRoomError(f"is {_shown(value)}, a kind of value that has no place there")


class _Place:
    """The slots of one path: those of each kind in turn, after a flag for a kind that could pass for absent."""

    def __init__(self, layout: Layout, *, may_be_absent: bool) -> None:
        kinds = _kinds(layout)
        self._kinds = [
            (types, make, width, can_be_blank and (may_be_absent or len(kinds) > 1))
            for types, make, width, can_be_blank in kinds
        ]
        self.width = sum(width + flagged for _, _, width, flagged in self._kinds)

    def packers(self) -> dict[type, Packer]:
        by_type: dict[type, Packer] = defaultdict(lambda: _refuse)
        remembering = lru_cache(maxsize=_SLOTS_REMEMBERED // max(self.width, 64))
        start = 0
        for types, make, width, flagged in self._kinds:
            end = start + flagged + width
            pack = make(_blank(start) + _ONE * flagged, _blank(self.width - end))
            # Not floats, among which 0 and -0 are equal.
            by_type |= {one: remembering(pack) if one in (type(None), bool, int, str) else pack for one in types}
            start = end
        return by_type


def width_of(layout: Layout) -> int:
    return _Place(layout, may_be_absent=True).width


class LayoutEncoder:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        root = _Place(layout, may_be_absent=False)
        self.size = max(root.width, 1)
        if root.width > MOST_SLOTS:
            fields = layout.fields or {}
            widest = f".{max(fields, key=lambda key: width_of(fields[key]))}" if fields else ""
            problem = f"An observation would take {root.width:,} numbers, and the limit is {MOST_SLOTS:,}"
            raise EncodingError(f"{problem}. observation{widest} takes the most. {SUPPLY_IT}")
        self._packers = root.packers()

    def __reduce__(self) -> tuple[Any, ...]:
        return LayoutEncoder, (self.layout,)

    def encode(self, observation: Any) -> Vector:
        return np.frombuffer(bytearray(self._pack(observation)), np.float32)

    def packed(self, text: str) -> bytes:
        return self._pack(orjson.loads(text))

    def _pack(self, observation: Any) -> bytes:
        try:
            return self._packers[type(observation)](observation) or _blank(1)
        except _NoRoomError as error:
            cause = "The encoding was inferred from playouts that showed nothing like it."
            raise EncodingError(f"observation{error.path} {error.problem}. {cause} {SUPPLY_IT}") from None
