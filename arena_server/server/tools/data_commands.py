"""What the data page asks for. These are not tools, and no agent's route reaches them."""

import math
from collections import Counter
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from arena_server.data.callers import Caller, pseudonym
from arena_server.data.episodes import records
from arena_server.data.exports.filters import parse_filter
from arena_server.data.exports.forecast import forecast
from arena_server.data.ratings import plots
from arena_server.data.store.deletion import delete_finished
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.data.store.summaries import Summaries
from arena_server.engine import match_views
from arena_server.engine.match import Match
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import Arguments, Count, Identifier
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.server.tools.match_state import verdict
from arena_server.server.tools.page_commands import OneMatch

COMMANDS = ToolList()

_PLAYERS_OFFERED = 200
_NAMED_IN_CONFIRMATION = 3


def data_state(arena: Arena, caller: Caller) -> Reply:
    """The page fetches its own data. With the list of live matches, this changes whenever it should fetch again."""
    return {"attended": arena.store.tables.count_attended(caller.table.id)}


@COMMANDS.tool()
def open_data(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    arena.tables.show(caller, "data")
    return {}


class GetLadder(Arguments):
    environment: Identifier
    top: Annotated[int, Field(ge=1, le=1000)] = 10


@COMMANDS.tool()
async def get_ladder(arena: Arena, caller: Caller, arguments: GetLadder) -> Reply:
    return await arena.ladder_threads.run(
        lambda: arena.ladders.of(arguments.environment, arena.tables.siblings(caller.table), top=arguments.top)
    )


@COMMANDS.tool()
def list_played(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    """What there is to filter by. A game goes by the name of the newest revision that the table played."""
    games: dict[str, Reply] = {}
    for row in _summaries(arena, caller).by_revision(EpisodeFilter()):
        game = games.setdefault(row["environment_id"], {"id": row["environment_id"], "revisions": []})
        game["name"] = row["name"]
        game["revisions"].append(row["revision"])
    known = arena.store.episodes.player_names(caller.table.id)
    own = {pseudonym(caller.table, "human"): "You", pseudonym(caller.table, "agent"): "Your agent"}
    return {
        "games": sorted(games.values(), key=lambda game: game["name"].casefold()),
        "players": {name: [[one, own.get(one, one)] for one in known[name][:_PLAYERS_OFFERED]] for name in known},
    }


class Filtered(Arguments):
    """The filters are written as in a download's address, so the list, the plots and the download agree."""

    filters: dict[str, Identifier] = Field(default_factory=dict)

    def wanted(self) -> EpisodeFilter:
        return parse_filter(self.filters.items())


@COMMANDS.tool()
def count_matches(arena: Arena, caller: Caller, arguments: Filtered) -> Reply:
    played = _summaries(arena, caller).by_revision(arguments.wanted())
    by_game: Counter[str] = Counter()
    for row in played:
        by_game[row["environment_id"]] += row["matches"]
    return {
        "total": by_game.total(),
        "games": [game for game, _ in by_game.most_common()],
        "latest": max((row["latest"] for row in played), default=None),
    }


@COMMANDS.tool()
def count_downloads(arena: Arena, caller: Caller, arguments: Filtered) -> Reply:
    return {"formats": forecast(_summaries(arena, caller), arguments.wanted())}


class ListMatches(Filtered):
    offset: Count = 0
    limit: Annotated[int, Field(ge=1, le=100)] = 15


@COMMANDS.tool()
def list_finished_matches(arena: Arena, caller: Caller, arguments: ListMatches) -> Reply:
    found = _summaries(arena, caller).latest(arguments.wanted(), arguments.limit, arguments.offset)
    return {"matches": [_listed(arena, records.from_record(record), caller) for record in found]}


def _listed(arena: Arena, match: Match, caller: Caller) -> Reply:
    view = match_views.seat_view(match, caller.seat_in(match))
    return {
        **{name: view.get(name) for name in ("match_id", "seat", "returns", "end_reason", "ended_by")},
        **verdict(arena, match),
        "name": match.environment.name,
        "seats": match_views.lineup(match, caller.table.id),
        "length": match.length,
        "ended_at": match.ending and match.ending.at,
        "shared": len(match.tables) > 1,
    }


class PlotMatches(Filtered):
    returns_in: Identifier


@COMMANDS.tool()
def plot_matches(arena: Arena, caller: Caller, arguments: PlotMatches) -> Reply:
    return plots.figures(_summaries(arena, caller), arguments.wanted(), arguments.returns_in)


@COMMANDS.tool()
def delete_match(arena: Arena, caller: Caller, arguments: OneMatch) -> Reply:
    """One that is already gone is no error, so a second tab or a retry does no harm."""
    deleted = _delete(arena, caller, EpisodeFilter(match_id=arguments.match_id))
    if not deleted and arena.store.matches.get(arguments.match_id):
        raise ArenaError("forbidden", "You can delete only a match that your table took part in, once it has ended.")
    return {"deleted": deleted}


class Selection(Filtered):
    latest: float  # From the list that the person saw, so that a match which ends while they confirm is spared.

    def wanted(self) -> EpisodeFilter:
        wanted = super().wanted()
        until = math.nextafter(self.latest, math.inf)
        return replace(wanted, until=until if wanted.until is None else min(until, wanted.until))


@COMMANDS.tool()
def preview_deletion(arena: Arena, caller: Caller, arguments: Selection) -> Reply:
    """For the confirmation: the latest of these matches, and how many of them all another table would lose too."""
    summaries, wanted = _summaries(arena, caller), arguments.wanted()
    latest = map(records.from_record, summaries.latest(wanted, _NAMED_IN_CONFIRMATION))
    return {"matches": [_listed(arena, match, caller) for match in latest], "shared": summaries.count_shared(wanted)}


@COMMANDS.tool()
def delete_matches(arena: Arena, caller: Caller, arguments: Selection) -> Reply:
    return {"deleted": _delete(arena, caller, arguments.wanted())}


def _summaries(arena: Arena, caller: Caller) -> Summaries:
    return Summaries(arena.store.database, caller.table.id)


def _delete(arena: Arena, caller: Caller, wanted: EpisodeFilter) -> int:
    deleted, touched = 0, set()
    try:
        for count, tables in delete_finished(arena.store.database, replace(wanted, table_id=caller.table.id)):
            deleted += count
            touched |= tables
    except ArenaError as error:
        if not deleted:
            raise
        message = f"The server could not save, after deleting {deleted:,} of them. Delete again for the rest."
        raise ArenaError(error.code, message) from None
    finally:
        arena.wakeups.wake(*touched)
    return deleted
