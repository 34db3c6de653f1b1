"""Many matches of one game, all stepped by one request to the engine."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena_server.adapters.codec import Codec
from arena_server.adapters.episode import not_running, seed_after
from arena_server.adapters.errors import BrokenGameError, IllegalActionError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.games import seeds
from arena_server.games.given import listed
from arena_server.games.protocol import Position
from arena_server.games.walking import Stride
from arena_server.sandbox.calls import GameError

_REMEMBERED_BYTES = 64 * 2**20
_BYTES_PER_SPOT = 2000


class Turns(NamedTuple):
    """One row for each match. Where one has just ended, the first three fields are already those of the next."""

    seat: NDArray[np.int64]  # Who is to choose.
    observation: NDArray[np.float32]
    action_mask: NDArray[np.bool_]
    rewards: NDArray[np.float64]  # By seat, for the step that was just taken.
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observation: dict[int, NDArray[np.float32]]  # By seat, for each row whose match has just ended.


class _Spot:
    """A state with its movers' views, and the steps from it that are known to draw nothing."""

    __slots__ = ("masks", "movers", "observations", "state", "steps", "terminal", "vectors")

    def __init__(self, position: Position, codec: Codec) -> None:
        self.state, self.terminal, self.movers = position.state, position.terminal, position.movers
        self.observations = position.observations
        self.masks = [codec.mask(position.legal_actions[seat]).tobytes() for seat in self.movers]
        self.vectors = None if codec.is_supplied else self.encoded(codec)
        self.steps: dict[Any, tuple[_Spot, list[float]]] | None = None

    def encoded(self, codec: Codec) -> list[bytes]:
        return [codec.encode(self.observations[seat]).tobytes() for seat in self.movers]


class _Match(NamedTuple):
    seed: str
    spot: _Spot
    turn: int = 0
    held: tuple[str, ...] = ()  # The choices so far in a simultaneous turn.


class ArenaVectorEnv:
    """A step takes one action in every match, from whichever seat is to choose there. A failed step changes nothing."""

    def __init__(self, loaded: LoadedGame, count: int) -> None:
        if not isinstance(count, int) or not 1 <= count <= 4096:
            raise UsageError(f"count must be a whole number from 1 to 4096, not {count!r:.40}.")
        self.codec = loaded.codec
        self.count = count
        self._loaded = loaded
        self._spots: dict[tuple[str, bool], _Spot] = {}
        self._room = _REMEMBERED_BYTES
        self._matches: list[_Match] = []
        # Each row's next match is dealt ahead, in the request of some step, so that an ending needs none of its own.
        self._dealt_ahead: dict[int, _Match] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._loaded.worker.close()

    def reset(self, seed: int | str | None = None) -> Turns:
        """Row k gets the deal of the seed `<seed>/<k>`, which also fixes all its later ones."""
        base = seeds.new_seed() if seed is None else seed
        self._matches = self._dealt([seeds.chosen_seed(f"{base}/{row}") for row in range(self.count)], [])[0]
        self._dealt_ahead = {}
        return self._turns(np.zeros((self.count, self.codec.players)), [], {})

    def step(self, actions: ArrayLike) -> Turns:
        moves = self._moves(actions)
        steps: list[Any] = [
            match.spot.steps and match.spot.steps.get(move) for match, move in zip(self._matches, moves, strict=True)
        ]
        self._take_unknown(moves, steps)
        matches, rewards, ended = self._matches[:], np.zeros((self.count, self.codec.players)), {}
        max_steps = self._loaded.game.meta.max_steps
        for row, (match, move, step) in enumerate(zip(self._matches, moves, steps, strict=True)):
            if not step:
                matches[row] = match._replace(held=move)
                continue
            spot, earned = step
            if any(earned):
                rewards[row] = earned
            if spot.terminal or match.turn + 1 >= max_steps:
                ended[row] = spot
            else:
                matches[row] = _Match(match.seed, spot, match.turn + 1)
        finals = {row: np.array(list(map(self.codec.encode, spot.observations))) for row, spot in ended.items()}
        for row in ended:
            matches[row] = self._dealt_ahead.pop(row)
        self._matches = matches
        return self._turns(rewards, [row for row, spot in ended.items() if spot.terminal], finals)

    def _moves(self, actions: ArrayLike) -> list[Any]:
        """For each match, its turn's choices with this one added."""
        if not self._matches:
            raise not_running()
        given, ids = np.asarray(actions), self.codec.actions
        if given.shape != (self.count,) or given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= len(ids):
            raise UsageError(f"step takes {self.count} integers from 0 to {len(ids) - 1}, one for each match.")
        moves = []
        for row, (index, (_, spot, _, held)) in enumerate(zip(given.tolist(), self._matches, strict=True)):
            if not (mask := spot.masks[len(held)])[index]:
                legal = list(compress(ids, mask))
                problem = f"{listed([ids[index]])} is not legal in row {row}, so nothing was played"
                raise IllegalActionError(f"{problem}. Choose within action_mask: {listed(legal)}.")
            moves.append((*held, ids[index]))
        return moves

    def _take_unknown(self, moves: list[Any], steps: list[Any]) -> None:
        """Fills in the steps of complete turns, and deals ahead."""
        matches = self._matches
        rows = [row for row, step in enumerate(steps) if not step and len(moves[row]) == len(matches[row].spot.movers)]
        undealt = [row for row in range(self.count) if row not in self._dealt_ahead]
        if not rows and not undealt:
            return
        next_seeds = [seed_after(matches[row].seed) for row in undealt]
        dealt, taken = self._dealt(next_seeds, [self._stride(matches[row], moves[row]) for row in rows])
        self._dealt_ahead.update(zip(undealt, dealt, strict=True))
        for row, (after, position) in zip(rows, taken, strict=True):
            before, steps[row] = matches[row].spot, (after, position.rewards)
            if before.steps is not None and after.steps is not None and not position.by_chance:
                before.steps[moves[row]] = steps[row]

    def _stride(self, match: _Match, choices: Sequence[str]) -> Stride:
        if not self._loaded.game.meta.simultaneous:
            return Stride(match.seed, match.turn, match.spot.state, choices[0])
        by_seat = dict(zip(match.spot.movers, choices, strict=True))
        return Stride(match.seed, match.turn, match.spot.state, list(map(by_seat.get, range(self.codec.players))))

    def _dealt(self, match_seeds: list[str], others: list[Stride]) -> tuple[list[_Match], list[tuple[_Spot, Position]]]:
        try:
            taken = self._loaded.walker.take([*map(Stride, match_seeds), *others], self._with_spot)
        except GameError as error:
            raise BrokenGameError.of(error) from None
        if self.codec.is_supplied:  # It runs in the engine, which was busy until now.
            for spot, _ in taken:
                spot.vectors = spot.vectors or spot.encoded(self.codec)
        return [_Match(seed, spot) for seed, (spot, _) in zip(match_seeds, taken, strict=False)], taken[
            len(match_seeds) :
        ]

    def _with_spot(self, position: Position) -> tuple[_Spot, Position]:
        key = (position.state, position.terminal)
        if (spot := self._spots.get(key)) is None:
            spot = _Spot(position, self.codec)
            if self._room > 0:
                self._room -= _BYTES_PER_SPOT + 20 * len(spot.state) + 4 * self.codec.size * len(spot.movers)
                self._spots[key], spot.steps = spot, {}
        return spot, position

    def _turns(self, rewards: NDArray[np.float64], terminal: list[int], finals: dict[int, Any]) -> Turns:
        places: list[tuple[Any, int]] = [(spot, len(held)) for _, spot, _, held in self._matches]
        seats = np.array([spot.movers[place] for spot, place in places], np.int64)
        vectors = np.frombuffer(bytearray().join([spot.vectors[place] for spot, place in places]), np.float32)
        masks = np.frombuffer(bytearray().join([spot.masks[place] for spot, place in places]), np.bool_)
        terminated, truncated = np.zeros((2, self.count), np.bool_)
        truncated[list(finals)] = True
        terminated[terminal], truncated[terminal] = True, False
        shape = (self.count, -1)
        return Turns(seats, vectors.reshape(shape), masks.reshape(shape), rewards, terminated, truncated, finals)
