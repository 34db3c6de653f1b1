"""The information states of the seats that move in the background. The referee extends them as the match goes on."""

from typing import NamedTuple

import orjson

from arena_server.data.store.matches import MatchStore
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.match import Match
from arena_server.engine.play import replay_rows
from arena_server.engine.referee import Referee
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, Position
from arena_server.lru import LruCache

# Of step rows, for each seat. An information state takes a few times as many bytes as the rows that it came from.
_CHARS_KEPT = 16 * 2**20


class _Progress(NamedTuple):
    length: int
    position: Position
    info_states: dict[int, InfoState]
    chars: int = 0


class InfoStateCache:
    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._latest = LruCache[_Progress](_CHARS_KEPT)

    def current(self, match: Match) -> dict[int, InfoState]:
        """Empty unless they are at hand for this very turn."""
        known = self._latest.get(match.id)
        return known.info_states if known and known.length == match.length else {}

    def keep(self, referee: Referee) -> None:
        """Once the referee's new steps have been committed."""
        match = referee.match
        if match.ending:
            self._latest.pop(match.id)
        elif referee.info_states and (known := self._latest.get(match.id)):
            documents = [step.document for step in match.unsaved_steps]
            self._put(match, referee.info_states, known.chars + sum(map(len, documents)))

    def of(self, match: Match, game: Game, seat: int) -> InfoState:
        """Replays only the steps that this process has not seen, as after a restart or a move on another server."""
        known = self._latest.get(match.id)
        if known is None or known.length > match.length:
            known = _Progress(0, game.start(match.seed, len(match.seats)), {})
        elif known.length == match.length:
            return known.info_states[seat]
        steps = self._store.last_steps(match.id, match.length, match.length - known.length)
        rows = (orjson.loads(step.document) for step in steps)
        info_states, seats = known.info_states, [n for n, one in enumerate(match.seats) if one.in_background]
        for turn in replay_rows(game, match.seed, known.position, rows):
            if turn.move is not None or not info_states:
                info_states = {n: following(game.meta, info_states.get(n), turn, n) for n in seats}
        if info_states[seat].view.legal_actions != match.position.legal_actions[seat]:
            raise GameError("step", "ambient", "gave another result when the match was replayed")
        self._put(match, info_states, known.chars + sum(len(step.document) for step in steps))
        return info_states[seat]

    def _put(self, match: Match, info_states: dict[int, InfoState], chars: int) -> None:
        size = len(match.position.state) + chars * len(info_states)
        self._latest.put(match.id, _Progress(match.length, match.position, info_states, chars), size)
