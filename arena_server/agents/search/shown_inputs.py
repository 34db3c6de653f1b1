"""Guesses the other seats' moves. No draw would hit a raise of 1,375, but the seat's next view usually holds it."""

import random
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from arena_server.engine.choices import Choice, action_of, with_input
from arena_server.engine.differences import differences
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import random_choices
from arena_server.engine.state import Game, Position

_SHOWN_SHARE = 0.75  # Of the guesses. The rest are drawn, since the input may be a secret.
_MOST_VALUES = 64
_TYPES = {"integer": int, "number": int | float, "string": str, "array": list, "object": dict}


def guessed_choices(game: Game, world: Position, after: InfoState, chooser: random.Random) -> list[Choice | None]:
    choices = random_choices(game, world, chooser)
    for seat, choice in enumerate(choices):
        if choice is None or isinstance(choice, str) or chooser.random() > _SHOWN_SHARE:
            continue
        action = action_of(choice)
        schema = world.inputs[seat][action]
        if shown := [value for value in _new_values(after) if isinstance(value, _TYPES.get(schema.get("type"), ()))]:
            accepted, refusal = game.check_input(world.observations[seat], action, schema, chooser.choice(shown))
            choices[seat] = choice if refusal else with_input(action, accepted)
    return choices


@lru_cache(maxsize=8)
def _new_values(after: InfoState) -> list[Any]:
    before = after.before.view.observation if after.before else None
    changes = differences({"observation": before}, {"observation": after.view.observation})
    return list(_parts(changes))[:_MOST_VALUES]


def _parts(value: Any) -> Iterator[Any]:
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield part
        yield from _parts(part)
