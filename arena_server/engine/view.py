"""What a seat is shown of a position. Live matches, agents and the leak check all get it from here."""

from typing import Any, NamedTuple

from arena_server.engine.state import Position, Schemas


class View(NamedTuple):
    observation: Any
    legal_actions: list[str]
    to_move: list[int]
    reward: float
    # They follow from the observation and the legal actions, so they tell the seat nothing more.
    inputs: Schemas = {}  # noqa: RUF012


def view_of(position: Position, seat: int, reward: float, *, hidden_turns: bool) -> View:
    """`reward` is the seat's own. Nobody is shown another seat's before the end."""
    to_move = [mover for mover in position.movers if mover == seat or not hidden_turns]
    return View(position.observations[seat], position.legal_actions[seat], to_move, reward, position.inputs_of(seat))
