"""One seat of many matches as a Gymnasium vector environment. Each row plays as a `gym_env` of its own would."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from arena_server.adapters.engine_matches import TERMINATED, TRUNCATED, EngineMatches, Rows, Views
from arena_server.adapters.episode import Info, Observation, not_running, observation_space
from arena_server.adapters.errors import IllegalActionError, UsageError
from arena_server.adapters.gymnasium_env import checked_seat, draw_deal
from arena_server.adapters.illegal import IllegalActions, OnIllegal
from arena_server.adapters.loading import LoadedGame

# From the stacked observations of some matches to an action in each.
BatchPolicy = Callable[[Observation], ArrayLike]


class ArenaGymVectorEnv(VectorEnv[Observation, Any, Any]):
    """A match that ends is replaced in the same step. With no `policy`, the other seats play at random."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self, loaded: LoadedGame, count: int, policy: BatchPolicy | None, seat: int | None, on_illegal: OnIllegal
    ) -> None:
        self._matches = EngineMatches(loaded, count)
        self.codec = codec = loaded.codec
        self.num_envs = count
        self.single_observation_space = observation_space(codec)
        self.single_action_space = spaces.Discrete(len(codec.actions))
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._policy = policy
        self._fixed_seat = checked_seat(seat, codec.players)
        self._illegal = IllegalActions(on_illegal, len(codec.actions))
        self._generators = [seeding.np_random()[0] for _ in range(count)]
        self._may_step = False
        # By row: the learner's seat and view, its rewards since its last step, and who is to choose or how it ended.
        self._seats = np.zeros(count, np.int64)
        self._observation = np.zeros((count, codec.size), np.float32)
        self._mask = np.zeros((count, len(codec.actions)), np.bool_)
        self._unpaid = np.zeros(count)
        self._awaited = np.zeros(count, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Row k gets the seed `seed + k`, or the kth of a list."""
        count = self.num_envs
        chosen = [None] * count if seed is None else range(seed, seed + count) if isinstance(seed, int) else seed
        if len(chosen) != count:
            raise UsageError(f"seed must be one integer or a list of {count}, not a list of {len(chosen)}.")
        super().reset(seed=seed if isinstance(seed, int) else None)
        self._may_step = False
        for row, one in enumerate(chosen):
            if one is not None:
                self._generators[row] = seeding.np_random(one)[0]
        self._deal(self._matches.all_rows, chosen)
        self._may_step = True
        return self._view(), self._info()

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, Info]:
        if not self._may_step:
            raise not_running()
        given, rows = self._matches.checked_actions(actions, self.num_envs), self._matches.all_rows
        is_illegal = ~self._mask[rows, given]
        penalty = self._illegal.judge_rows(is_illegal, given, self._mask, self.codec.actions)
        self._may_step = False  # If the opponent or the game fails, the turn is left half played.
        moving = rows[(self._awaited >= 0) & ~is_illegal]
        self._mask[self._awaited == TERMINATED] = False
        if len(moving):
            self._play_on(moving, self._matches.play(moving, given[moving]))
        if penalty is not None:
            self._unpaid[is_illegal] += penalty
            self._awaited[is_illegal], self._mask[is_illegal] = TERMINATED, False
        rewards, self._unpaid = self._unpaid, np.zeros(self.num_envs)
        terminated, truncated = self._awaited == TERMINATED, self._awaited == TRUNCATED
        info = {"illegal_action": is_illegal, "_illegal_action": is_illegal.copy()} if is_illegal.any() else {}
        if len(ended := rows[self._awaited < 0]):
            finals = np.full(self.num_envs, None)
            finals[ended] = [_observation(self._observation[row], self._mask[row]) for row in ended]
            info |= {"final_obs": finals, "_final_obs": terminated | truncated}
            self._deal(ended, [None] * len(ended))
        self._may_step = True
        return self._view(), rewards, terminated, truncated, info | self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        return self._mask.copy()

    def close_extras(self, **_: Any) -> None:
        self._matches.close()

    def _view(self) -> Observation:
        return _observation(self._observation, self._mask)

    def _info(self) -> Info:
        return {"seat": self._seats.copy(), "_seat": np.ones(self.num_envs, np.bool_)}

    def _deal(self, rows: Rows, chosen: Sequence[int | None]) -> None:
        by_row = zip(rows.tolist(), chosen, strict=True)
        deals = [draw_deal(self._generators[row], one, self._fixed_seat, self.codec.players) for row, one in by_row]
        match_seeds, seats = zip(*deals, strict=True)
        self._seats[rows], self._unpaid[rows] = seats, 0
        self._play_on(rows, self._matches.deal(rows, match_seeds, None if self._policy else seats))
        # The others ended these before the learner's first move. Any action then collects the result.
        self._mask[rows[self._awaited[rows] < 0]] = True

    def _play_on(self, rows: Rows, views: Views) -> None:
        """Until the learner is to choose in each of the rows, or its match has ended."""
        while True:
            seats, ended = self._seats[rows], views.seat < 0
            self._unpaid[rows] += views.rewards[np.arange(len(rows)), seats]
            self._awaited[rows], self._observation[rows], self._mask[rows] = views[:3]
            own = np.arange(len(views.final_mask)), seats[ended]
            self._observation[rows[ended]], self._mask[rows[ended]] = (
                views.final_observation[own],
                views.final_mask[own],
            )
            if not len(rows := rows[~ended & (views.seat != seats)]):
                return
            views = self._matches.play(rows, self._opponents_actions(rows))

    def _opponents_actions(self, rows: Rows) -> Rows:
        assert self._policy is not None
        masks = self._mask[rows]
        actions = self._matches.checked_actions(self._policy(_observation(self._observation[rows], masks)), len(rows))
        if not (legal := masks[np.arange(len(rows)), actions]).all():
            chosen = self.codec.actions[actions[legal.argmin()]]
            raise IllegalActionError(f"The opponent chose {chosen!r}, which is outside its action_mask.")
        return actions


def _observation(numbers: NDArray[np.float32], mask: NDArray[np.bool_]) -> Observation:
    return {"observation": numbers.copy(), "action_mask": mask.astype(np.int8)}
