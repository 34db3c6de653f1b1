"""A playout of another library's game, in the form of `checks.trace`. Its state is the record of what was applied."""

import random
from collections.abc import Sequence
from typing import Any

from arena_server.checks.formatting import abbreviate, size_of
from arena_server.engine import move_validation, seeds
from arena_server.engine.games.foreign import game as foreign_game
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move, Position, random_move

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
    chooser, room, turn = random.Random(secret), _PAGE_BYTES, 0
    move: Move | None = None
    try:
        position = game.start(secret, players)
        while True:
            if turn >= cursor:
                step = _step(position, move)
                room -= size_of(step)
                if room < 0 and page["steps"] and not whole:
                    return page | {"next_cursor": turn}
                page["steps"].append(step)
            if position.terminal or turn == game.meta.max_steps:
                if turn < len(actions):
                    raise move_validation.past_the_end(turn)
                return page | {"end": "terminal" if position.terminal else "max_steps"}
            masks = position.legal_actions
            is_given = turn < len(actions)
            move = (
                move_validation.checked_move(game.meta, masks, actions, turn)
                if is_given
                else random_move(game.meta, masks, chooser)
            )
            turn += 1
            position = game.advance(position, move, secret)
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
