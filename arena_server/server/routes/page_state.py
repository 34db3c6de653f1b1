"""Everything that the person's page shows, as one JSON value. It is built as the person, never as their agent."""

import shutil
import sysconfig
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import orjson
from pydantic import BaseModel, Field

from arena_server import limits
from arena_server.agents.registry import model_names
from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.data.episodes import records
from arena_server.engine import match_views
from arena_server.engine.games.foreign import offers
from arena_server.engine.match import Match, Seat
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.matches.lists import summary_of
from arena_server.server.matches.places import Place, last_place
from arena_server.server.routes import identity
from arena_server.server.routes.addresses import is_loopback
from arena_server.server.tools.auditing import audit_state
from arena_server.server.tools.browsing import game_url, proof_url, review_of
from arena_server.server.tools.data import export_url
from arena_server.server.tools.data_commands import data_state
from arena_server.server.tools.match_state import board_state, verdict
from arena_server.server.tools.page_commands import match_to_show
from arena_server.server.tools.playing import open_invites
from arena_server.server.tools.policies import policies_for
from arena_server.wakeups import GALLERY

_FINISHED_LISTED = 8
_BLURB_CHARS = 160


class Window(BaseModel):
    """What one tab shows, and how much of the long lists it wants."""

    place: Place | None = None  # Without one, it is wherever the table went last.
    query: str = Field("", max_length=200)
    games: int = Field(24, ge=1, le=240)
    rows: int = Field(50, ge=1, le=limits.SEATS * limits.MAX_STEPS)


def page_state(arena: Arena, caller: Caller, window: Window) -> dict[str, Any]:
    table = caller.table
    state: dict[str, Any] = {
        "table": {
            "mcp_url": identity.mcp_url(caller.base_url, table),
            "local_command": _own_command() if is_loopback(urlsplit(caller.base_url).hostname or "") else None,
            "export_url": export_url(caller),
            "others": [
                {"url": identity.page_url(caller.base_url, other), "created_at": other.created_at}
                for other in arena.tables.siblings(table)
                if other.id != table.id
            ],
        },
        "live_matches": arena.match_lists.live(caller),
        "offers": arena.match_lists.offered(caller),
        "shown": {"person": _request(table.shown_by_person), "agent": _request(table.shown_by_agent)},
    }
    place = window.place or last_place(table)
    if place.screen == "match" and (match := _visible_match(arena, caller, place.id)):
        return {**state, "screen": "match", "match": _match(arena, caller, match, window)}
    if place.screen in ("data", "match"):  # The match has been deleted.
        return {**state, "screen": "data", "data": data_state(arena, caller)}
    if place.screen == "audit":
        return {**state, "screen": "audit", "audit": audit_state(arena, caller)}
    if place.screen == "environment" and (edition := _visible(arena, caller, place.id)):
        return {**state, "screen": "environment", "environment": _environment(arena, caller, edition)}
    editions, more = arena.library.browse(table, window.query, 0, window.games)
    games = [_card(arena, caller, edition) for edition in editions]
    gallery = {"games": games, "more": more, "finished": _finished(arena, caller)}
    open_seats = arena.match_lists.open_to_anyone(caller)
    gallery["open_seats"] = [{**one, "origin": arena.library.origin(table, one["environment"])} for one in open_seats]
    gallery["external"] = [{"id": offer.id, "title": offer.title} for offer in offers.search(window.query)]
    return {**state, "screen": "gallery", "gallery": gallery}


@cache
def _own_command() -> str:
    """In full, since a desktop client does not have the PATH of the person's shell."""
    return shutil.which("arena", path=sysconfig.get_path("scripts")) or shutil.which("arena") or "arena"


def _visible(arena: Arena, caller: Caller, environment_id: str | None) -> Edition | None:
    try:
        return arena.library.find(caller.table, environment_id)
    except ArenaError:
        return None


def _visible_match(arena: Arena, caller: Caller, match_id: str | None) -> Match | None:
    try:
        return match_to_show(arena, caller, match_id or "")
    except ArenaError as error:
        if error.code == "unavailable":
            raise
        return None


def _request(stored: str | None) -> Any:
    return stored and orjson.loads(stored)


def _card(arena: Arena, caller: Caller, edition: Edition) -> dict[str, Any]:
    meta = edition.meta
    blurb = meta.rules.strip().partition("\n")[0] if meta else ""
    return {
        **edition.summary(),
        "origin": arena.library.origin(caller.table, edition.id),
        "revision": edition.number,
        "blurb": blurb if len(blurb) <= _BLURB_CHARS else blurb[: _BLURB_CHARS - 1] + "…",
        "seat_counts": list(meta.seat_counts) if meta else [],
        "usual_seat_count": meta.usual_seat_count if meta else None,
        "simultaneous": bool(meta and meta.simultaneous),
        "talk": meta.talk if meta else "never",
        "has_secrets": bool(meta and not meta.is_open),
        "why_unplayable": edition.why_unplayable,
    }


def _environment(arena: Arena, caller: Caller, edition: Edition) -> dict[str, Any]:
    return {
        **_card(arena, caller, edition),
        # The notes on another library's game say how to choose its variants, which its page has no other place for.
        "rules": (edition.meta.rules_for_agents if edition.is_foreign else edition.meta.rules) if edition.meta else "",
        "url": game_url(caller, edition),
        "proof_url": proof_url(arena, caller, edition.id, edition.environment.public_revision),
        "models": model_names(arena.opponents.models),
        "policies": policies_for(arena, caller, edition.id),
        "has_house_bot": bool(edition.meta and edition.meta.has_house_bot),
        "code_hash": edition.revision.code_hash,
        "own": edition.environment.owner_table == caller.table.id,
        "published_revision": edition.environment.public_revision,
        "awaiting_confirmation": edition.environment.pending_revision == edition.number
        and edition.environment.owner_table == caller.table.id,
        "review": review_of(caller, edition),
        "reviewed": arena.review_games,
        "report": edition.report,
        "progress": arena.check_runs.progress(edition),
    }


def _finished(arena: Arena, caller: Caller) -> list[dict[str, Any]]:
    latest = map(records.from_record, arena.store.matches.latest(caller.table.id, _FINISHED_LISTED, live=False))
    return [{**summary_of(match, caller.table.id, caller.role), **verdict(arena, match)} for match in latest]


def _match(arena: Arena, caller: Caller, match: Match, window: Window) -> dict[str, Any]:
    seat = caller.seat_in(match)
    match, shown = board_state(arena, match, seat)
    return {
        **shown,
        "origin": arena.library.origin(caller.table, match.environment.id),
        "seats": match_views.lineup(match, caller.table.id),
        "invites": [{**one, "audience": _audience(match.seats[one["seat"]])} for one in open_invites(caller, match)],
        "clocked": match.move_seconds is not None,
        "hidden_moves": not match_views.sees_all_moves(match),
        **_trajectory(arena, match, seat, window.rows),
        **(_after_the_end(arena, caller, match, seat) if match.ending else {}),
    }


def _audience(seat: Seat) -> str | None:
    return seat.audience and ("anyone" if seat.audience == GALLERY else "last_player")


def _trajectory(arena: Arena, match: Match, seat: int | None, limit: int) -> dict[str, Any]:
    steps = []
    if match_views.sees_all_moves(match):
        steps = arena.store.matches.last_steps(match.id, match.length, limit + 1)
    elif seat is not None:
        steps = arena.store.matches.last_steps(match.id, match.length, limit + 1, seat)
    return {"rows": match_views.trajectory(match, seat, steps[-limit:]), "more_rows": len(steps) > limit}


def _after_the_end(arena: Arena, caller: Caller, match: Match, seat: int | None) -> dict[str, Any]:
    offered = arena.match_service.rematch_offer(match, seat)
    can_start = caller.table.id in match.tables and _visible(arena, caller, match.environment.id) is not None
    return {
        "turns": match.position.turn,
        "export_url": export_url(caller, match_id=match.id),
        "rematch": "offered" if offered else "possible" if can_start else None,
    }
