"""Finds a game whose play depends on init's `seed` argument. That chance is not drawn, so it cannot be listed."""

import random
from dataclasses import replace
from itertools import islice

import orjson

from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.play import at_random, play

_OPENINGS = 24
_STEPS = 400
REASON = (
    "its chance comes from init's seed argument, and only draws from `random` can be listed. Ignore the argument, and "
    "draw with random.int, random.choice or random.shuffle"
)


def uses_seed_argument(game: JavaScriptGame, players: int) -> bool:
    """Changes the argument and keeps the draws. A seed that is stored and never read does no harm."""
    names = [seeds.chosen_seed(f"seed use/{number}") for number in range(_OPENINGS + 1)]
    rules, other = Rules(game.meta, players), seeds.init_argument(names[0])
    pairs = [[rules.init_call(name), rules.init_call(name, argument=other)] for name in names[1:]]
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
    first = game.start(seed, players)
    second = game.run(Rules(game.meta, players).with_views(replace(first, state=other_state)))
    plays = (play(game, seed, opening, at_random(game, random.Random(seed))) for opening in (first, second))
    for (_, one), (_, other) in zip(*(islice(turns, _STEPS + 1) for turns in plays), strict=True):
        if orjson.dumps(replace(one, state="")) != orjson.dumps(replace(other, state="")):
            return None
    return int(one.turn)
