"""Steps through the positions that a search has sampled, with chance of its own."""

import random

from arena_server.engine.state import Game, HashableMove, Move, Position, hashable


def fresh_seed(chooser: random.Random) -> str:
    return f"s{chooser.getrandbits(128):032x}"


class Stepper:
    """Chance is drawn afresh each time. A step with none is run once, and `runs` counts those that were run.

    A hit takes no seed from the chooser, so what is cached decides a seeded bot's moves. That is why each search starts
    with an empty cache and does not share the engine's `StepCache`.
    """

    def __init__(self, game: Game, chooser: random.Random) -> None:
        self._game = game
        self._chooser = chooser
        self._known: dict[tuple[str, int, HashableMove], Position] = {}
        self.runs = 0

    def advance(self, position: Position, move: Move) -> Position:
        key = (position.state, position.turn, hashable(move))
        if following := self._known.get(key):
            return following
        self.runs += 1
        following = self._game.advance(position, move, fresh_seed(self._chooser))
        if not following.by_chance:
            self._known[key] = following
        return following
