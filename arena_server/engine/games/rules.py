"""The calls that step a JavaScript game: `init` or `step`, and then each seat's observation and legal actions.

They are written as tasks, which yield calls and are sent the results, so a caller can run one or batch many.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import orjson

from arena_server.engine import seeds
from arena_server.engine.choices import listed
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Call, Chance, GameError, Result
from arena_server.engine.state import Move, Position, Schemas, reached_max_steps
from arena_server.engine.view import View, view_of

T = TypeVar("T")
Task = Generator[list[Call], list[Result], T]
# Values that replace a call's draws, by place. None keeps the stream's own.
Forced = Sequence[int | None]

# Far below the largest float, so that no sum of rewards can overflow.
_LARGEST_REWARD = 1e100
_INPUTS_CHECKED = 6  # Of each action, at each position.


@dataclass(frozen=True)
class Rules:
    """Each task raises GameError for the game's faults."""

    meta: Meta
    players: int
    # For the checks: calls report their draws and log, and observations stay as JSON text, so that key order counts.
    inspect: bool = False
    parse: Callable[[str], Any] = orjson.loads

    def init_call(self, seed: str, forced: Forced = (), argument: int | None = None) -> Call:
        """`argument` replaces init's first argument, and leaves its draws as they were."""
        first = seeds.init_argument(seed) if argument is None else argument
        chance = Chance(seeds.chance_key(seed), 0, forced)
        return Call("init", f'[{first},{{"players":{self.players}}}]', chance, self.inspect)

    def step_call(self, state: str, move: Move, seed: str, turn: int, forced: Forced = ()) -> Call:
        """The step that leaves `turn`. Each step has a stream of its own, so no stream position is stored."""
        chance = Chance(seeds.chance_key(seed), turn + 1, forced)
        return Call("step", f"[{state},{orjson.dumps(move).decode()}]", chance, self.inspect)

    def seat_call(self, function: str, state: str, seat: int) -> Call:
        return Call(function, f"[{state},{seat}]", None, self.inspect)

    def view_calls(self, position: Position, observers: Sequence[int]) -> list[Call]:
        movers = () if position.terminal else range(self.players)
        calls = [self.seat_call("observe", position.state, seat) for seat in observers]
        return calls + [self.seat_call("legal_actions", position.state, seat) for seat in movers]

    def start(self, seed: str, forced: Forced = ()) -> Task[Position]:
        return self.position_after(self.init_call(seed, forced), 0)

    def advance(self, position: Position, move: Move, seed: str, forced: Forced = ()) -> Task[Position]:
        return self.position_after(self.step_call(position.state, move, seed, position.turn, forced), position.turn + 1)

    def step(self, position: Position, move: Move, seed: str, forced: Forced = ()) -> Task[Position]:
        """The next position, without its views."""
        return self._transition(self.step_call(position.state, move, seed, position.turn, forced), position.turn + 1)

    def position_after(self, call: Call, turn: int) -> Task[Position]:
        """`call` is of `init` or `step`."""
        return (yield from self.with_views((yield from self._transition(call, turn))))

    def with_views(self, position: Position, observers: Sequence[int] | None = None) -> Task[Position]:
        """Adds every seat's legal actions, and the observations of `observers` (by default, all)."""
        observers = range(self.players) if observers is None or self.meta.has_inputs else observers
        texts = [result.checked().value for result in (yield self.view_calls(position, observers))]
        observations: list[Any] = [None] * self.players
        for seat, text in zip(observers, texts, strict=False):
            observations[seat] = text if self.inspect else self.parse(text)
        viewed = self.completed(position, observations, list(map(self.parse, texts[len(observers) :])))
        return (yield from self._with_inputs(viewed, texts)) if self.meta.has_inputs and viewed.movers else viewed

    def _with_inputs(self, position: Position, observations: Sequence[str]) -> Task[Position]:
        movers, most = position.movers, _INPUTS_CHECKED if self.inspect else 0
        inputs: list[Schemas] = [{} for _ in range(self.players)]
        playable: list[dict[str, list[Any]]] = [{} for _ in range(self.players)]
        calls = [inputs_call(observations[n], position.legal_actions[n], position.input_seed, most) for n in movers]
        for seat, result in zip(movers, (yield [call._replace(inspect=self.inspect) for call in calls]), strict=True):
            inputs[seat], searches = result.parsed()
            playable[seat] = {action: _found(action, seat, search) for action, search in searches.items()}
        return replace(position, inputs=tuple(inputs), playable=tuple(playable) if self.inspect else ())

    def completed(
        self, position: Position, observations: list[Any], legal: list[list[str]], inputs: Sequence[Schemas] = ()
    ) -> Position:
        """`position` with these views, once they are checked against the turn order."""
        viewed = position.with_views(observations, legal or [[] for _ in range(self.players)], inputs)
        movers = viewed.movers
        if not (movers or position.terminal):
            raise GameError(
                "legal_actions", "turns", "gave no seat a move, though step has not returned terminal: true"
            )
        if len(movers) > 1 and not self.meta.simultaneous:
            problem = f"gave moves to seats {movers} at once, though meta.simultaneous is not true"
            raise GameError("legal_actions", "turns", problem)
        return viewed

    def unviewed(self, state: str, turn: int, outcome: Any = None, by_chance: bool = True) -> Position:
        """A position without its views. `outcome` is a step's `[rewards, terminal]`."""
        rewards, terminal = self.read_outcome(outcome)
        truncated = not terminal and reached_max_steps(self.meta, turn)
        return Position(state, turn, [], [], rewards, terminal, by_chance, truncated)

    def read_outcome(self, outcome: Any) -> tuple[list[float], bool]:
        """The rewards and the terminal flag. The outcome of `init` is None."""
        if outcome is None:
            return [0.0] * self.players, False
        rewards, terminal = outcome
        if len(rewards) != self.players:
            raise GameError("step", "rewards", f"returned {len(rewards)} rewards for {self.players} seats")
        if max(map(abs, rewards)) > _LARGEST_REWARD:
            raise GameError("step", "rewards", f"returned a reward beyond ±{_LARGEST_REWARD:g}")
        return list(map(float, rewards)), terminal

    def view(self, position: Position, seat: int) -> View:
        """With the reward of the last step alone."""
        return view_of(position, seat, position.rewards[seat], hidden_turns=self.meta.hidden_turns)

    def check_listed(self, position: Position) -> None:
        if self.meta.actions is None:
            return
        for action in (one for actions in position.legal_actions for one in actions if one not in self._listed):
            raise GameError("legal_actions", "shape", f"offered {listed([action])}, which meta.actions does not list")

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.meta.actions or ())

    def _transition(self, call: Call, turn: int) -> Task[Position]:
        (result,) = yield [call]
        position = self.unviewed(result.state, turn, result.parsed(), bool(result.draws) or not call.inspect)
        if self.meta.has_inputs and self.inspect and call.chance:
            # Two plays of one seed get the same inputs for the same schema, so that one can repeat the other's moves.
            position = replace(position, input_seed=int(call.chance.key[:7], 16) + turn)
        if result.draws or result.reveals:
            return replace(position, draws=tuple(result.draws), reveals=tuple(result.reveals))
        return position


def inputs_call(observation: str, actions: Sequence[str], seed: int, most: int) -> Call:
    """Gives the actions' schemas, and for each up to `most` inputs. `observation` is JSON text."""
    return Call("action_inputs", f"[{observation},{orjson.dumps([actions, seed, most]).decode()[1:]}")


def _found(action: str, seat: int, search: dict[str, Any]) -> list[Any]:
    if not search["found"]:
        given, sentence = search["refused"]
        problem = f"leaves seat {seat} no input that can be found for {listed([action])}"
        example = f"{orjson.dumps(given).decode():.100} was refused with {orjson.dumps(sentence).decode():.200}"
        raise GameError("action_inputs", "inputs", f"{problem}. For one, {example}")
    return list(search["found"])


def forced_by_turn(draws: Iterable[Sequence[int]]) -> dict[int, Forced]:
    """From `[turn, place, value]` for each draw that is not the seed's own. Turn 0 is `init`."""
    by_turn: dict[int, dict[int, int]] = {}
    for turn, place, value in draws:
        by_turn.setdefault(turn, {})[place] = value
    return {turn: list(map(values.get, range(max(values) + 1))) for turn, values in by_turn.items()}


def run_tasks(tasks: Sequence[Task[T]], execute: Callable[[list[Call]], Iterable[Result]]) -> list[T]:
    """Runs the tasks side by side. Each round of their calls is one batch for `execute`."""
    values: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    while True:
        waiting = {}
        for number, answer in answers.items():
            try:
                waiting[number] = tasks[number].send(answer)
            except StopIteration as stop:
                values[number] = stop.value
        if not waiting:
            return [values[number] for number in range(len(tasks))]
        results = iter(execute([call for calls in waiting.values() for call in calls]))
        answers = {number: list(islice(results, len(calls))) for number, calls in waiting.items()}
