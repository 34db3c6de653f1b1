"""The encoding that a game supplies through `encode_observation`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import orjson

from arena_server.adapters.errors import EncodingError
from arena_server.adapters.layout import MOST_SLOTS, Vector
from arena_server.checks.paths import differing_paths, dotted
from arena_server.engine.sandbox.calls import Call, GameError, Program, Result, Sandbox

FUNCTION = "encode_observation"
_FLOAT32_INTEGERS = 2**24


def supplies_encoding(sandbox: Sandbox, program: Program) -> bool:
    return FUNCTION in sandbox.run(program, [Call("describe", "[]")])[0].parsed()["functions"]


def _run(sandbox: Sandbox, program: Program, observation: Any) -> Result:
    return sandbox.run(program, [Call(FUNCTION, orjson.dumps([observation], dict).decode())])[0]


def _vector(result: Result) -> Vector:
    try:
        numbers = result.parsed()
    except GameError as error:
        raise EncodingError(f"{error}. It must handle every observation, the last one included.") from None
    if not isinstance(numbers, list) or not 0 < len(numbers) <= MOST_SLOTS:
        raise EncodingError(f"{FUNCTION} returned {numbers!r:.60}. Return a list of 1 to {MOST_SLOTS:,} numbers.")
    if not set(map(type, numbers)) <= {int, float, bool}:
        place = next(place for place, number in enumerate(numbers) if not isinstance(number, int | float))
        raise EncodingError(f"{FUNCTION} returned {numbers[place]!r:.60} at [{place}]. Return a flat list of numbers.")
    doubles = np.array(numbers, np.float64)
    if np.abs(doubles).max() > _FLOAT32_INTEGERS:
        place = int(np.abs(doubles).argmax())
        problem = f"{FUNCTION} returned {numbers[place]} at [{place}], where float32 no longer tells integers apart"
        raise EncodingError(f"{problem}. Split it into numbers within ±{_FLOAT32_INTEGERS}.")
    return doubles.astype(np.float32)


@dataclass(frozen=True)
class SuppliedEncoder:
    sandbox: Sandbox
    program: Program
    size: int

    @classmethod
    def tried_on(cls, sandbox: Sandbox, program: Program, observations: Sequence[Any]) -> Self:
        encoder = cls(sandbox, program, len(_vector(_run(sandbox, program, observations[0]))))
        meanings: dict[bytes, bytes] = {}
        for text, observation in {orjson.dumps(one, option=orjson.OPT_SORT_KEYS): one for one in observations}.items():
            vector = encoder.encode(observation) + 0  # Which makes -0 the 0 that it is to a learner.
            if (earlier := meanings.setdefault(vector.tobytes(), text)) != text:
                where = dotted(("observation", *differing_paths(orjson.loads(earlier), orjson.loads(text))[0]))
                problem = f"{FUNCTION} gives the same float32 numbers to two observations that differ at {where}"
                raise EncodingError(f"{problem}. Encode that too, or leave it out of the observation.")
        return encoder

    def encode(self, observation: Any) -> Vector:
        return self._checked(_run(self.sandbox, self.program, observation))

    def packed(self, text: str) -> bytes:
        return self._checked(self.sandbox.run(self.program, [Call(FUNCTION, f"[{text}]")])[0]).tobytes()

    def _checked(self, result: Result) -> Vector:
        vector = _vector(result)
        if len(vector) != self.size:
            problem = f"{FUNCTION} returned {len(vector)} numbers, after {self.size} for another observation"
            raise EncodingError(f"{problem}. Pad with zeros, so that the length depends only on the seat count.")
        return vector
