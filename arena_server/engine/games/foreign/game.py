"""The `Game` protocol for a game of another library. All but drawing the board happens in a worker."""

import atexit
import math
import os
import random
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib import metadata
from typing import Any

from arena_server import limits
from arena_server.engine import seeds
from arena_server.engine.games.foreign import boards, names, replies
from arena_server.engine.games.foreign.descriptions import meta_of
from arena_server.engine.games.foreign.libraries.protocol import VIEW_VERSION
from arena_server.engine.meta import Meta
from arena_server.engine.processes.service import ServiceError, ServicePool
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Board, Game, Move, Position, within_max_steps
from arena_server.errors import ArenaError, missing_extra

WORKERS = 4
ADDRESS_SPACE_BYTES = 2048 * limits.MIB
# A worker's first call also imports the library, and any call may have to replay a long match.
CALL_SECONDS = 30.0

_DISTRIBUTIONS = {"openspiel": "open_spiel", "pettingzoo": "pettingzoo", "textarena": "textarena"}
# The double-dummy solver of bridge runs a shell command to read the free memory, and crashes if it cannot.
_NEEDS_PROCESSES = re.compile(r"\bbridge\b")
_pools: dict[tuple[int, bool], ServicePool] = {}
_starting = threading.Lock()


def workers(*, filtered: bool = True) -> ServicePool:
    """This process's own: a forked child must not share its parent's sockets."""
    with _starting:
        if (key := (os.getpid(), filtered)) not in _pools:
            _pools[key] = ServicePool(
                WORKERS, address_space_bytes=ADDRESS_SPACE_BYTES, filtered=filtered, fixed_hashes=True
            )
        return _pools[key]


@atexit.register
def _close_workers() -> None:
    for filtered in (True, False):
        if pool := _pools.pop((os.getpid(), filtered), None):
            pool.close()


def _call(function: str, game_id: str, *arguments: Any) -> Any:
    pool = workers(filtered=not _NEEDS_PROCESSES.search(game_id))
    try:
        return pool.call_pure(f"{__package__}.libraries.calls:{function}", game_id, *arguments, seconds=CALL_SECONDS)
    except ServiceError as error:
        problem = f"failed in the game's library, which {error}"
        raise GameError(function, "time" if error.timed_out else "crash", problem) from None


def _key(seed: str, purpose: str) -> str:
    return seeds.derive(seed, f"foreign/{purpose}").hex()[:32]


@dataclass(frozen=True)
class ForeignGame:
    id: str
    meta: Meta
    first_views_until: float = 0  # The positions before this turn get version 1 of the views.

    @cached_property
    def engine(self) -> str:
        distribution = _DISTRIBUTIONS[self.id.partition(":")[0]]
        try:
            return f"{distribution} {metadata.version(distribution)}"
        except metadata.PackageNotFoundError:  # A stored game, after its extra was removed.
            raise missing_extra(self.id, distribution) from None

    def start(self, seed: str, players: int) -> Position:
        if players != self.meta.players:
            raise ArenaError("invalid_arguments", f"This game takes {self.meta.players} players, not {players}.")
        state, *shown = _call("init", self.id, _key(seed, "0"), self.first_views_until > 0)
        return self._with_inputs(Position(state, 0, *shown))

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        turn = position.turn + 1
        state, *shown = _call(
            "step", self.id, position.state, move, _key(seed, str(turn)), self.first_views_until > turn
        )
        return within_max_steps(self._with_inputs(Position(state, turn, *shown)), self.meta)

    def render(self, observation: Any) -> Board:
        return boards.render(names.parse(self.id), observation)

    def check_input(self, observation: Any, action: str, schema: Any, given: Any) -> tuple[Any, str | None]:
        refusal = replies.refusal(given, schema["maxLength"])
        return None if refusal else given, refusal

    def find_inputs(self, observation: Any, actions: Sequence[str], seed: int, most: int) -> dict[str, list[Any]]:
        if not self.meta.has_inputs or replies.ACTION not in actions:
            return {}
        examples = replies.examples(observation)
        return {replies.ACTION: random.Random(seed).sample(examples, min(most, len(examples)))}

    def playout(self, position: Position, seed: str, steps: int) -> list[float]:
        """Each seat's rewards over at most `steps` steps of random play. The seed decides all moves and chance."""
        rewards: list[float] = _call("playout", self.id, position.state, _key(seed, f"playout/{position.turn}"), steps)
        return rewards

    @cached_property
    def has_own_search(self) -> bool:
        """OpenSpiel's search reads the state, so it is only for a game with nothing hidden."""
        return self.id.startswith("openspiel:") and self.meta.is_open and _call("has_own_search", self.id)

    def own_search(self, position: Position, seed: int, simulations: int, seconds: float) -> tuple[list[Any], int]:
        """`[action, visits, total return]` for each legal action, and how many simulations were run."""
        edges, done = _call("own_search", self.id, position.state, seed, simulations, min(seconds, CALL_SECONDS / 2))
        return edges, done

    def _with_inputs(self, position: Position) -> Position:
        if not self.meta.has_inputs:
            return position
        offer, by_seat = names.parse(self.id).offer, zip(position.observations, position.legal_actions, strict=True)
        inputs = tuple({action: replies.schema(offer, seen) for action in legal} for seen, legal in by_seat)
        return replace(position, inputs=inputs)


def as_logged(game: Game, steps: Sequence[dict[str, Any]], final_observations: Sequence[Any] = ()) -> Game:
    """The game with the version of the views that a match's rows hold. One that spans an upgrade has 1 and then 2."""
    if not isinstance(game, ForeignGame):
        return game
    logged = [(step["turn"], step["observation"]) for step in steps]
    logged += [(steps[-1]["turn"] + 1 if steps else 0, seen) for seen in final_observations]
    revised = (turn for turn, seen in logged if isinstance(seen, dict) and VIEW_VERSION in seen)
    return replace(game, first_views_until=min(revised, default=math.inf if logged else 0))


def load(name: str) -> ForeignGame:
    """Raises ArenaError for a name that is not offered, and for parameters that the library cannot play."""
    return _load(names.parse(name).id)


@lru_cache(maxsize=256)
def _load(game_id: str) -> ForeignGame:
    try:
        facts = _call("describe", game_id)
    except GameError as error:
        if error.kind == "time":
            raise ArenaError("unavailable", f"{game_id} took too long to load. Try again, or a smaller game.") from None
        message = f"{game_id} cannot be played: a trial game {error.problem}. Choose other parameters."
        raise ArenaError("invalid_arguments", message) from None
    return ForeignGame(game_id, meta_of(names.parse(game_id), facts))
