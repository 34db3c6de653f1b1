"""An Arena game in PettingZoo's two APIs."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import orjson
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from arena_server.adapters.episode import (
    Episode,
    Info,
    Observation,
    checked_render_mode,
    next_seed,
    not_running,
    observation_space,
)
from arena_server.adapters.errors import UsageError
from arena_server.adapters.illegal import IllegalActions, OnIllegal
from arena_server.adapters.loading import LoadedGame


class _Seats:
    def __init__(self, loaded: LoadedGame, on_illegal: OnIllegal, render_mode: str | None) -> None:
        self.codec = loaded.codec
        self.metadata = {"name": loaded.id, "render_modes": ["ansi"], "is_parallelizable": False}
        self.render_mode = checked_render_mode(render_mode)
        self.possible_agents = [f"player_{seat}" for seat in range(self.codec.players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: observation_space(self.codec) for agent in self._seats}
        self.action_spaces: dict[str, Any] = {agent: spaces.Discrete(len(self.codec.actions)) for agent in self._seats}
        self.state_space = spaces.flatten_space(
            spaces.Tuple(space["observation"] for space in self.observation_spaces.values())
        )
        self._loaded = loaded
        self._illegal = IllegalActions(on_illegal, len(self.codec.actions))
        self._episode: Episode | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def state(self) -> Any:
        """Every seat's vector in turn. PettingZoo wants fixed numbers, and only observations have an encoding."""
        return np.concatenate([self._started().observe(seat)["observation"] for seat in self._seats.values()])

    def raw_state(self) -> Any:
        """The game's own state, as `arena export --with-state` gives it."""
        return orjson.loads(self._started().position.state)

    def render(self) -> str | None:
        """The observation of the first seat that is to move."""
        episode = self._started()
        return episode.text(min(episode.awaited, default=0)) if self.render_mode else None

    def close(self) -> None:
        self._loaded.worker.close()

    def _deal(self, seed: int | str | None) -> Episode:
        self._episode = Episode(self._loaded, next_seed(seed, self._episode))
        self.agents = self.possible_agents[:]
        return self._episode

    def _started(self) -> Episode:
        if self._episode is None:
            raise not_running()
        return self._episode

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise UsageError(f"There is no agent {agent!r:.40}. Use {', '.join(self._seats)}.")
        return self._seats[agent]

    def _play(self, episode: Episode, choices: dict[int, str]) -> tuple[dict[str, float], dict[str, Info]]:
        """Each agent's reward and info."""
        offenders = self._illegal.judge(episode, choices)
        rewards = (not offenders and episode.choose(choices)) or [offenders.get(n, 0.0) for n in self._seats.values()]
        infos = self._infos(episode)
        for seat in offenders:
            infos[self.possible_agents[seat]]["illegal_action"] = True
        return dict(zip(self._seats, rewards, strict=True)), infos

    def _infos(self, episode: Episode) -> dict[str, Info]:
        return {agent: episode.info(seat) for agent, seat in self._seats.items()}


class ArenaAECEnv(_Seats, AECEnv):  # type: ignore[misc]
    """In a simultaneous turn the seats choose in order, and none is shown an earlier one's choice."""

    def reset(self, seed: int | str | None = None, options: dict[str, Any] | None = None) -> None:
        episode = self._deal(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = self._infos(episode)
        self.agent_selection = self.possible_agents[episode.awaited[0]]

    def observe(self, agent: str) -> Observation:
        return self._started().observe(self._seat(agent))

    def last(self, observe: bool = True) -> Any:
        if not self.agents:
            raise not_running()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._started()
        return super().agent_iter(max_iter)

    def action_masks(self) -> Any:
        return self._started().mask(self._seats[self.agent_selection])

    def step(self, action: Any) -> None:
        if not self.agents:
            raise not_running()
        episode, agent = self._started(), self.agent_selection
        if episode.over:
            self._was_dead_step(action)
            return
        self.rewards, self.infos = self._play(episode, {self._seats[agent]: episode.action_id(action)})
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        if episode.over:
            self.terminations = dict.fromkeys(self.agents, episode.terminated)
            self.truncations = dict.fromkeys(self.agents, episode.truncated)
        self.agent_selection = self.possible_agents[min(episode.awaited, default=0)]


class ArenaParallelEnv(_Seats, ParallelEnv):  # type: ignore[misc]
    """A seat that has no move has an empty mask. Its action may be left out, and is ignored."""

    def reset(
        self, seed: int | str | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        episode = self._deal(seed)
        return self._observations(episode), self._infos(episode)

    def action_masks(self) -> dict[str, Any]:
        return {agent: self._started().mask(seat) for agent, seat in self._seats.items()}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise not_running()
        if not isinstance(actions, Mapping):
            raise UsageError('step takes a dict from agents to actions, such as {"player_0": 1}.')
        episode, given = self._started(), {self._seat(agent): action for agent, action in actions.items()}
        if missing := [self.possible_agents[seat] for seat in episode.awaited if seat not in given]:
            raise UsageError(f"There is no action for {', '.join(missing)}. Each agent with a legal action needs one.")
        rewards, infos = self._play(episode, {seat: episode.action_id(given[seat]) for seat in episode.awaited})
        if episode.over:
            self.agents = []
        endings = dict.fromkeys(self._seats, episode.terminated), dict.fromkeys(self._seats, episode.truncated)
        return self._observations(episode), rewards, *endings, infos

    def _observations(self, episode: Episode) -> dict[str, Observation]:
        return {agent: episode.observe(seat) for agent, seat in self._seats.items()}
