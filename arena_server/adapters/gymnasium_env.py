"""One seat of an Arena game as a Gymnasium environment."""

import warnings
from collections import UserDict
from typing import Any

import gymnasium
import numpy as np
import orjson

from arena_server.adapters.episode import (
    Episode,
    Info,
    Observation,
    checked_render_mode,
    not_running,
    observation_space,
)
from arena_server.adapters.errors import UsageError
from arena_server.adapters.illegal import IllegalActions, OnIllegal
from arena_server.adapters.loading import LoadedGame
from arena_server.adapters.opponents import Opponent, opponents_for
from arena_server.agents.policies.turns import ForfeitError
from arena_server.engine.seeds import chosen_seed


def _opaque(observation: Any) -> Any:
    """A copy that vector environments leave whole. They split a dict into arrays typed by its first values, which
    rounds or refuses a field that is 1 in one environment and 0.5 or null in the next."""
    copy = orjson.loads(orjson.dumps(observation))
    if isinstance(copy, dict):
        return UserDict(copy)
    return np.array(copy, object) if isinstance(copy, int | float) else copy


def checked_seat(seat: int | None, players: int) -> int | None:
    if seat is not None and seat not in range(players):
        seats = f"from 0 to {players - 1}, or None to draw one for each episode"
        raise UsageError(f"seat must be {seats}, not {seat!r:.40}.")
    return seat


def draw_deal(generator: np.random.Generator, seed: int | None, seat: int | None, players: int) -> tuple[str, int]:
    """The match's seed and the learner's seat. Each is drawn unless it is given."""
    deal = chosen_seed(generator.bytes(16).hex() if seed is None else seed)
    return deal, int(generator.integers(players) if seat is None else seat)


class ArenaGymEnv(gymnasium.Env[Observation, Any]):
    """A step runs to the seat's next decision, and its reward is all that the seat got on the way."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, loaded: LoadedGame, opponent: Opponent, seat: int | None, on_illegal: OnIllegal, render_mode: str | None
    ) -> None:
        self.codec = loaded.codec
        self._fixed_seat = checked_seat(seat, self.codec.players)
        self.render_mode = checked_render_mode(render_mode)
        self.observation_space = observation_space(self.codec)
        self.action_space = gymnasium.spaces.Discrete(len(self.codec.actions))
        self._loaded = loaded
        self._illegal = IllegalActions(on_illegal, len(self.codec.actions))
        self._opponents = opponents_for(opponent, loaded)
        self._seat = 0
        self._episode: Episode | None = None
        self._may_step = False
        self._unpaid = 0.0
        self._was_forfeited = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._may_step = self._was_forfeited = False
        deal, self._seat = draw_deal(self.np_random, seed, self._fixed_seat, self.codec.players)
        episode = self._episode = Episode(self._loaded, deal)
        self._opponents.watch(episode, self._seat)
        self._unpaid = self._play_on(episode, {})  # `reset` has no reward to give, so the first step does.
        self._may_step = True
        return self._view(episode)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        episode = self._episode
        if episode is None or not self._may_step:
            raise not_running()
        choice = {self._seat: episode.action_id(action)}
        offenders = {} if episode.over else self._illegal.judge(episode, choice)
        self._may_step = False  # If an opponent or the game fails, the turn is left half played.
        reward = offenders[self._seat] if offenders else self._play_on(episode, choice)
        reward, self._unpaid = reward + self._unpaid, 0.0
        self._may_step = not episode.over
        observation, info = self._view(episode)
        if offenders:
            info["illegal_action"] = True
        return observation, reward, episode.terminated, episode.truncated, info

    def action_masks(self) -> Any:
        if self._episode is None:
            raise not_running()
        return self._episode.mask(self._seat) | self._ended_unplayed(self._episode)

    def render(self) -> Any:
        if self._episode is None:
            raise not_running()
        return self._episode.text(self._seat) if self.render_mode else None

    def close(self) -> None:
        self._loaded.worker.close()

    def _play_on(self, episode: Episode, choices: dict[int, str]) -> float:
        total = 0.0
        while not episode.over and (choices or not episode.legal[self._seat]):
            try:
                others = {seat: self._opponents.choose(episode, seat) for seat in episode.awaited if seat != self._seat}
            except ForfeitError as error:
                # The game pays nothing for a forfeit, so the episode is cut short and not won.
                warnings.warn(f"The opponent forfeited, because it {error}.", stacklevel=3)
                episode.forfeit(truncated=True)
                self._was_forfeited = True
                break
            rewards = episode.choose(choices | others)
            assert rewards is not None
            self._opponents.watch(episode, self._seat)
            total, choices = total + rewards[self._seat], {}
        return total

    def _ended_unplayed(self, episode: Episode) -> bool:
        """The others ended it before this seat's first move. Any action then collects the result."""
        return episode.over and self._may_step

    def _view(self, episode: Episode) -> tuple[Observation, Info]:
        observation, info = episode.observe(self._seat), episode.info(self._seat)
        if self._ended_unplayed(episode):
            observation["action_mask"][:] = 1
        info.update(observation=_opaque(info["observation"]), seat=self._seat)
        info["opponent_fallbacks"] = self._opponents.fallbacks
        if self._was_forfeited:
            info["opponent_forfeited"] = True
        return observation, info
