"""Many matches of one game, all stepped by one request to the engine."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena_server.adapters.engine_matches import TERMINATED, TRUNCATED, EngineMatches
from arena_server.adapters.episode import not_running, seed_after
from arena_server.adapters.illegal import IllegalActions
from arena_server.adapters.loading import LoadedGame
from arena_server.engine import seeds


class Turns(NamedTuple):
    """One row for each match. Where one has just ended, the first three fields are already those of the next."""

    seat: NDArray[np.int64]  # Who is to choose.
    observation: NDArray[np.float32]
    action_mask: NDArray[np.bool_]
    rewards: NDArray[np.float64]  # By seat, for the step that was just taken.
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observation: dict[int, NDArray[np.float32]]  # By seat, for each row whose match has just ended.


class ArenaVectorEnv:
    """A step takes one action in every match, from whichever seat is to choose there. A failed step changes nothing."""

    def __init__(self, loaded: LoadedGame, count: int) -> None:
        self.codec = loaded.codec
        self.count = count
        self._matches = EngineMatches(loaded, count)
        self._illegal = IllegalActions("raise", len(self.codec.actions))
        self._masks: NDArray[np.bool_] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._matches.close()

    def reset(self, seed: int | str | None = None) -> Turns:
        """Row k gets the deal of the seed `<seed>/<k>`, which also fixes all its later ones."""
        base, rows = seeds.new_seed() if seed is None else seed, self._matches.all_rows
        dealt = self._matches.deal(rows, [seeds.chosen_seed(f"{base}/{row}") for row in range(self.count)])
        self._masks = dealt.mask.copy()
        return Turns(*dealt[:4], dealt.seat == TERMINATED, dealt.seat == TRUNCATED, {})

    def step(self, actions: ArrayLike) -> Turns:
        matches, legal_actions = self._matches, self._legal(actions)
        with matches.undone_on_failure():
            seat, observation, mask, rewards, finals, _ = matches.play(matches.all_rows, legal_actions)
            terminated, truncated, ended = seat == TERMINATED, seat == TRUNCATED, np.flatnonzero(seat < 0)
            if len(ended):
                dealt = matches.deal(ended, [seed_after(matches.seeds[row]) for row in ended.tolist()])
                seat[ended], observation[ended], mask[ended] = dealt[:3]
        self._masks = mask.copy()
        return Turns(
            seat, observation, mask, rewards, terminated, truncated, dict(zip(ended.tolist(), finals, strict=True))
        )

    def _legal(self, actions: ArrayLike) -> NDArray[np.int64]:
        if self._masks is None:
            raise not_running()
        given = self._matches.checked_actions(actions, self.count)
        self._illegal.judge_rows(~self._masks[self._matches.all_rows, given], given, self._masks, self.codec.actions)
        return given
