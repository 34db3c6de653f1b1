"""Where each part of an observation goes in its vector. Saved codecs depend on every slot of this.

A layout lists the kinds of value that one place may hold, each with slots of its own. Whatever is present leaves a
mark, and whatever is absent leaves zeros, so the observation could be read back from the vector.
"""

import math
import sys
from array import array
from collections import UserDict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from arena_server.adapters.errors import EncodingError

Vector = NDArray[np.float32]
Writer = Callable[[Any, "array[float]", int], None]

MOST_SLOTS = 100_000
_SLOTS_REMEMBERED = 2**18  # Of the rows of characters at one path, which recur.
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


class _MisfitError(Exception):
    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path = ""


def _shown(value: Any) -> str:
    return {type(None): "null", list: "a list", dict: "an object"}.get(type(value)) or f"{value!r:.60}"


def _write_null(_value: None, out: "array[float]", at: int) -> None:
    out[at] = 1


def _write_boolean(value: bool, out: "array[float]", at: int) -> None:
    out[at + value] = 1


def _number(number: Number) -> tuple[Writer, int]:
    scale, parts = math.ldexp(1, number.exponent), number.parts
    common = {value: parts + place for place, value in enumerate(number.common)}

    def write(value: float, out: "array[float]", at: int) -> None:
        rest = value / scale if abs(value) <= sys.float_info.max else math.nan
        exact = rest * scale == value
        for slot in range(at, at + parts):
            out[slot] = rest
            rest -= out[slot]
        if rest or not exact:
            raise _MisfitError(f"is {value!r:.60}, which float32 would round")
        if value in common:
            out[at + common[int(value)]] = 1

    return write, parts + len(number.common)


def _words(words: list[str]) -> tuple[Writer, int]:
    places = {word: place for place, word in enumerate(words)}

    def write(value: str, out: "array[float]", at: int) -> None:
        if value not in places:
            raise _MisfitError(f"is {_shown(value)}, which is not among its {len(words)} known texts")
        out[at + places[value]] = 1

    return write, len(words)


def _characters(row: Characters) -> tuple[Writer, int]:
    places = {character: place for place, character in enumerate(row.alphabet)}
    width, length = len(row.alphabet), row.length
    size = width * length

    @lru_cache(maxsize=_SLOTS_REMEMBERED // max(size, 64))
    def slots(value: str) -> "array[float]":
        if len(value) > length:
            raise _MisfitError(f"has {len(value)} characters, and there is room for {length}")
        found = array("f", bytes(4 * size))
        try:
            for place, character in enumerate(value):
                found[place * width + places[character]] = 1
        except KeyError as unknown:
            raise _MisfitError(f"has the character {unknown}, which is not among {row.alphabet!r}") from None
        return found

    def write(value: str, out: "array[float]", at: int) -> None:
        out[at : at + size] = slots(value)

    return write, size


def _items(items: Items) -> tuple[Writer, int]:
    write_item, width = _compile(items.item, may_be_absent=False)
    length = items.length
    unit = 0.5 ** length.bit_length()

    def write(value: list[Any], out: "array[float]", at: int) -> None:
        if len(value) > length:
            raise _MisfitError(f"has {len(value)} items, and there is room for {length}")
        out[at] = (len(value) + 1) * unit  # Never 0, so that an empty list is not an absent one.
        at += 1
        try:
            for place, item in enumerate(value):
                write_item(item, out, at + place * width)
        except _MisfitError as misfit:
            misfit.path = f"[{place}]{misfit.path}"
            raise

    return write, 1 + width * length


def _fields(fields: dict[str, Layout]) -> tuple[Writer, int]:
    writers, size = {}, 0
    for key in sorted(fields):  # Whatever order a tool has left the saved keys in.
        writer, width = _compile(fields[key], may_be_absent=True)
        writers[key] = (writer, size)
        size += width

    def write(value: dict[str, Any], out: "array[float]", at: int) -> None:
        for key, field in value.items():
            try:
                if key not in writers:
                    raise _MisfitError("is a key that has no place")
                writer, offset = writers[key]
                writer(field, out, at + offset)
            except _MisfitError as misfit:
                misfit.path = f".{key}{misfit.path}"
                raise

    return write, size


def _kinds(layout: Layout) -> list[tuple[tuple[type, ...], Writer, int, bool]]:
    """Each kind's Python types, writer and width, and whether it can write nothing but zeros."""
    kinds: list[tuple[tuple[type, ...], Writer, int, bool]] = []
    if layout.null:
        kinds.append(((type(None),), _write_null, 1, False))
    if layout.boolean:
        kinds.append(((bool,), _write_boolean, 2, False))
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


def _compile(layout: Layout, *, may_be_absent: bool) -> tuple[Writer, int]:
    kinds = _kinds(layout)
    by_type: dict[type, tuple[Writer, int, bool]] = {}
    size = 0
    for types, writer, width, can_be_blank in kinds:
        flagged = can_be_blank and (may_be_absent or len(kinds) > 1)
        size += flagged
        by_type |= dict.fromkeys(types, (writer, size, flagged))
        size += width

    def write(value: Any, out: "array[float]", at: int) -> None:
        try:
            writer, offset, flagged = by_type[type(value)]
        except KeyError:
            raise _MisfitError(f"is {_shown(value)}, a kind of value that has no place there") from None
        if flagged:
            out[at + offset - 1] = 1
        writer(value, out, at + offset)

    return write, size


def width_of(layout: Layout) -> int:
    return _compile(layout, may_be_absent=True)[1]


class LayoutEncoder:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._write, width = _compile(layout, may_be_absent=False)
        self.size = max(width, 1)
        if width > MOST_SLOTS:
            fields = layout.fields or {}
            widest = f".{max(fields, key=lambda key: width_of(fields[key]))}" if fields else ""
            problem = f"An observation would take {width:,} numbers, and the limit is {MOST_SLOTS:,}"
            raise EncodingError(f"{problem}. observation{widest} takes the most. {SUPPLY_IT}")
        self._blank = array("f", bytes(4 * self.size))

    def __reduce__(self) -> tuple[Any, ...]:
        return LayoutEncoder, (self.layout,)

    def encode(self, observation: Any) -> Vector:
        out = self._blank[:]
        try:
            self._write(observation, out, 0)
        except _MisfitError as misfit:
            cause = "The encoding was inferred from playouts that showed nothing like it."
            raise EncodingError(f"observation{misfit.path} {misfit.problem}. {cause} {SUPPLY_IT}") from None
        return np.frombuffer(out, np.float32)
