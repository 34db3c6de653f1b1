"""A playout of another library's game, in the form of `checks.trace`. Its state is the record of what was applied."""

import random
from collections.abc import Sequence
from typing import Any

from arena_server.checks.formatting import abbreviate, size_of
from arena_server.engine import move_validation, seeds
from arena_server.engine.games.foreign import game as foreign_game
from arena_server.engine.play import at_random, play_given
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move, Position

_PAGE_BYTES = 36_000
_FIELD_BYTES = 3_000


def foreign_trace(
    name: str, seed: str | int, actions: Sequence[Any], players: int | None, cursor: int = 0, *, whole: bool = False
) -> dict[str, Any]:
    """Plays `actions`, then random moves that follow from the seed. `end` is null until the last page."""
    game, secret = foreign_game.load(name), seeds.chosen_seed(seed)
    players = move_validation.seat_count(game.meta, players)
    page: dict[str, Any] = {"seed": secret, "players": players, "steps": []}
    page |= {"end": None, "fault": None, "next_cursor": None}
    room, random_choice = _PAGE_BYTES, at_random(game.meta, random.Random(secret))
    turn, move = 0, None  # Of the step that is being taken.

    def choose(position: Position) -> Move | None:
        nonlocal move
        move = random_choice(position)
        return move

    try:
        for played, position in play_given(game, secret, players, actions, choose):
            if position.turn >= cursor:
                step = _step(position, played)
                room -= size_of(step)
                if room < 0 and page["steps"] and not whole:
                    return page | {"next_cursor": position.turn}
                page["steps"].append(step)
            turn, move = position.turn + 1, actions[position.turn] if position.turn < len(actions) else None
        return page | {"end": position.end_reason}
    except GameError as error:
        fault = {"function": error.function, "line": None, "message": str(error), "turn": turn, "action": move}
        return page | {"end": "game_error", "fault": {**fault, "log": []}}


def _step(position: Position, move: Move | None) -> dict[str, Any]:
    views = [
        {"observation": abbreviate(observation, _FIELD_BYTES), "legal_actions": abbreviate(mask, _FIELD_BYTES)}
        for observation, mask in zip(position.observations, position.legal_actions, strict=True)
    ]
    return {
        "turn": position.turn,
        "action": move,
        "state": abbreviate(position.state, _FIELD_BYTES),
        "views": views,
        "rewards": position.rewards,
        "terminal": position.terminal,
        "log": [],
    }
