"""Remembers the steps that drew no chance. A learner takes a small game's few thousand steps millions of times."""

from typing import Any

import orjson

from arena_server.games.protocol import Game, Move, Position
from arena_server.games.walking import Walker

_MOST_BYTES = 16 * 2**20
_BYTES_PER_ENTRY = 300


class StepMemory:
    def __init__(self, game: Game | Walker) -> None:
        self._game = game
        # Kept as text, so that whoever is handed a position may change it.
        self._known: dict[tuple[str, object], bytes] = {}
        self._bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return StepMemory, (self._game,)

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        """The seed and the turn only key the draws, so a step with none depends on neither."""
        key = (position.state, move if isinstance(move, str) else tuple(move))
        if known := self._known.get(key):
            state, observations, legal_actions, rewards, terminal = orjson.loads(known)
            return Position(state, position.turn + 1, observations, legal_actions, rewards, terminal, by_chance=False)
        after = self._game.advance(position, move, seed)
        if not after.by_chance:
            if self._bytes > _MOST_BYTES:
                self._known, self._bytes = {}, 0
            text = orjson.dumps([after.state, after.observations, after.legal_actions, after.rewards, after.terminal])
            self._known[key] = bytes(memoryview(text))  # orjson's own buffer has room to spare.
            self._bytes += len(position.state) + len(text) + _BYTES_PER_ENTRY
        return after
