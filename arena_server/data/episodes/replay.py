"""Plays a finished match again through its pinned code."""

from itertools import islice

import orjson

from arena_server.data.store.matches import MatchStore
from arena_server.engine.games.foreign.game import as_logged
from arena_server.engine.match import Match
from arena_server.engine.play import replay_rows
from arena_server.engine.state import Game, Position
from arena_server.errors import ArenaError
from arena_server.lru import LruCache

_CHECKPOINT_TURNS = 32
_BYTES_KEPT = 16 * 2**20  # Of checkpoints, as JSON.
_BYTES_PER_CHECKPOINT = 500  # Besides that.


class Replays:
    """Finds any turn of a finished match. It keeps checkpoints, so that only the first visit starts from turn 0."""

    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._checkpoints = LruCache[tuple[int, Position]](_BYTES_KEPT)  # Each with the number of rows before it.

    def position_at(self, match: Match, game: Game, turn: int) -> Position:
        if turn == match.position.turn:
            return match.position
        key, players = (match.id, match.started_at, match.seed), len(match.seats)
        earlier = (self._checkpoints.get((key, n)) for n in range(turn // _CHECKPOINT_TURNS, 0, -1))
        index, start = next(filter(None, earlier), (0, None))
        # The turn's own rows are read too, since they say which version of the views it had.
        turns = turn + 1 - (start.turn if start else 0)
        end = min(match.length, index + turns * (players if game.meta.simultaneous else 1))
        steps = self._store.last_steps(match.id, end, end - index)
        if not steps:
            raise ArenaError("not_found", "This match has been deleted.")
        rows = [orjson.loads(step.document) for step in steps]
        game = as_logged(game, rows)
        for _, position in islice(replay_rows(game, match.seed, start or game.start(match.seed, players), rows), turns):
            if position.turn and position.turn % _CHECKPOINT_TURNS == 0:
                size = len(position.state) + len(orjson.dumps([position.observations, position.legal_actions]))
                self._checkpoints.put(
                    (key, position.turn // _CHECKPOINT_TURNS), (index, position), size + _BYTES_PER_CHECKPOINT
                )
            index += len(position.movers)
        return position
