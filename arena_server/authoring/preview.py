"""A position reached from a seed and some actions. It is no match, and nothing is recorded."""

import random
from collections.abc import Sequence

import orjson

from arena_server.errors import ArenaError
from arena_server.games import seeds
from arena_server.games.protocol import Game, Move, Position

_ACTIONS_LISTED = 30


def seat_count(game: Game, players: int | None) -> int:
    counts = game.meta.seat_counts
    if players is not None and players not in counts:
        raise ArenaError("invalid_arguments", f"players must be from {counts[0]} to {counts[-1]} for this game.")
    return players or game.meta.usual_seat_count


def position_after(game: Game, seed: int | str, players: int, actions: Sequence[Move]) -> Position:
    secret = seeds.chosen_seed(seed)
    position = game.start(secret, players)
    for place, move in enumerate(actions):
        _check_move(game, position, move, f"actions[{place}]")
        position = game.advance(position, move, secret)
    return position


def showcase(game: Game, turns: int) -> Position:
    """A position a few random turns in and short of the end, which looks more like the game than its opening."""
    secret, chooser = seeds.chosen_seed(0), random.Random(3)
    position = game.start(secret, game.meta.usual_seat_count)
    for _ in range(turns):
        choices = [chooser.choice(actions) if actions else None for actions in position.legal_actions]
        following = game.advance(
            position, choices if game.meta.simultaneous else str(choices[position.movers[0]]), secret
        )
        if following.terminal:
            break
        position = following
    return position


def _check_move(game: Game, position: Position, move: Move, name: str) -> None:
    if position.terminal:
        raise ArenaError("illegal_action", f"{name} comes after the end of the game. Leave it out.")
    options = [actions[:_ACTIONS_LISTED] for actions in position.legal_actions]
    if game.meta.simultaneous:
        fits = not isinstance(move, str) and len(move) == len(options)
        if fits and all(
            one in legal if legal else one is None for one, legal in zip(move, position.legal_actions, strict=True)
        ):
            return
        advice = f"a list with each seat's choice, or null for a seat with none, from {orjson.dumps(options).decode()}"
    else:
        if move in position.legal_actions[position.movers[0]]:
            return
        advice = f"one of {orjson.dumps(options[position.movers[0]]).decode()}"
    raise ArenaError("illegal_action", f"{name} is not legal there. It must be {advice}.")
