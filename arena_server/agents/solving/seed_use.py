"""Finds a game whose play depends on init's `seed` argument. That chance is not drawn, so it cannot be listed."""

import random
from dataclasses import replace

import orjson

from arena_server.engine import seeds
from arena_server.engine.games import javascript
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call
from arena_server.engine.state import Position, random_move

_OPENINGS = 24
_STEPS = 400
REASON = (
    "its chance comes from init's seed argument, and only draws from `random` can be listed. Ignore the argument, and "
    "draw with random.int, random.choice or random.shuffle"
)


def uses_seed_argument(game: JavaScriptGame, players: int) -> bool:
    """Changes the argument and keeps the draws. A seed that is stored and never read does no harm."""
    names = [seeds.chosen_seed(f"seed use/{number}") for number in range(_OPENINGS + 1)]
    calls = [javascript.init_call(name, players) for name in names]
    pairs = [[Call("init", argument.arguments, call.chance) for argument in (call, calls[0])] for call in calls[1:]]
    states = [[result.checked().state for result in game.sandbox.run(game.program, pair)] for pair in pairs]
    differing = [(name, pair) for name, pair in zip(names[1:], states, strict=True) if pair[0] != pair[1]]
    for name, pair in differing:
        stored = [str(seeds.init_argument(seed)) for seed in (name, names[0])]
        if pair[0].replace(stored[0], "0") != pair[1].replace(stored[1], "0"):
            return True
    steps = 0
    for name, pair in differing:
        if steps >= _STEPS:
            break
        if (alike := _steps_alike(game, players, name, pair[1])) is None:
            return True
        steps += alike
    return False


def _steps_alike(game: JavaScriptGame, players: int, seed: str, other_state: str) -> int | None:
    """Plays the same moves and draws from two openings. None if a seat could tell them apart."""
    chooser = random.Random(seed)
    first = game.start(seed, players)
    views = [
        javascript.seat_call(name, other_state, seat)
        for name in ("observe", "legal_actions")
        for seat in range(players)
    ]
    shown = [result.parsed() for result in game.sandbox.run(game.program, views)]
    second = Position(other_state, 0, shown[:players], shown[players:], first.rewards, False)
    while orjson.dumps(replace(first, state="")) == orjson.dumps(replace(second, state="")):
        if first.terminal or first.turn >= min(game.meta.max_steps, _STEPS):
            return first.turn
        move = random_move(game.meta, first.legal_actions, chooser)
        first, second = game.advance(first, move, seed), game.advance(second, move, seed)
    return None
