"""Many matches whose states stay in the JavaScript engine, which steps them and encodes their views: see vector.js.

Only each match's seed and actions are kept here. From those the engine is given them again after a failure, a fork or
a trip through pickle.
"""

import binascii
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from arena_server.adapters.episode import Episode
from arena_server.adapters.errors import BrokenGameError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.adapters.opponents import Opponents
from arena_server.engine import seeds
from arena_server.engine.quick_step import GameTraits
from arena_server.engine.sandbox.calls import Call, Result
from arena_server.engine.sandbox.own_worker import OwnWorker

TERMINATED, TRUNCATED = -1, -2  # In place of the seat that is to choose.
NO_LEARNER = -1  # The caller chooses for every seat. Otherwise the engine plays the others, as `random` does.

_SCRIPTS = tuple(Path(__file__).with_name(name) for name in ("encoding.js", "vector.js"))
_NUMBERS_PER_CALL = 2**20  # So that a reply is within its limit even if none of them is 0.

Rows = NDArray[np.int64]


class Views(NamedTuple):
    """One row for each match that was dealt or played. Where it has ended, its observation and mask are seat 0's."""

    seat: Rows
    observation: NDArray[np.float32]
    mask: NDArray[np.bool_]
    rewards: NDArray[np.float64]  # By seat.
    final_observation: NDArray[np.float32]  # By seat, for each of the rows that have ended.
    final_mask: NDArray[np.bool_]


def checked_count(count: int) -> int:
    if not isinstance(count, int) or not 1 <= count <= 4096:
        raise UsageError(f"count must be a whole number from 1 to 4096, not {count!r:.40}.")
    return count


class EngineMatches:
    def __init__(self, loaded: LoadedGame, count: int) -> None:
        self.all_rows = np.arange(checked_count(count))
        self.seeds = [""] * count
        self._loaded = loaded
        self._worker = OwnWorker(loaded.worker.engine, extensions=_SCRIPTS, roomy=True)
        self._learners = [NO_LEARNER] * count
        self._played = np.zeros((count, 16), np.int32)
        self._lengths = np.zeros(count, np.int64)
        self._engine_has_them = False

    def close(self) -> None:
        self._worker.close()
        self._loaded.worker.close()

    def checked_actions(self, actions: Any, count: int) -> Rows:
        given, most = np.asarray(actions), len(self._loaded.codec.actions) - 1
        if given.shape != (count,) or given.dtype.kind not in "iu" or given.min() < 0 or given.max() > most:
            raise UsageError(f"The actions must be {count} integers from 0 to {most}, one for each match.")
        return given

    def deal(self, rows: Rows, new_seeds: Sequence[str], learners: Sequence[int] | None = None) -> Views:
        deals = list(zip(new_seeds, learners or [NO_LEARNER] * len(rows), strict=True))
        views = self._run(rows.tolist(), [(*deal, []) for deal in deals])
        for row, deal in zip(rows.tolist(), deals, strict=True):
            self.seeds[row], self._learners[row] = deal
        self._lengths[rows] = 0
        return views

    def play(self, rows: Rows, actions: Rows) -> Views:
        """The actions must be legal."""
        views = self._run(rows.tolist(), actions.tolist())
        if self._lengths.max() == self._played.shape[1]:
            self._played = np.hstack([self._played, self._played])
        self._played[rows, self._lengths[rows]] = actions
        self._lengths[rows] += 1
        return views

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """For a `play` and then a `deal`."""
        lengths = self._lengths.copy()
        try:
            yield
        except BaseException:
            self._lengths, self._engine_has_them = lengths, False
            raise

    def _record(self, row: int) -> tuple[str, int, list[int]]:
        return self.seeds[row], self._learners[row], self._played[row, : self._lengths[row]].tolist()

    def _run(self, rows: list[int], commands: list[Any]) -> Views:
        """A command is an action, or a match as `_record` gives it."""
        has_them, self._engine_has_them = self._engine_has_them, False
        replies = self._send(rows, commands) if has_them else None
        for _attempt in range(2):
            dealt = [] if replies else [row for row, seed in enumerate(self.seeds) if seed]
            if not replies and self._send(dealt, list(map(self._record, dealt)), self._setup()):
                replies = self._send(rows, commands)
        if not replies:
            raise UsageError("The matches do not fit the engine's memory. Use a smaller count.")
        self._engine_has_them = True
        return self._views(replies)

    def _setup(self) -> dict[str, Any]:
        game, codec = self._loaded.game, self._loaded.codec
        traits = tuple(GameTraits.of(game, codec.players))
        return {
            "traits": traits,
            "maxSteps": game.meta.max_steps,
            "actions": codec.actions,
            "encoding": codec.for_engine(),
        }

    def _send(self, rows: list[int], commands: list[Any], setup: Any = None) -> list[tuple[Any, str]] | None:
        """None if the worker was replaced, and so has lost the matches."""
        codec, sent = self._loaded.codec, commands
        if commands and not isinstance(commands[0], int):
            sent = [(seeds.chance_key(seed), seeds.init_argument(seed), *rest) for seed, *rest in commands]
        most = max(1, _NUMBERS_PER_CALL // (codec.players * (codec.size + len(codec.actions))))
        parts = [slice(start, start + most) for start in range(0, len(rows) or 1, most)]
        requests = [(None if part.start else setup, rows[part], sent[part]) for part in parts]
        calls = [Call("vector", orjson.dumps(request).decode()) for request in requests]
        replies = []
        for part, result in zip(parts, self._worker.run(self._loaded.game.program, calls), strict=True):
            if result.value == "null":
                return None
            if result.error or result.value.isdigit():
                self._explain(result, dict(zip(rows[part], commands[part], strict=True)))
            replies.append((orjson.loads(result.value), result.state))
        return replies

    def _explain(self, failure: Result, commands: dict[int, Any]) -> None:
        """Plays the matches again as one environment does, whose error names the function and the cause."""
        codec = self._loaded.codec
        for row in commands if failure.error else [int(failure.value)]:
            seed, learner, played = self._record(row) if isinstance(commands[row], int) else commands[row]
            actions = iter([*played, commands[row]] if isinstance(commands[row], int) else played)
            episode = Episode(self._loaded, seed)
            while episode.awaited:
                if learner not in (NO_LEARNER, seat := episode.awaited[0]):
                    episode.choose({seat: Opponents().choose(episode, seat)})
                elif (action := next(actions, None)) is not None:
                    episode.choose({seat: codec.actions[action]})
                else:
                    break
            for seat in episode.awaited[:1] or range(codec.players):
                episode.observe(seat)
        problem = failure.error.problem if failure.error else "failed"
        raise BrokenGameError(
            f"The game {problem} among {len(self.seeds)} matches, and not alone. Use a smaller count."
        )

    def _views(self, replies: list[tuple[Any, str]]) -> Views:
        codec, seats, counts, paid = self._loaded.codec, list[int](), [], []
        for (more_seats, rewards, more_counts), _ in replies:
            paid += [(len(seats) + place, by_seat) for place, by_seat in rewards]
            seats += more_seats
            counts += more_counts
        seat, rewards = np.array(seats), np.zeros((len(seats), codec.players))
        for place, by_seat in paid:
            rewards[place] = by_seat
        pairs = np.frombuffer(b"".join([binascii.a2b_base64(text) for _, text in replies]), np.float32)
        numbers = np.zeros((len(counts), codec.size + len(codec.actions)), np.float32)
        starts = np.arange(0, numbers.size, numbers.shape[1]).repeat(counts)
        numbers.ravel()[starts + pairs[::2].astype(np.int64)] = pairs[1::2]
        finals = numbers[:0]
        if len(counts) > len(seats) or min(seats) < 0:
            sizes = np.where(seat < 0, codec.players, 1)
            numbers, finals = numbers[sizes.cumsum() - sizes], numbers[(seat < 0).repeat(sizes)]
        finals = finals.reshape(-1, codec.players, numbers.shape[1])
        size = codec.size
        return Views(
            seat,
            numbers[:, :size].copy(),
            numbers[:, size:] > 0,
            rewards,
            finals[..., :size].copy(),
            finals[..., size:] > 0,
        )
