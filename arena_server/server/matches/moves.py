"""What a caller can do in a match: look, move, talk, resign and cancel."""

import time
from dataclasses import replace
from typing import Any

import orjson

from arena_server.data.callers import Caller, pseudonym
from arena_server.data.episodes import records
from arena_server.engine import talk
from arena_server.engine.choices import choice_in, same_choice
from arena_server.engine.decision import Decision
from arena_server.engine.match import Ending, EndReason, Match
from arena_server.engine.match_views import seat_view
from arena_server.engine.referee import Referee, match_over
from arena_server.errors import ArenaError
from arena_server.server.matches.queued import arrival_of
from arena_server.server.matches.service import MatchService

_RETRY_REACH = 4  # How many of a table's latest matches a late retry is looked for in.


def own_seat(match: Match, caller: Caller) -> int:
    seat = caller.seat_in(match)
    if seat is None:
        raise ArenaError("forbidden", "You have no seat in this match. Call start_match, or join_match with a code.")
    return seat


def game_error(match: Match, seat: int | None) -> ArenaError:
    assert match.ending is not None
    assert match.ending.fault is not None
    message = f"The game broke and the match has ended: {match.ending.fault.message}. Start another."
    return ArenaError("game_error", message, **seat_view(match, seat))


class Moves:
    def __init__(self, match_service: MatchService) -> None:
        self._match_service = match_service

    def look(self, caller: Caller, match_id: str | None) -> dict[str, Any]:
        match = self._match_service.find(caller, match_id)
        return self.view(match, own_seat(match, caller))

    def view(self, match: Match, seat: int | None) -> dict[str, Any]:
        """The seat's view, with what may change without its revision rising."""
        view = seat_view(match, seat)
        if view["your_turn"] and (deadline := self._match_service.clock.move_deadline(match)):
            view["seconds_left"] = round(max(0.0, deadline - time.time()), 1)
        if offer := self._match_service.rematch_offer(match, seat):
            view["rematch_code"] = offer
        return view

    def act(
        self, caller: Caller, match_id: str | None, decision: Decision, revision: int, label: str | None = None
    ) -> dict[str, Any]:
        """`revision` is that of the view that the caller chose from."""
        found = self._match_service.find(caller, match_id)
        seat = own_seat(found, caller)
        may_be_late_retry = not match_id and revision != found.seats[seat].revision
        if may_be_late_retry and (earlier := self._resent_to_earlier_match(caller, decision, revision)):
            return earlier
        duplicate, arrived_at = False, arrival_of(caller)

        def apply(referee: Referee) -> None:
            nonlocal duplicate
            duplicate = self._was_applied(referee.match, seat, decision, revision)
            if not duplicate:
                referee.act(seat, decision, revision, caller.interface, arrived_at)
                mover = referee.match.seats[seat]
                mover.player_id, mover.person_id = caller.player_id, pseudonym(caller.table, "human")
                mover.late_label = label or mover.late_label

        match = self._match_service.change(found, apply, arrived_at)
        held = match.seats[seat].held
        if match.ending and match.ending.fault and held and held.revision == revision:
            raise game_error(match, seat)
        return {**self.view(match, seat), "duplicate": duplicate}

    def say(self, caller: Caller, match_id: str | None, text: str) -> dict[str, Any]:
        found = self._match_service.find(caller, match_id)
        seat = own_seat(found, caller)

        def apply(referee: Referee) -> None:
            if referee.match.ending:
                raise match_over(seat_view(referee.match, seat))
            talk.say(referee.match, seat, text, caller.interface, time.time())

        return self.view(self._match_service.change(found, apply), seat)

    def resign(self, caller: Caller, match_id: str | None) -> dict[str, Any]:
        """A table may stop its match between bots, since no seat ever will. A person may resign for their agent."""
        found = self._match_service.find(caller, match_id)
        if caller.role == "human" and caller.seat_in(found) is None:
            caller = replace(caller, interface="webmcp")
        stops_bots = found.host_table == caller.table.id and all(seat.is_server_played for seat in found.seats)
        seat = None if stops_bots else own_seat(found, caller)
        reason: EndReason = "abandoned" if stops_bots else "resigned"

        def apply(referee: Referee) -> None:
            ending = referee.match.ending
            if ending is None:
                referee.end(Ending(reason, time.time(), by=seat))
            elif (ending.reason, ending.by) != (reason, seat):  # Otherwise this is a retry.
                message = f"This match has already ended ({ending.reason}). Start another."
                raise ArenaError("match_over", message, **seat_view(referee.match, seat))

        return seat_view(self._match_service.change(found, apply), seat)

    def cancel(self, caller: Caller, match_id: str | None) -> dict[str, Any]:
        """The host takes an invite back, or a person declines one. Nobody has resigned."""
        found = self._match_service.find(caller, match_id)
        declines = caller.role == "human" and any(seat.audience == caller.table.id for seat in found.seats)
        if found.host_table != caller.table.id and not declines:
            raise ArenaError("forbidden", "Only the table that started a match can cancel it. leave_match resigns.")

        def apply(referee: Referee) -> None:
            match = referee.match
            if all(seat.kind != "open" for seat in match.seats):
                raise ArenaError("forbidden", "Every seat has been taken, so the match goes on. leave_match resigns.")
            if match.ending is None:
                referee.end(Ending("abandoned", time.time()))
            elif match.ending.reason != "abandoned":  # Otherwise this is a retry.
                raise match_over(seat_view(match, caller.seat_in(match)))

        match = self._match_service.change(found, apply)
        return seat_view(match, caller.seat_in(match))

    def _resent_to_earlier_match(self, caller: Caller, decision: Decision, revision: int) -> dict[str, Any] | None:
        """A retry that names no match can arrive after the rematch has begun. Its revision says where it belongs."""
        for live in (False, True):
            for record in self._match_service.store.latest(caller.table.id, _RETRY_REACH, live=live):
                match = records.from_record(record)
                seat, is_broken = caller.seat_in(match), match.ending and match.ending.fault
                if seat is not None and not is_broken and self._was_applied(match, seat, decision, revision):
                    return {**self.view(match, seat), "duplicate": True}
        return None

    def _was_applied(self, match: Match, seat: int, decision: Decision, revision: int) -> bool:
        if revision >= match.seats[seat].revision:
            return False
        held = match.seats[seat].held
        if held and held.revision == revision:
            return same_choice(held.choice, decision.choice)
        logged = self._match_service.store.step_at_revision(match.id, seat, revision)
        return logged is not None and same_choice(choice_in(orjson.loads(logged)), decision.choice)
