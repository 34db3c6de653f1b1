"""The boards between a seat's last move and now, which a page shows one at a time."""

import time
from dataclasses import asdict
from typing import Any

import orjson

from arena_server.data.callers import Caller
from arena_server.engine.differences import applied
from arena_server.engine.match import Match
from arena_server.engine.state import Game
from arena_server.engine.view import view_of
from arena_server.server.arena import Arena
from arena_server.server.matches.moves import own_seat
from arena_server.server.tools.arguments import Arguments, Count, Identifier
from arena_server.server.tools.definition import Reply
from arena_server.server.tools.inspecting import render_board

_MOST_BOARDS = 24
_LONGEST_SECONDS = 2.0  # The page has stopped waiting by then.


class Steps(Arguments):
    """A slice of the seat's `since_last_turn`."""

    match_id: Identifier
    start: Count
    end: Count


def missed_boards(arena: Arena, caller: Caller, arguments: Steps) -> Reply:
    """They are rebuilt from the seat's own views, so they can tell it nothing more."""
    match = arena.match_service.load(arguments.match_id)
    seat = own_seat(match, caller)
    edition = arena.library.pinned(match.environment.id, match.environment.revision)
    views = _views_since_last_move(arena, match, edition.load(arena.workshop_workers), seat)
    frames, stop_at = [], time.monotonic() + _LONGEST_SECONDS
    for view in views[arguments.start : arguments.end][-_MOST_BOARDS:]:
        if time.monotonic() > stop_at:
            break
        frames.append({"board": asdict(render_board(arena, edition, view["observation"])), "to_move": view["to_move"]})
    return {"frames": frames}


def _views_since_last_move(arena: Arena, match: Match, game: Game, seat: int) -> list[dict[str, Any]]:
    """Empty if the first of the differences are missing: they were cut, or the match began before they were kept."""
    entries = match.seats[seat].since_last_turn
    if not entries or "cut" in entries[0]:
        return []
    if own := arena.store.matches.last_steps(match.id, match.length, 1, seat):
        observation, to_move = orjson.loads(own[0].document)["observation"], [seat]
    else:
        opening = view_of(game.start(match.seed, len(match.seats)), seat, 0, hidden_turns=game.meta.hidden_turns)
        observation, to_move = opening.observation, opening.to_move
    views = [{"observation": observation, "to_move": to_move}]
    try:
        for entry in entries:
            views.append(applied(views[-1], entry))
    except (LookupError, TypeError, ValueError):
        return []
    return views[1:] if views[-1]["observation"] == match.position.observations[seat] else []
