"""`since_last_turn`: the views that a seat has had since its own last move, each as its differences."""

from typing import Any

import orjson

from arena_server import limits
from arena_server.engine.choices import action_of, input_of
from arena_server.engine.differences import differences
from arena_server.engine.state import Move, Position, choice_of
from arena_server.engine.view import View

Entry = dict[str, Any]


def open_moves(move: Move, before: Position) -> list[dict[str, Any]]:
    chosen = ((seat, choice_of(move, seat)) for seat in before.movers)
    return [
        {"seat": seat, "action": action_of(choice)} | ({} if input_of(choice) is None else {"input": input_of(choice)})
        for seat, choice in chosen
        if choice is not None
    ]


def entry_for(before: View, after: View, moves: list[dict[str, Any]]) -> Entry:
    """Empty for a step that the seat could not notice. `after.reward` is that step's alone."""
    changed = differences(*({"observation": view.observation, "to_move": view.to_move} for view in (before, after)))
    return ({"moves": moves} if moves else {}) | changed | ({"reward": after.reward} if after.reward else {})


def extended(entries: list[Entry], entry: Entry) -> list[Entry]:
    """Past the limit the oldest entries go, and a first one, `{"cut": count}`, stands for them."""
    entries = [*entries, entry]
    excess = len(orjson.dumps(entries)) - limits.SINCE_LAST_TURN_BYTES
    if excess <= 0:
        return entries
    cut = 0
    excess += len('{"cut":1000000},')
    while excess > 0:
        oldest = entries.pop(0)
        cut += oldest.get("cut", 1)
        excess -= len(orjson.dumps(oldest)) + 1
    return [{"cut": cut}, *entries]
