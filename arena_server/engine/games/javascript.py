"""A game written as five JavaScript functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import orjson

from arena_server.engine import seeds
from arena_server.engine.choices import Choice, with_input
from arena_server.engine.games.rules import Rules, Task, inputs_call, run_tasks
from arena_server.engine.meta import Meta, parse_meta
from arena_server.engine.sandbox.calls import Call, Chance, GameError, Program, Result, Sandbox
from arena_server.engine.state import Board, Move, Position, Schemas

REQUIRED_FUNCTIONS = ("init", "legal_actions", "observe", "step", "render")
_ENUMERATED = "\n// Inputs are enumerated."  # Both as in the prelude's inputs.js.
_ASSIGNS = " := "


def enumerated_id(choice: Choice) -> str:
    return choice if isinstance(choice, str) else choice["action"] + _ASSIGNS + orjson.dumps(choice["input"]).decode()


def enumerated_choice(action: str) -> Choice:
    action, _, text = action.partition(_ASSIGNS)
    return with_input(action, orjson.loads(text or "null"))


@dataclass(frozen=True)
class JavaScriptGame:
    sandbox: Sandbox
    program: Program
    meta: Meta
    trusted: bool = False  # Shipped or the operator's own, so bulk work may run it on V8.

    @property
    def engine(self) -> str:
        return self.sandbox.engine

    @classmethod
    def load(cls, sandbox: Sandbox, source: str, *, trusted: bool = False) -> Self:
        program = Program(source)
        found = sandbox.run(program, [Call("describe", "[]")])[0].parsed()
        for name in REQUIRED_FUNCTIONS:
            if name not in found["functions"]:
                raise GameError(name, "missing", "is not defined as a top-level function")
        return cls(sandbox, program, parse_meta(found["meta"], found["functions"]), trusted)

    def start(self, seed: str, players: int) -> Position:
        rules = Rules(self.meta, players)
        return self.position_after(rules, rules.init_call(seed), 0)

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        rules = Rules(self.meta, len(position.rewards))
        return self.position_after(rules, rules.step_call(position.state, move, seed, position.turn), position.turn + 1)

    def render(self, observation: Any) -> Board:
        return Board(**self._call(Call("render", orjson.dumps([observation]).decode())).parsed())

    def check_input(self, observation: Any, action: str, schema: Any, given: Any) -> tuple[Any, str | None]:
        call = Call("check_input", orjson.dumps([observation, action, schema, given]).decode())
        accepted, refusal = self._call(call).parsed()
        return accepted, refusal

    def find_inputs(self, observation: Any, actions: Sequence[str], seed: int, most: int) -> dict[str, list[Any]]:
        _, searches = self._call(inputs_call(orjson.dumps(observation).decode(), actions, seed, most)).parsed()
        return {action: search["found"] for action, search in searches.items()}

    def enumerated(self) -> Self:
        """The same game with each value of an input as an action of its own, such as `bid := 37`.

        At a position where an input has too many values, it raises a GameError of the kind "unlisted".
        """
        if not self.meta.has_inputs:
            return self
        return self.load(self.sandbox, self.program.source + _ENUMERATED, trusted=self.trusted)

    def enumerated_choices(self, observation: Any, legal_actions: Sequence[str]) -> dict[str, Choice]:
        """What each id of the enumerated game stands for."""
        ids = self._call(Call("enumerate", orjson.dumps([observation, legal_actions]).decode())).parsed()
        return {one: enumerated_choice(one) for one in ids}

    def schemas(self, observation: Any, legal_actions: Sequence[str]) -> Schemas:
        call = inputs_call(orjson.dumps(observation).decode(), legal_actions, 0, 0)
        return dict(self._call(call).parsed()[0]) if legal_actions else {}

    @cached_property
    def samples_states(self) -> bool:
        return "sample_state" in self._call(Call("describe", "[]")).parsed()["functions"]

    def sample(self, history: Sequence[Any], seat: int, players: int, seed: str) -> Position:
        """What the game's `sample_state` draws. Its turn is unknown, and counted as if none had passed unseen."""
        call = Call("sample_state", orjson.dumps([history, seat]).decode(), Chance(seeds.chance_key(seed), 0))
        rules = Rules(self.meta, players)
        return self.run(rules.with_views(rules.unviewed(self._call(call).state, len(history) - 1)))

    def playout_traits(self, players: int) -> dict[str, Any]:
        """What the prelude's playouts.js and search.js are told of the game."""
        meta = self.meta
        turns = {"simultaneous": meta.simultaneous, "maxSteps": meta.max_steps, "hiddenTurns": meta.hidden_turns}
        return {"players": players, "isOpen": meta.is_open, "hasInputs": meta.has_inputs, **turns}

    def position_after(self, rules: Rules, call: Call, turn: int) -> Position:
        """What `Rules.position_after` gives, in one request to the prelude's routines.js instead of two."""
        together = Call(f"{call.function}+views", f"{rules.players}{call.arguments}", call.chance)
        (result,) = self.sandbox.run(self.program, [together])
        if result.error:  # One by one, each call has the whole time limit, and a fault names its function.
            return self.run(rules.position_after(call, turn))
        outcome, *views, by_chance = orjson.loads(result.value)
        return rules.completed(rules.unviewed(result.state, turn, outcome, by_chance), *views)

    def run(self, task: Task[Position]) -> Position:
        return run_tasks([task], partial(self.sandbox.run, self.program))[0]

    def _call(self, call: Call) -> Result:
        return self.sandbox.run(self.program, [call])[0].checked()
