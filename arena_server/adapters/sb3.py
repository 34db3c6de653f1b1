"""The Gymnasium vector environment as Stable-Baselines3's `VecEnv`."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from arena_server.adapters.errors import UsageError
from arena_server.adapters.gymnasium_vector import ArenaGymVectorEnv


class ArenaVecEnv(VecEnv):  # type: ignore[misc]
    def __init__(self, env: ArenaGymVectorEnv) -> None:
        self.codec = env.codec
        self._env = env
        self._actions = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        observation, _ = self._env.reset(seed=self._seeds)
        self._reset_seeds()
        return observation

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, ...]:
        observation, rewards, terminated, truncated, info = self._env.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": one} for one in truncated.tolist()]
        for row in np.flatnonzero(ended):
            infos[row]["terminal_observation"] = info["final_obs"][row]
        for row in np.flatnonzero(info.get("illegal_action", ())):
            infos[row]["illegal_action"] = True
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self._env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._env, attr_name)] * len(self._get_indices(indices))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise UsageError("The matches are not separate environments, and have no attributes to set.")

    def env_method(self, method_name: str, *_: Any, indices: Any = None, **__: Any) -> list[Any]:
        if method_name != "action_masks":
            raise UsageError(f"The matches are not separate environments, and have no method {method_name}.")
        return list(self._env.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * len(self._get_indices(indices))
