"""One episode, and what each seat is shown of it. The three environments differ only in how they take turns at it."""

import operator
from typing import Any

import numpy as np
import orjson
from gymnasium import spaces

from arena_server.adapters.codec import Codec
from arena_server.adapters.errors import BrokenGameError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.games import seeds
from arena_server.games.protocol import Move, move_of
from arena_server.sandbox.calls import GameError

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
        self._game = loaded.game
        self._steps = loaded.steps
        self._codec = loaded.codec
        try:
            self.position = loaded.walker.start(seed)
        except GameError as error:
            raise BrokenGameError.of(error) from None
        # What each seat may do now. It is emptied for a seat that has chosen, and for all at the end.
        self.legal = list(self.position.legal_actions)
        self.last_move: Move = ""
        self.terminated = self.truncated = False
        self._held: list[str | None] = [None] * len(self.legal)

    @property
    def over(self) -> bool:
        return self.terminated or self.truncated

    @property
    def awaited(self) -> list[int]:
        return [seat for seat, actions in enumerate(self.legal) if actions]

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

    def choose(self, choices: dict[int, str]) -> list[float] | None:
        """Holds legal choices, unseen. Once all are in, steps and returns the rewards. An error changes nothing."""
        held = [choices.get(seat, earlier) for seat, earlier in enumerate(self._held)]
        legal = [[] if seat in choices else actions for seat, actions in enumerate(self.legal)]
        if any(legal):
            self._held, self.legal = held, legal
            return None
        move = move_of(self._game.meta, held)
        try:
            position = self.position = self._steps.advance(self.position, move, self.seed)
        except GameError as error:
            raise BrokenGameError.of(error) from None
        self.last_move, self._held = move, [None] * len(held)
        self.terminated = position.terminal
        self.truncated = not position.terminal and position.turn >= self._game.meta.max_steps
        self.legal = legal if self.over else list(position.legal_actions)
        return position.rewards

    def forfeit(self) -> None:
        self.terminated = True
        self.legal = [[] for _ in self.legal]

    def observe(self, seat: int) -> Observation:
        numbers = self._codec.encode(self.position.observations[seat])
        return {"observation": numbers, "action_mask": self._codec.mask(self._masked(seat))}

    def mask(self, seat: int) -> Any:
        return self._codec.mask(self._masked(seat)).view(np.bool_)

    def info(self, seat: int) -> Info:
        return {"observation": self.position.observations[seat], "legal_actions": self._masked(seat)[:]}

    def text(self, seat: int) -> str:
        return orjson.dumps(self.position.observations[seat], option=orjson.OPT_INDENT_2).decode()

    def _masked(self, seat: int) -> list[str]:
        # A learner bootstraps from a truncated episode's last observation, over the actions that it would have had.
        return self.position.legal_actions[seat] if self.truncated else self.legal[seat]
