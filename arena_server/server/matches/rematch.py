"""The same players again, each moved on one seat. Those at other tables are offered their seats by invite."""

from dataclasses import dataclass

from arena_server.data.callers import Caller
from arena_server.data.catalog.library import Library
from arena_server.engine.match import Match
from arena_server.engine.referee import Referee
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Seating, Setup
from arena_server.server.matches.service import MatchService
from arena_server.server.matches.tables import Tables


@dataclass(frozen=True)
class Rematches:
    match_service: MatchService
    seating: Seating
    library: Library
    tables: Tables

    def offer_or_accept(self, caller: Caller, match_id: str) -> str:
        """Returns the rematch's id. The old match's lock keeps two players who ask at once from starting two."""

        def edit(referee: Referee) -> None:
            old = referee.match
            if not old.ending or caller.table.id not in old.tables:
                raise ArenaError("forbidden", "A rematch follows a match of your table's that has ended.")
            if not self._enter(caller, old):
                self._start(caller, old)
            if (number := caller.seat_in(old)) is not None:
                old.seats[number].rematch_invite = None

        return str(self.match_service.change(self._last_played(caller, match_id), edit).rematch_id)

    def _last_played(self, caller: Caller, match_id: str) -> str:
        """A rematch that was declined or cancelled does not know who it was for, and the match before it does."""
        match = self.match_service.load(match_id)
        if match.ending and match.ending.reason == "abandoned" and any(seat.kind == "open" for seat in match.seats):
            before = self.match_service.load_unless_deleted(match.rematch_of)
            if before and caller.table.id in before.tables:
                return before.id
        return match_id

    def _enter(self, caller: Caller, old: Match) -> bool:
        """Takes the caller to the rematch that is under way, if there is one with a place for them."""
        match = self.match_service.load_unless_deleted(old.rematch_id)
        if match is None or match.ending:
            return False
        if offer := self.match_service.rematch_offer(old, caller.seat_in(old)):
            self.seating.join(caller, offer, None)
        elif caller.table.id in match.tables:
            self.tables.show(caller, "match", match.environment.name, match_id=match.id)
        else:
            return False
        return True

    def _start(self, caller: Caller, old: Match) -> None:
        order = [old.seats[-1], *old.seats[:-1]]
        kinds = [seat.kind if seat.table_id in (None, caller.table.id) else "open" for seat in order]
        edition = self.library.find(caller.table, old.environment.id)
        agents = (seat for seat in order if (seat.table_id, seat.kind) == (caller.table.id, "agent"))
        label = next((seat.late_label or seat.label for seat in agents), None)
        talk = old.talk if edition.meta and edition.meta.talk == "optional" else None  # The game may have been edited.
        people = [
            seat.table_id if (seat.kind, kind) == ("human", "open") else None
            for seat, kind in zip(order, kinds, strict=True)
        ]
        setup = Setup(
            kinds, move_seconds=old.move_seconds, agent_label=label, talk=talk, offered_to=people, rematch_of=old.id
        )
        match = self.seating.start(caller, edition, setup)
        old.rematch_id = match.id
        for before, after in zip(order, match.seats, strict=True):
            before.rematch_invite = after.invite
