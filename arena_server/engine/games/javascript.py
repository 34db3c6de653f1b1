"""A game written as five JavaScript functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import orjson

from arena_server.engine import seeds
from arena_server.engine.meta import Meta, parse_meta
from arena_server.engine.sandbox.calls import Call, Chance, GameError, Program, Result, Sandbox
from arena_server.engine.state import Board, Move, Position, within_max_steps

REQUIRED_FUNCTIONS = ("init", "legal_actions", "observe", "step", "render")
# Far below the largest float, so that no sum of rewards can overflow.
_LARGEST_REWARD = 1e100
_STEPS_PER_CALL = 48  # Of a playout. They share one call's time limit.
_SHARING_TRIALS = 4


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
    return _checked_rewards(rewards, players), terminal


def _checked_rewards(rewards: list[float], players: int) -> list[float]:
    if len(rewards) != players:
        raise GameError("step", "rewards", f"returned {len(rewards)} rewards for {players} seats")
    if max(map(abs, rewards)) > _LARGEST_REWARD:
        raise GameError("step", "rewards", f"returned a reward beyond ±{_LARGEST_REWARD:g}")
    return list(map(float, rewards))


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

    @property
    def engine(self) -> str:
        return self.sandbox.engine

    @classmethod
    def load(cls, sandbox: Sandbox, source: str) -> Self:
        program = Program(source)
        found = sandbox.run(program, [Call("describe", "[]")])[0].parsed()
        for name in REQUIRED_FUNCTIONS:
            if name not in found["functions"]:
                raise GameError(name, "missing", "is not defined as a top-level function")
        return cls(sandbox, program, parse_meta(found["meta"]))

    def start(self, seed: str, players: int) -> Position:
        return self.position_from(init_call(seed, players), 0, players)

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        call = step_call(position.state, move, seed, position.turn)
        return self.position_from(call, position.turn + 1, len(position.rewards))

    def render(self, observation: Any) -> Board:
        return Board(**self._call(render_call(orjson.dumps(observation).decode())).parsed())

    def playout(self, position: Position, seed: str, steps: int) -> list[float]:
        return self._playout(position, seed, steps, sharing=self._plays_alike_when_shared)

    @cached_property
    def samples_states(self) -> bool:
        return "sample_state" in self._call(Call("describe", "[]")).parsed()["functions"]

    def sample(self, history: Sequence[Any], seat: int, players: int, seed: str) -> Position:
        """What the game's `sample_state` draws. Its turn is unknown, and counted as if none had passed unseen."""
        call = Call("sample_state", orjson.dumps([history, seat]).decode(), Chance(seeds.chance_key(seed), 0))
        return self.viewed(self._call(call).state, len(history) - 1, [0.0] * players, terminal=False)

    def position_from(self, call: Call, turn: int, players: int) -> Position:
        """The position after a call of `init` or `step`."""
        together = call._replace(function=f"{call.function}+views", arguments=f"{players}{call.arguments}")
        result = self.sandbox.run(self.program, [together])[0]
        if result.error:
            # One by one, each call has the whole time limit, and a fault names its function.
            result = self._call(call)
            rewards, terminal = _outcome(result.parsed(), players)
            return self.viewed(result.state, turn, rewards, terminal=terminal)
        outcome, observations, masks, by_chance = orjson.loads(result.value)
        rewards, terminal = _outcome(outcome, players)
        masks = masks or [[] for _ in rewards]
        return self._checked(Position(result.state, turn, observations, masks, rewards, terminal, by_chance))

    def _call(self, call: Call) -> Result:
        return self.sandbox.run(self.program, [call])[0].checked()

    def viewed(self, state: str, turn: int, rewards: list[float], *, terminal: bool) -> Position:
        players = len(rewards)
        functions = ["observe"] if terminal else ["observe", "legal_actions"]
        calls = [seat_call(function, state, seat) for function in functions for seat in range(players)]
        values = [result.parsed() for result in self.sandbox.run(self.program, calls)]
        masks = values[players:] or [[] for _ in rewards]
        return self._checked(Position(state, turn, values[:players], masks, rewards, terminal))

    def _checked(self, position: Position) -> Position:
        if not position.terminal:
            check_movers(position.movers, self.meta)
        return within_max_steps(position, self.meta)

    def _playout(self, position: Position, seed: str, steps: int, *, sharing: bool) -> list[float]:
        state, totals, key = position.state, [0.0] * len(position.rewards), seeds.chance_key(seed)
        for done in range(0, steps, _STEPS_PER_CALL):
            options = [len(totals), self.meta.simultaneous, min(_STEPS_PER_CALL, steps - done), int(key[:7], 16) + done]
            arguments = f"[{state},{orjson.dumps([*options, sharing]).decode()[1:]}"
            result = self._call(Call("playout", arguments, Chance(key, position.turn + 1 + done)))
            rewards, terminal = read_outcome(result, len(totals))
            state, totals = result.state, [total + reward for total, reward in zip(totals, rewards, strict=True)]
            if terminal:
                break
        return totals

    @cached_property
    def _plays_alike_when_shared(self) -> bool:
        """Only search relies on this sample. It works on guessed worlds, so a miss costs strength and nothing else."""
        try:
            for number in range(_SHARING_TRIALS):
                seed = seeds.chosen_seed(number)
                opening = self.start(seed, self.meta.usual_seat_count)
                for steps in (_STEPS_PER_CALL // 8, _STEPS_PER_CALL):
                    options = orjson.dumps([len(opening.rewards), self.meta.simultaneous, steps, number]).decode()[1:-1]
                    chance = Chance(seeds.chance_key(seed), 1)
                    ways = [Call("playout", f"[{opening.state},{options},{way}]", chance) for way in ("true", "false")]
                    shared, apart = map(self._call, ways)
                    if shared != apart:
                        return False
        except GameError:
            return False
        return True


def _outcome(value: list[Any] | None, players: int) -> tuple[list[float], bool]:
    """`init` has none."""
    return ([0.0] * players, False) if value is None else (_checked_rewards(value[0], players), value[1])
