"""A game does not say whether its seats are rivals or a team, so a little random play decides."""

import random
import time
from contextlib import suppress

from arena_server.games import seeds
from arena_server.games.protocol import Game, random_move
from arena_server.sandbox.calls import GameError

_PLAYOUTS = 20
_SECONDS = 2.0  # Someone's page is waiting.


def seats_can_differ(game: Game, players: int) -> bool:
    """True once a step has rewarded one seat more than another. False means only that none was seen to."""
    stop_at, chooser = time.monotonic() + _SECONDS, random.Random(0)
    with suppress(GameError):
        for seed in map(seeds.chosen_seed, range(_PLAYOUTS)):
            position = game.start(seed, players)
            while not position.terminal and position.turn < game.meta.max_steps:
                if time.monotonic() > stop_at:
                    return False
                position = game.advance(position, random_move(game.meta, position.legal_actions, chooser), seed)
                if len(set(position.rewards)) > 1:
                    return True
    return False
