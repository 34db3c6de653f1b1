"""One episode, and what each seat is shown of it. The three environments differ only in how they take turns at it."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from gymnasium import spaces

from arena_server.adapters.codec import Codec
from arena_server.adapters.errors import BrokenGameError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.engine import seeds
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Held, Move, Position, joint_move, reached_max_steps
from arena_server.engine.step_cache import Request, Step

Observation = dict[str, Any]
Info = dict[str, Any]

_LARGEST = float(np.finfo(np.float32).max)


def observation_space(codec: Codec) -> spaces.Dict:
    """Playouts cannot bound a number, so the box does not pretend to."""
    numbers = spaces.Box(-_LARGEST, _LARGEST, (codec.size,), np.float32)
    return spaces.Dict({"observation": numbers, "action_mask": spaces.Box(0, 1, (len(codec.actions),), np.int8)})


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "ansi"):
        raise UsageError(f'render_mode must be "ansi" or None, not {mode!r:.40}. The page draws the boards.')
    return mode


def not_running() -> UsageError:
    return UsageError("No episode is under way. Call reset() first.")


def next_seed(choice: int | str | None, previous: "Episode | None") -> str:
    """One seeded reset fixes the deals of all the unseeded ones after it."""
    if choice is not None:
        return seeds.chosen_seed(choice)
    return seed_after(previous.seed) if previous else seeds.new_seed()


def seed_after(seed: str) -> str:
    return "s" + seeds.derive(seed, "next episode").hex()[:32]


class Episode:
    def __init__(self, loaded: LoadedGame, seed: str) -> None:
        self.seed = seed
        self._meta = loaded.game.meta
        self._steps = loaded.steps
        self._codec = loaded.codec
        self._node, _ = self._step(self._steps.deal(seed))
        self.turn = 0
        # What each seat may do now. It is emptied for a seat that has chosen, and for all at the end.
        self.legal: Sequence[tuple[str, ...]] = self._node.legal
        self.awaited: Sequence[int] = self._node.movers
        self.last_move: Move | None = None
        self.terminated = self.truncated = self.over = False
        self._held: Held = ()
        self._rewards = self._unrewarded = (0.0,) * len(self.legal)

    @property
    def position(self) -> Position:
        return self._node.position(self._meta, self.turn, self._rewards)

    @property
    def movers(self) -> tuple[int, ...]:
        """This turn's, with those that have already chosen."""
        return self._node.movers

    def action_id(self, action: Any) -> str:
        """`action` is an index of any integer type, or an id."""
        if isinstance(action, str):
            return self._codec.actions[self._codec.index(action)]
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < len(self._codec.actions) or isinstance(action, bool):
            raise UsageError(f"An action is an integer from 0 to {len(self._codec.actions) - 1}, not {action!r:.60}.")
        return self._codec.actions[index]

    def choose(self, choices: dict[int, str]) -> Sequence[float] | None:
        """Holds legal choices of the first awaited seats, unseen. Once all are in, steps and returns the rewards.

        An error changes nothing.
        """
        awaited = self.awaited
        held = self._held
        for seat in awaited[: len(choices)]:
            held += (choices[seat],)
        if (move := joint_move(self._meta, len(self.legal), self._node.movers, held)) is None:
            self.legal = [() if seat in choices else actions for seat, actions in enumerate(self.legal)]
            self._held, self.awaited = held, awaited[len(choices) :]
            return None
        node, rewards = self._step((self.seed, self.turn, self._node, move))
        self._node, self._rewards, self._held = node, rewards or self._unrewarded, ()
        self.last_move = move
        self.legal, self.awaited = node.legal, node.movers
        self.turn += 1
        if not node.movers or reached_max_steps(self._meta, self.turn):
            self._end(truncated=bool(node.movers))
        return self._rewards

    def forfeit(self, *, truncated: bool = False) -> None:
        self._end(truncated=truncated)

    def observe(self, seat: int) -> Observation:
        vectors = self._node.vectors
        if not vectors[seat]:
            vectors[seat] = self._codec.packed(self._node.observations[seat])
        numbers = np.frombuffer(bytearray(vectors[seat]), np.float32)
        return {"observation": numbers, "action_mask": self._codec.mask(self._offered(seat))}

    def mask(self, seat: int) -> Any:
        return self._codec.mask(self._offered(seat)).view(np.bool_)

    def info(self, seat: int) -> Info:
        return {"observation": orjson.loads(self._node.observations[seat]), "legal_actions": list(self._offered(seat))}

    def text(self, seat: int) -> str:
        return orjson.dumps(orjson.loads(self._node.observations[seat]), option=orjson.OPT_INDENT_2).decode()

    def _step(self, request: Request) -> Step:
        try:
            return self._steps.step(request)
        except GameError as error:
            raise BrokenGameError.of(error) from None

    def _end(self, *, truncated: bool) -> None:
        self.over, self.terminated, self.truncated = True, not truncated, truncated
        self.legal, self.awaited = [()] * len(self.legal), ()

    def _offered(self, seat: int) -> tuple[str, ...]:
        # A learner bootstraps from a truncated episode's last observation, over the actions that it would have had.
        return self._node.legal[seat] if self.truncated else self.legal[seat]
