"""Many matches of one game, all stepped by one request to the engine."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena_server.adapters.episode import not_running, seed_after
from arena_server.adapters.errors import BrokenGameError, EncodingError, IllegalActionError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.engine import seeds
from arena_server.engine.move_validation import listed
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.step_cache import Request, Spot, Step, StepMemory

_REMEMBERED_BYTES = 64 * 2**20


class Turns(NamedTuple):
    """One row for each match. Where one has just ended, the first three fields are already those of the next."""

    seat: NDArray[np.int64]  # Who is to choose.
    observation: NDArray[np.float32]
    action_mask: NDArray[np.bool_]
    rewards: NDArray[np.float64]  # By seat, for the step that was just taken.
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observation: dict[int, NDArray[np.float32]]  # By seat, for each row whose match has just ended.


# A seed, a turn, its spot, and the choices so far if the turn is simultaneous.
_Match = tuple[str, int, Spot, tuple[str, ...]]


class ArenaVectorEnv:
    """A step takes one action in every match, from whichever seat is to choose there. A failed step changes nothing."""

    def __init__(self, loaded: LoadedGame, count: int) -> None:
        if not isinstance(count, int) or not 1 <= count <= 4096:
            raise UsageError(f"count must be a whole number from 1 to 4096, not {count!r:.40}.")
        self.codec = loaded.codec
        self.count = count
        self._loaded = loaded
        self._memory = StepMemory(loaded.walker, self.codec.size, _REMEMBERED_BYTES)
        self._matches: list[_Match] = []
        self._masks = b""
        # Each row's next match is dealt ahead, in the request of some step, so that an ending needs none of its own.
        self._dealt_ahead: dict[int, _Match] = {}
        self._undealt: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._loaded.worker.close()

    def reset(self, seed: int | str | None = None) -> Turns:
        """Row k gets the deal of the seed `<seed>/<k>`, which also fixes all its later ones."""
        base = seeds.new_seed() if seed is None else seed
        deals = [self._memory.deal(seeds.chosen_seed(f"{base}/{row}")) for row in range(self.count)]
        matches: list[_Match] = [
            (deal[0], 0, spot, ()) for deal, (spot, _) in zip(deals, self._take(deals), strict=True)
        ]
        turns = self._move_on(matches, np.zeros((self.count, self.codec.players)), {})
        self._dealt_ahead, self._undealt = {}, list(range(self.count))
        return turns

    def step(self, actions: ArrayLike) -> Turns:
        matches = self._matches[:]
        rows, requests = self._requests(matches, self._choices(actions))
        deals = [self._memory.deal(seed_after(matches[row][0])) for row in self._undealt]
        steps = self._take(requests + deals)
        for row, deal, (spot, _) in zip(self._undealt, deals, steps[len(requests) :], strict=True):
            self._dealt_ahead[row] = (deal[0], 0, spot, ())
        rewards, ended = np.zeros((self.count, self.codec.players)), {}
        last_turn = self._loaded.game.meta.max_steps - 1
        for row, (seed, turn, _, _), (spot, earned) in zip(rows, requests, steps, strict=False):
            if earned:
                rewards[row] = earned
            if spot.movers and turn < last_turn:
                matches[row] = (seed, turn + 1, spot, ())
            else:
                matches[row], ended[row] = self._dealt_ahead[row], spot
        turns = self._move_on(matches, rewards, ended)
        self._undealt = list(ended)
        return turns

    def _choices(self, actions: ArrayLike) -> list[str]:
        if not self._matches:
            raise not_running()
        given, ids = np.asarray(actions), self.codec.actions
        indices = given.tolist()
        if given.shape != (self.count,) or given.dtype.kind not in "iu" or min(indices) < 0 or max(indices) >= len(ids):
            raise UsageError(f"step takes {self.count} integers from 0 to {len(ids) - 1}, one for each match.")
        masks = np.frombuffer(self._masks, np.bool_).reshape(self.count, -1)
        if not (legal := masks[np.arange(self.count), given]).all():
            row = int(legal.argmin())
            problem = f"{listed([ids[indices[row]]])} is not legal in row {row}, so nothing was played"
            raise IllegalActionError(
                f"{problem}. Choose within action_mask: {listed(list(compress(ids, masks[row])))}."
            )
        return [ids[index] for index in indices]

    def _requests(self, matches: list[_Match], choices: list[str]) -> tuple[Sequence[int], list[Request]]:
        """The rows whose turn is now complete, and their steps. The other rows' choices are held in `matches`."""
        if not self._loaded.game.meta.simultaneous:
            return range(self.count), [
                (seed, turn, spot, choice) for (seed, turn, spot, _), choice in zip(matches, choices, strict=True)
            ]
        complete: dict[int, Request] = {}
        for row, ((seed, turn, spot, earlier), choice) in enumerate(zip(matches, choices, strict=True)):
            if len(held := (*earlier, choice)) < len(spot.movers):
                matches[row] = (seed, turn, spot, held)
            else:
                by_seat = dict(zip(spot.movers, held, strict=True))
                complete[row] = (seed, turn, spot, tuple(map(by_seat.get, range(self.codec.players))))
        return list(complete), list(complete.values())

    def _take(self, requests: list[Request]) -> list[Step]:
        try:
            # A supplied encoding runs in the engine, and so has to wait for it.
            return self._memory.take(requests, None if self.codec.is_supplied else self._encode_ahead)
        except GameError as error:
            raise BrokenGameError.of(error) from None

    def _encode_ahead(self, steps: list[Step]) -> None:
        with suppress(EncodingError):  # It is raised again when the view is due, with the engine at rest.
            self._encode([(spot, seat) for spot, _ in steps for seat in spot.movers if not spot.vectors[seat]])

    def _encode(self, views: list[tuple[Spot, int]]) -> None:
        vectors = self.codec.packed([spot.observations[seat] for spot, seat in views])
        for (spot, seat), vector in zip(views, vectors, strict=True):
            spot.vectors[seat] = vector

    def _move_on(self, matches: list[_Match], rewards: NDArray[np.float64], ended: dict[int, Spot]) -> Turns:
        """The matches become the environment's own only once nothing more can fail."""
        count, players, packed_mask = self.count, self.codec.players, self.codec.packed_mask
        views = [(spot, spot.movers[len(held)]) for _, _, spot, held in matches]
        last_views = [(spot, seat) for spot in ended.values() for seat in range(players)]
        self._encode([(spot, seat) for spot, seat in views + last_views if not spot.vectors[seat]])
        masks = b"".join([packed_mask(spot.legal[seat]) for spot, seat in views])
        self._matches, self._masks = matches, masks
        terminated, truncated = np.zeros((2, count), np.bool_)
        for row, spot in ended.items():
            (truncated if spot.movers else terminated)[row] = True
        return Turns(
            np.array([seat for _, seat in views], np.int64),
            _stacked(views).reshape(count, -1),
            np.frombuffer(bytearray(masks), np.bool_).reshape(count, -1),
            rewards,
            terminated,
            truncated,
            dict(zip(ended, _stacked(last_views).reshape(-1, players, self.codec.size), strict=True)),
        )


def _stacked(views: list[tuple[Spot, int]]) -> NDArray[np.float32]:
    return np.frombuffer(bytearray().join([spot.vectors[seat] for spot, seat in views]), np.float32)
