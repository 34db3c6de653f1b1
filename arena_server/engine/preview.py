"""A position reached from a seed and some actions. It is no match, and nothing is recorded."""

import random
from collections.abc import Sequence

from arena_server.engine import move_validation, seeds
from arena_server.engine.state import Game, Move, Position, random_move


def position_after(game: Game, seed: int | str, players: int, actions: Sequence[Move]) -> Position:
    secret = seeds.chosen_seed(seed)
    position = game.start(secret, players)
    for turn in range(len(actions)):
        if position.terminal or turn == game.meta.max_steps:
            raise move_validation.past_the_end(turn)
        position = game.advance(
            position, move_validation.checked_move(game.meta, position.legal_actions, actions, turn), secret
        )
    return position


def showcase(game: Game, turns: int) -> Position:
    """A position a few random turns in and short of the end, which looks more like the game than its opening."""
    secret, chooser = seeds.chosen_seed(0), random.Random(3)
    position = game.start(secret, game.meta.usual_seat_count)
    for _ in range(turns):
        following = game.advance(position, random_move(game.meta, position.legal_actions, chooser), secret)
        if following.terminal:
            break
        position = following
    return position
