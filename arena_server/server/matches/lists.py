"""Lists of matches: a table's own, and those with a seat for it. They hold only what the caller may know."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from arena_server.data.callers import Caller
from arena_server.data.catalog.library import Library
from arena_server.data.episodes import records
from arena_server.data.episodes.rows import timestamp
from arena_server.data.store.matches import MatchStore
from arena_server.engine.match import Match
from arena_server.engine.match_views import lineup, revised_view
from arena_server.errors import ArenaError
from arena_server.wakeups import GALLERY

Summary = dict[str, Any]

_OF_THE_VIEW = ("match_id", "seat", "revision", "your_turn", "to_move", "returns", "end_reason", "ended_by")
_ANNOUNCEMENTS_READ = 500
_OPEN_MATCHES_LISTED = 50
_OPEN_MATCHES_OF_A_HOST = 3  # So that one busy agent cannot fill the list.


class _Announcement(NamedTuple):
    host_table: str
    players: set[str]
    game: tuple[str, int]
    summary: Summary


def summary_of(match: Match, table_id: str, role: str) -> Summary:
    seat = next((n for n, one in enumerate(match.seats) if (one.table_id, one.kind) == (table_id, role)), None)
    view = revised_view(match, seat)
    return {
        **{name: view.get(name) for name in _OF_THE_VIEW},
        "environment": match.environment.id,
        "name": match.environment.name,
        "seats": lineup(match, table_id),
        "hosted": match.host_table == table_id,
        "talk": match.talk,
        "started_at": match.started_at,
    }


class MatchLists:
    """Every change at a table asks for its lists again, so a match is read once for each of its versions."""

    def __init__(self, store: MatchStore, library: Library) -> None:
        self._store = store
        self._library = library
        self._summary = lru_cache(maxsize=4096)(self._read_summary)
        self._announcement = lru_cache(maxsize=2 * _ANNOUNCEMENTS_READ)(self._read_announcement)

    def live(self, caller: Caller) -> list[Summary]:
        """Newest first."""
        versions = self._store.live_versions(caller.table.id)
        return [found for version in versions if (found := self._summary(*version, caller.table.id, caller.role))]

    def offered(self, caller: Caller) -> list[Summary]:
        """The rematches that wait for the table's person."""
        return [one.summary for one in self._announced_to(caller.table.id)]

    def open_to_anyone(self, caller: Caller, environment_id: str | None = None) -> list[Summary]:
        """One entry for each match that the caller could join, newest first."""
        listed: list[Summary] = []
        of_host: Counter[str] = Counter()
        for host, players, game, summary in self._announced_to(GALLERY, environment_id):
            if caller.player_id in players or of_host[host] == _OPEN_MATCHES_OF_A_HOST:
                continue
            with suppress(ArenaError):  # The game has been withdrawn.
                self._library.find(caller.table, *game)
                of_host[host] += 1
                listed.append(summary)
            if len(listed) == _OPEN_MATCHES_LISTED:
                break
        return listed

    def _announced_to(self, audience: str, environment_id: str | None = None) -> Iterator[_Announcement]:
        announced = self._store.announced_to(audience, _ANNOUNCEMENTS_READ, environment_id)
        return filter(None, starmap(self._announcement, announced))

    def _read_summary(self, match_id: str, _version: int, table_id: str, role: str) -> Summary | None:
        record = self._store.get(match_id)  # It may have been deleted since it was listed.
        return summary_of(records.from_record(record), table_id, role) if record else None

    def _read_announcement(self, match_id: str, _version: int, code: str) -> _Announcement | None:
        if (record := self._store.get(match_id)) is None:
            return None
        match = records.from_record(record)
        pin = match.environment
        summary = {
            "code": code,
            "environment": pin.id,
            "name": pin.name,
            # Labels and the names of policies are left out, since nobody has reviewed them.
            "seats": ["policy" if seat.policy else seat.kind for seat in match.seats],
            "move_seconds": match.move_seconds,
            "talk": match.talk,
            "seed_chosen": match.seed_chosen,
            "started_at": timestamp(match.started_at),
        }
        players = {seat.player_id for seat in match.seats if seat.player_id}
        return _Announcement(match.host_table, players, (pin.id, pin.revision), summary)
