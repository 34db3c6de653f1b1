"""A game written as five JavaScript functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import orjson

from arena_server.games import seeds
from arena_server.games.meta import Meta, parse_meta
from arena_server.games.protocol import Board, Move, Position
from arena_server.sandbox.calls import Call, Chance, GameError, Program, Result, Sandbox

REQUIRED_FUNCTIONS = ("init", "legal_actions", "observe", "step", "render")
# Far below the largest float, so that no sum of rewards can overflow.
_LARGEST_REWARD = 1e100


def init_call(seed: str, players: int, forced: Sequence[int | None] = ()) -> Call:
    arguments = f'[{seeds.init_argument(seed)},{{"players":{players}}}]'
    return Call("init", arguments, Chance(seeds.chance_key(seed), 0, forced))


def step_call(state: str, move: Move, seed: str, turn: int, forced: Sequence[int | None] = ()) -> Call:
    """The step that leaves `turn`. Each step has a stream of its own, so no stream position is stored."""
    return Call("step", f"[{state},{orjson.dumps(move).decode()}]", Chance(seeds.chance_key(seed), turn + 1, forced))


def seat_call(function: str, state: str, seat: int) -> Call:
    return Call(function, f"[{state},{seat}]")


def render_call(observation: str) -> Call:
    return Call("render", f"[{observation}]")


def read_outcome(result: Result, players: int) -> tuple[list[float], bool]:
    """The rewards and the terminal flag of a step's result."""
    rewards, terminal = result.parsed()
    if len(rewards) != players:
        raise GameError("step", "rewards", f"returned {len(rewards)} rewards for {players} seats")
    if any(abs(reward) > _LARGEST_REWARD for reward in rewards):
        raise GameError("step", "rewards", f"returned a reward beyond ±{_LARGEST_REWARD:g}")
    return [float(reward) for reward in rewards], terminal


def check_movers(movers: Sequence[int], meta: Meta) -> None:
    if not movers:
        raise GameError("legal_actions", "turns", "gave no seat a move, though step has not returned terminal: true")
    if len(movers) > 1 and not meta.simultaneous:
        problem = f"gave moves to seats {list(movers)} at once, though meta.simultaneous is not true"
        raise GameError("legal_actions", "turns", problem)


@dataclass(frozen=True)
class JavaScriptGame:
    sandbox: Sandbox
    program: Program
    meta: Meta
    engine: str = "quickjs"

    @classmethod
    def load(cls, sandbox: Sandbox, source: str) -> Self:
        program = Program(source)
        found = sandbox.run(program, [Call("describe", "[]")])[0].parsed()
        for name in REQUIRED_FUNCTIONS:
            if name not in found["functions"]:
                raise GameError(name, "missing", "is not defined as a top-level function")
        return cls(sandbox, program, parse_meta(found["meta"]))

    def start(self, seed: str, players: int) -> Position:
        state = self._call(init_call(seed, players)).state
        return self._position(state, 0, [0.0] * players, terminal=False)

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        result = self._call(step_call(position.state, move, seed, position.turn))
        rewards, terminal = read_outcome(result, len(position.rewards))
        return self._position(result.state, position.turn + 1, rewards, terminal=terminal)

    def render(self, observation: Any) -> Board:
        return Board(**self._call(render_call(orjson.dumps(observation).decode())).parsed())

    def _call(self, call: Call) -> Result:
        return self.sandbox.run(self.program, [call])[0].checked()

    def _position(self, state: str, turn: int, rewards: list[float], *, terminal: bool) -> Position:
        players = len(rewards)
        functions = ["observe"] if terminal else ["observe", "legal_actions"]
        calls = [seat_call(function, state, seat) for function in functions for seat in range(players)]
        values = [result.parsed() for result in self.sandbox.run(self.program, calls)]
        legal_actions = values[players:] or [[] for _ in range(players)]
        position = Position(state, turn, values[:players], legal_actions, rewards, terminal)
        if not terminal:
            check_movers(position.movers, self.meta)
        return position
