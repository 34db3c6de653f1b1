"""A position reached from a seed and some actions. It is no match, and nothing is recorded."""

import random
from collections import deque
from collections.abc import Sequence
from itertools import islice

from arena_server.engine import seeds
from arena_server.engine.play import play_at_random, play_given
from arena_server.engine.state import Game, Move, Position


def position_after(game: Game, seed: int | str, players: int, actions: Sequence[Move]) -> Position:
    return deque(play_given(game, seeds.chosen_seed(seed), players, actions), maxlen=1).pop().position


def showcase(game: Game, turns: int) -> Position:
    """A position a few random turns in and short of the end, which looks more like the game than its opening."""
    played = play_at_random(game, seeds.chosen_seed(0), game.meta.usual_seat_count, random.Random(3))
    return [position for _, position in islice(played, turns + 1) if not position.terminal][-1]
