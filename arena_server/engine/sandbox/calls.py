"""What goes into the sandbox and what comes out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

import orjson

# V8 is only for bulk work that the operator starts.
Engine = Literal["quickjs", "v8"]

FaultKind = Literal[
    "load",  # the source does not parse, or its top level throws
    "missing",  # a required function is not defined
    "meta",
    "threw",
    "not_json",
    "shape",  # a function returned the wrong kind of value
    "rewards",
    "turns",  # nobody can move, or two seats can in a sequential game
    "inputs",  # no input can be found for a legal action
    "unlisted",  # an input has too many values for work that must list them all
    "ambient",  # the clock, Math.random, or `random` outside init and step
    "size",
    "stack",
    "memory",
    "time",
    "crash",
]


class GameError(Exception):
    """The game's own code is at fault. `line` counts in the author's source."""

    def __init__(self, function: str, kind: FaultKind, problem: str, line: int | None = None) -> None:
        super().__init__(function, kind, problem, line)
        self.function = function
        self.kind = kind
        self.problem = problem
        self.line = line

    def __str__(self) -> str:
        where = f" (line {self.line})" if self.line else ""
        return f"{self.function}{where} {self.problem}"


@dataclass(frozen=True)
class Program:
    source: str

    @cached_property
    def code_hash(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()


class Chance(NamedTuple):
    """Where one call's draws come from: stream number `stream` of a 256-bit key, in hex."""

    key: str
    stream: int
    # Replaces the draws at these places (modulo their range). None keeps the stream's own value.
    forced: Sequence[int | None] = ()


class Call(NamedTuple):
    """One call of a game's function, or of `describe`, which returns its `meta` and the functions it defines."""

    function: str
    arguments: str  # a JSON array
    chance: Chance | None = None
    # Also report draws, reveals and console output, and refuse the `undefined` properties that play lets JSON drop.
    inspect: bool = False
    # Keep the top-level variables from the previous call, if it had this flag too. Only for checking a game.
    shared: bool = False

    def encode(self) -> bytes:
        options = orjson.dumps([self.function, self.chance and tuple(self.chance), self.inspect, self.shared])
        return b"%b\t%b\n" % (options, self.arguments.encode())


class Reveal(NamedTuple):
    """One call of `reveal`."""

    line: int
    value: str  # As JSON text.
    seats: list[int] | None  # None is everyone.

    def tells(self, seat: int) -> bool:
        return self.seats is None or seat in self.seats


class Result(NamedTuple):
    """What a call gave, as JSON text. `step` gives `[rewards, terminal]` as its value, and the state apart."""

    value: str = ""
    state: str = ""
    error: GameError | None = None
    draws: Sequence[Sequence[int]] = ()  # [range, value] pairs
    log: Sequence[str] = ()
    reveals: Sequence[Reveal] = ()

    @classmethod
    def decode(cls, line: bytes, function: str) -> "Result":
        text = line.decode()
        # The state's place may hold a megabyte of rows, which `split` would read a character at a time.
        first, last = text.index("\t"), text.rindex("\t")
        second = text.index("\t", first + 1)
        outcome, value, state = text[:first], text[first + 1 : second], text[second + 1 : last]
        notes = text[last + 1 :].rstrip("\n")
        draws, log, reveals = orjson.loads(notes) if notes else ((), (), ())
        if outcome == "ok":
            return cls(value, state, None, draws, log, reveals and [Reveal(*one) for one in reveals])
        fault = orjson.loads(value)
        error = GameError(fault.get("function", function), fault["kind"], fault["problem"], fault.get("line"))
        return cls("", "", error, draws, log)

    def checked(self) -> "Result":
        if self.error:
            raise self.error
        return self

    def parsed(self) -> Any:
        return orjson.loads(self.checked().value)


class Sandbox(Protocol):
    @property
    def engine(self) -> Engine: ...

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        """One result for each call. After a call that hits the time or memory limit, the rest share its error."""
