"""Steps through imagined worlds."""

import random

from arena_server.engine.state import Game, Move, Position


def imagined_seed(chooser: random.Random) -> str:
    return f"s{chooser.getrandbits(128):032x}"


class Stepper:
    """Chance is drawn afresh each time. A step with none is run once, and `runs` counts those that were run."""

    def __init__(self, game: Game, chooser: random.Random) -> None:
        self._game = game
        self._chooser = chooser
        self._known: dict[tuple[str, int, object], Position] = {}
        self.runs = 0

    def advance(self, position: Position, move: Move) -> Position:
        key = (position.state, position.turn, move if isinstance(move, str) else tuple(move))
        if following := self._known.get(key):
            return following
        self.runs += 1
        following = self._game.advance(position, move, imagined_seed(self._chooser))
        if not following.by_chance:
            self._known[key] = following
        return following
