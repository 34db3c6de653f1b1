"""A live seat's information state, rebuilt from the log."""

import threading
from collections import OrderedDict
from typing import NamedTuple

import orjson

from arena_server.data.store.matches import MatchStore
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Match
from arena_server.engine.play import replay
from arena_server.engine.state import Game, Position, moves_in

_CHARS_KEPT = (
    16 * 2**20
)  # Of step rows. An information state takes a few times as many bytes as the rows that it came from.


class _Progress(NamedTuple):
    length: int
    position: Position
    info_state: InfoState
    chars: int = 0


class InfoStateCache:
    """Remembers how far it got, so that a move costs the same late in a match as early."""

    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._latest: OrderedDict[tuple[str, int], _Progress] = OrderedDict()
        self._chars = 0
        self._guard = threading.Lock()

    def of(self, match: Match, game: Game, seat: int) -> InfoState:
        with self._guard:
            known = self._latest.pop((match.id, seat), None)
            self._chars -= known.chars if known else 0
        if known is None or known.length > match.length:
            opening = game.start(match.seed, len(match.seats))
            known = _Progress(0, opening, InfoState.opening(game.meta, opening, seat))
        length, position, info_state, _ = known
        documents = [step.document for step in self._store.last_steps(match.id, match.length, match.length - length)]
        rows, chars = map(orjson.loads, documents), known.chars + len(position.state) + sum(map(len, documents))
        for move, position in replay(game, match.seed, known.position, moves_in(game.meta, len(match.seats), rows)):
            info_state = info_state if move is None else info_state.after(game.meta, move, position)
        with self._guard:
            self._latest[match.id, seat] = _Progress(match.length, position, info_state, chars)
            self._chars += chars
            while self._chars > _CHARS_KEPT and len(self._latest) > 1:
                self._chars -= self._latest.popitem(last=False)[1].chars
        return info_state
