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
from arena_server.engine.choices import listed
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Held, joint_move, reached_max_steps
from arena_server.engine.step_cache import Node, Request, Step, StepCache

_CACHE_BYTES = 64 * 2**20


class Turns(NamedTuple):
    """One row for each match. Where one has just ended, the first three fields are already those of the next."""

    seat: NDArray[np.int64]  # Who is to choose.
    observation: NDArray[np.float32]
    action_mask: NDArray[np.bool_]
    rewards: NDArray[np.float64]  # By seat, for the step that was just taken.
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observation: dict[int, NDArray[np.float32]]  # By seat, for each row whose match has just ended.


# A seed, a turn, its node, and the choices so far if the turn is simultaneous.
_Match = tuple[str, int, Node, Held]


class ArenaVectorEnv:
    """A step takes one action in every match, from whichever seat is to choose there. A failed step changes nothing."""

    def __init__(self, loaded: LoadedGame, count: int) -> None:
        if not isinstance(count, int) or not 1 <= count <= 4096:
            raise UsageError(f"count must be a whole number from 1 to 4096, not {count!r:.40}.")
        self.codec = loaded.codec
        self.count = count
        self._loaded = loaded
        self._cache = StepCache(loaded.stepper, self.codec.size, _CACHE_BYTES)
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
        deals = [self._cache.deal(seeds.chosen_seed(f"{base}/{row}")) for row in range(self.count)]
        matches: list[_Match] = [
            (deal[0], 0, node, ()) for deal, (node, _) in zip(deals, self._step_all(deals), strict=True)
        ]
        turns = self._move_on(matches, np.zeros((self.count, self.codec.players)), {})
        self._dealt_ahead, self._undealt = {}, list(range(self.count))
        return turns

    def step(self, actions: ArrayLike) -> Turns:
        matches = self._matches[:]
        rows, requests = self._requests(matches, self._choices(actions))
        deals = [self._cache.deal(seed_after(matches[row][0])) for row in self._undealt]
        steps = self._step_all(requests + deals)
        for row, deal, (node, _) in zip(self._undealt, deals, steps[len(requests) :], strict=True):
            self._dealt_ahead[row] = (deal[0], 0, node, ())
        rewards, ended = np.zeros((self.count, self.codec.players)), {}
        meta = self._loaded.game.meta
        for row, (seed, turn, _, _), (node, earned) in zip(rows, requests, steps, strict=False):
            if earned:
                rewards[row] = earned
            if node.movers and not reached_max_steps(meta, turn + 1):
                matches[row] = (seed, turn + 1, node, ())
            else:
                matches[row], ended[row] = self._dealt_ahead[row], node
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
        meta, players = self._loaded.game.meta, self.codec.players
        if not meta.simultaneous:
            return range(self.count), [
                (seed, turn, node, choice) for (seed, turn, node, _), choice in zip(matches, choices, strict=True)
            ]
        complete: dict[int, Request] = {}
        for row, ((seed, turn, node, earlier), choice) in enumerate(zip(matches, choices, strict=True)):
            held = (*earlier, choice)
            if (move := joint_move(meta, players, node.movers, held)) is None:
                matches[row] = (seed, turn, node, held)
            else:
                complete[row] = (seed, turn, node, move)
        return list(complete), list(complete.values())

    def _step_all(self, requests: list[Request]) -> list[Step]:
        try:
            # A supplied encoding runs in the engine, and so has to wait for it.
            return self._cache.step_all(requests, None if self.codec.is_supplied else self._encode_ahead)
        except GameError as error:
            raise BrokenGameError.of(error) from None

    def _encode_ahead(self, steps: list[Step]) -> None:
        with suppress(EncodingError):  # It is raised again when the view is due, with the engine at rest.
            self._encode([(node, seat) for node, _ in steps for seat in node.movers if not node.vectors[seat]])

    def _encode(self, views: list[tuple[Node, int]]) -> None:
        vectors = self.codec.packed([node.observations[seat] for node, seat in views])
        for (node, seat), vector in zip(views, vectors, strict=True):
            node.vectors[seat] = vector

    def _move_on(self, matches: list[_Match], rewards: NDArray[np.float64], ended: dict[int, Node]) -> Turns:
        """The matches become the environment's own only once nothing more can fail."""
        count, players, packed_mask = self.count, self.codec.players, self.codec.packed_mask
        views = [(node, node.movers[len(held)]) for _, _, node, held in matches]
        last_views = [(node, seat) for node in ended.values() for seat in range(players)]
        self._encode([(node, seat) for node, seat in views + last_views if not node.vectors[seat]])
        masks = b"".join([packed_mask(node.legal[seat]) for node, seat in views])
        self._matches, self._masks = matches, masks
        terminated, truncated = np.zeros((2, count), np.bool_)
        for row, node in ended.items():
            (truncated if node.movers else terminated)[row] = True
        return Turns(
            np.array([seat for _, seat in views], np.int64),
            _stacked(views).reshape(count, -1),
            np.frombuffer(bytearray(masks), np.bool_).reshape(count, -1),
            rewards,
            terminated,
            truncated,
            dict(zip(ended, _stacked(last_views).reshape(-1, players, self.codec.size), strict=True)),
        )


def _stacked(views: list[tuple[Node, int]]) -> NDArray[np.float32]:
    return np.frombuffer(bytearray().join([node.vectors[seat] for node, seat in views]), np.float32)
