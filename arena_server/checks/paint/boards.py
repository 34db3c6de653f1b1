"""Boards that are safe to send to a browser."""

import threading
from collections import OrderedDict
from typing import Any

import orjson

from arena_server.engine.markup import sanitise
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Board, Game

_KEPT = 256


class Boards:
    """A page is rebuilt far more often than its board changes. Failures are kept too, since they can cost a second."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, bytes], Board | GameError] = OrderedDict()
        self._lock = threading.Lock()

    def render(self, game: Game, code_hash: str, observation: Any) -> Board | GameError:
        key = (code_hash, orjson.dumps(observation))
        with self._lock:
            result = self._kept.pop(key, None)
        if result is None:
            try:
                result = sanitise(game.render(observation))
            except GameError as error:
                result = error.with_traceback(None)
        with self._lock:
            self._kept[key] = result
            if len(self._kept) > _KEPT:
                self._kept.popitem(last=False)
        return result
