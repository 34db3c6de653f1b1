"""Judges a seat's choice, and finds inputs for the seats that the server plays. Schemas are read in the sandbox."""

import random
from collections.abc import Sequence
from typing import Any

import orjson

from arena_server.engine.choices import Choice, action_of, input_of, listed, with_input
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, HashableMove, Position, move_of
from arena_server.engine.view import View, view_of
from arena_server.errors import ArenaError

_SEED_BITS = 31


def own_view(position: Position, seat: int) -> View:
    """All that a choice depends on."""
    return view_of(position, seat, 0.0, hidden_turns=True)


def checked_choice(game: Game, view: View, choice: Choice) -> Choice:
    """The choice as `step` gets it and the log keeps it. Raises `illegal_action`."""
    action, given = action_of(choice), input_of(choice)
    if action not in view.legal_actions:
        message = f"That action is not legal now. Choose one of legal_actions: {listed(view.legal_actions)}."
        raise ArenaError("illegal_action", message)
    if action not in view.inputs:
        if given is not None:
            raise ArenaError("illegal_action", f"{listed([action])} takes no input. Send it without one.")
        return action
    try:
        orjson.dumps(given)
    except orjson.JSONEncodeError as error:
        raise ArenaError("illegal_action", f"The input cannot be written as JSON: {error}.") from None
    accepted, refusal = game.check_input(view.observation, action, view.inputs[action], given)
    if refusal is not None:
        raise ArenaError("illegal_action", refusal)
    return with_input(action, accepted)


def choices_among(legal_actions: Sequence[str], found: dict[str, list[Any]]) -> list[Choice]:
    return [with_input(action, one) for action in legal_actions for one in found.get(action, [None])]


def completed_choice(game: Game, view: View, action: str, chooser: random.Random) -> Choice:
    """`action` with an input if it takes one, or another legal action if none can be found."""
    others = list(view.legal_actions) if action in view.inputs else []
    while action in view.inputs:
        if found := game.find_inputs(view.observation, [action], chooser.getrandbits(_SEED_BITS), 1).get(action):
            return with_input(action, found[0])
        others.remove(action)
        if not others:
            raise _no_input_found()
        action = chooser.choice(others)
    return action


def random_choice(game: Game, view: View, chooser: random.Random) -> Choice:
    return completed_choice(game, view, chooser.choice(view.legal_actions), chooser)


def random_choices(game: Game, position: Position, chooser: random.Random) -> list[Choice | None]:
    if not position.inputs:
        return [chooser.choice(actions) if actions else None for actions in position.legal_actions]
    by_seat = enumerate(position.legal_actions)
    return [random_choice(game, own_view(position, seat), chooser) if legal else None for seat, legal in by_seat]


def random_move(game: Game, position: Position, chooser: random.Random) -> HashableMove:
    return move_of(game.meta, random_choices(game, position, chooser))


def _no_input_found() -> GameError:
    return GameError("check_input", "inputs", "refused every input that a bot could find for its legal actions")
