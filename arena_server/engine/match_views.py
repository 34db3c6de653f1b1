"""All that a seat learns while a match is live: its view of the position, and the match's own facts."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import orjson

from arena_server.engine.match import Match, StepRecord
from arena_server.engine.talk import heard
from arena_server.engine.view import View, view_of

_OWN_STEP_FIELDS = ("observation", "legal_actions", "reward", "inputs", "rationale", "confidence")
_OPEN_STEP_FIELDS = ("seat", "action", "input", "interface", "latency_ms")


def seat_view(match: Match, seat: int | None) -> dict[str, Any]:
    """With no seat, this holds only what anyone may know: whether the match has ended, and how."""
    view = revised_view(match, seat)
    view["since_last_turn"] = [] if seat is None else match.seats[seat].since_last_turn
    if match.talk:
        view["messages"] = [] if seat is None else heard(match.messages)
    return view


def revised_view(match: Match, seat: int | None) -> dict[str, Any]:
    """The part of a seat's view that cannot change without its revision."""
    ending = match.ending
    shown = _shown(match, seat)
    view = {
        "match_id": match.id,
        "seat": seat,
        "revision": None if seat is None else match.seats[seat].revision,
        "observation": shown.observation,
        "legal_actions": shown.legal_actions,
        "inputs": shown.inputs,
        "your_turn": bool(shown.legal_actions),
        "to_move": shown.to_move,
        "done": ending is not None,
        "returns": [other.total_reward if ending or n == seat else None for n, other in enumerate(match.seats)],
        "end_reason": ending and ending.reason,
        "seed_chosen": match.seed_chosen,
    }
    if ending and ending.by is not None:
        view["ended_by"] = ending.by
    if ending and ending.fault:
        view["fault"] = asdict(ending.fault)
    return view


def _shown(match: Match, seat: int | None) -> View:
    pin = match.environment
    if seat is None:
        is_public = pin.is_open and not pin.hidden_turns and not match.ending
        return View(None, [], match.position.movers if is_public else [], 0.0)
    view = view_of(match.position, seat, match.seats[seat].total_reward, hidden_turns=pin.hidden_turns)
    if seat in match.awaited:
        return view
    # Others stay listed until the turn resolves: that they have chosen is not shown, and makes nobody stale.
    to_move = [] if match.ending else [n for n in view.to_move if n != seat]
    return view._replace(legal_actions=[], inputs={}, to_move=to_move)


def sees_all_moves(match: Match) -> bool:
    return match.ending is not None or match.environment.is_open


def trajectory(match: Match, seat: int | None, steps: Iterable[StepRecord]) -> list[dict[str, Any]]:
    """Step rows as a seat may see them. A live row has no index or turn, which would count the hidden moves."""
    if match.ending:
        return [orjson.loads(step.document) for step in steps]
    return [_live_row(step, own=step.seat == seat) for step in steps if step.seat == seat or match.environment.is_open]


def _live_row(step: StepRecord, *, own: bool) -> dict[str, Any]:
    row = {**orjson.loads(step.document), "reward": step.turn_reward}
    return {name: row.get(name) for name in _OPEN_STEP_FIELDS + (_OWN_STEP_FIELDS if own else ())}


def lineup(match: Match, table_id: str) -> list[dict[str, Any]]:
    """Who sits where. A seat's route is left out: it changes when the seat moves, which may be hidden."""
    return [
        {
            "seat": number,
            "kind": seat.kind,
            "label": (match.ending and seat.late_label) or seat.label,
            "own_table": seat.table_id == table_id,
            "host": seat.table_id == match.host_table,
        }
        for number, seat in enumerate(match.seats)
    ]


def has_board(match: Match, seat: int | None) -> bool:
    """Someone with no seat is shown seat 0's board, but only in an open game or after the end."""
    dealt = match.position.turn > 0 or bool(match.position.movers)
    return dealt and (seat is not None or sees_all_moves(match))
