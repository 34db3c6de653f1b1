"""Loads a match, lets one thread change it, commits it and only then wakes its tables."""

import threading
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from arena_server.data.callers import Caller
from arena_server.data.catalog.library import Library
from arena_server.data.episodes import records
from arena_server.data.store.matches import Arrival, MatchStore
from arena_server.engine.match import Match
from arena_server.engine.referee import Referee
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError
from arena_server.server.matches.clock import Clock, restart_wait, wait_starts_in_future
from arena_server.server.matches.information_states import InfoStateCache
from arena_server.server.matches.stalls import SHORTEST_STALL_SECONDS, TICK_SECONDS
from arena_server.wakeups import SCHEDULER, Wakeups

# Bots that need longer than this go on in the background, a slice at a time.
_BOT_SECONDS = 2.0
_TIMELY_MOVE_QUEUED = (
    "This match's time is up, but a move that came in time is still waiting its turn. Send this again."
)


def _no_edit(_referee: Referee) -> None:
    pass


def has_work_due(match: Match) -> bool:
    """For a match that is due. False if it only waits for a seat that moves in the background."""
    return match.awaited_in_background is None or match.awaited_instant is not None or wait_starts_in_future(match)


class MatchService:
    def __init__(self, store: MatchStore, library: Library, wakeups: Wakeups, clock: Clock) -> None:
        self.store = store
        self.clock = clock
        self.info_states = InfoStateCache(store)
        self.on_saved: Callable[[Match], None] = lambda _match: None  # Sees new steps and a new ending as unsaved.
        self._library = library
        self._wakeups = wakeups
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._locks_guard = threading.Lock()

    def load_unless_deleted(self, match_id: str | None) -> Match | None:
        record = self.store.get(match_id) if match_id else None
        return records.from_record(record) if record else None

    def load(self, match_id: str) -> Match:
        if (match := self.load_unless_deleted(match_id)) is None:
            raise ArenaError(
                "not_found", "No match has that id, or it has been deleted. Check it, or call start_match."
            )
        return match

    def rematch_offer(self, match: Match, seat: int | None) -> str | None:
        """The invite to a rematch, for as long as the seat could accept it."""
        code = None if seat is None else match.seats[seat].rematch_invite
        rematch = self.load_unless_deleted(match.rematch_id) if code else None
        seats = rematch.seats if rematch and not rematch.ending else ()
        return code if any((one.invite, one.kind) == (code, "open") for one in seats) else None

    def find(self, caller: Caller, match_id: str | None) -> Match:
        if match_id:
            return self.load(match_id)
        # The person's browsing never pulls the agent out of the match that it is in.
        current = (caller.role == "agent" and caller.table.agent_match_id) or caller.table.match_id
        if current is None:
            raise ArenaError("not_found", "This table has no match yet. Call start_match or join_match.")
        return self.load(current)

    def change(self, which: str | Match, edit: Callable[[Referee], Arrival | None], now: float | None = None) -> Match:
        """Runs `edit` on the stored match, given by its id or as just loaded.

        If `edit` raises, nothing is saved. If someone else has saved the match meanwhile, it runs again.
        """
        now = now or time.time()
        with self._lock(which if isinstance(which, str) else which.id):
            while True:
                match = self.load(which) if isinstance(which, str) else which
                which = match.id
                if wait_starts_in_future(match):
                    restart_wait(match)
                game = self._library.game(match.environment.id, match.environment.revision)
                referee = Referee(match, game, self.clock.seconds_taken, self.info_states.current(match))
                expired = None if match.awaits_server else self.clock.ending_by_time(match, now)
                if expired and not self.clock.has_timely_move_queued(match):
                    referee.end(expired)
                    self.commit(referee)
                elif expired and edit is not _no_edit:
                    raise ArenaError("unavailable", _TIMELY_MOVE_QUEUED)
                elif self.commit(referee, edit(referee)):
                    return match

    def commit(self, referee: Referee, arrival: Arrival | None = None) -> bool:
        """Random bots' replies go into the same transaction as the move that they answer."""
        match = referee.match
        referee.play_random_bots(_BOT_SECONDS)
        announced = [seat for seat in match.seats if seat.audience]
        closed = [seat for seat in announced if match.ending or seat.kind != "open"]
        audiences = {str(seat.audience) for seat in announced} if arrival or closed else set()
        for seat in closed:
            seat.audience = None
        record = records.to_record(match, self._due_at(match))
        results = [] if match.ending_saved else records.results(match)
        began = time.time()
        codes = [seat.invite for seat in closed]
        if not self.store.save(record, match.unsaved_steps, results, arrival, match.unsaved_messages, codes):
            return False
        starts_a_wait = match.unsaved_steps or (arrival and arrival.first_visit)
        if match.ending:
            self.clock.shown_at.pop(match.id, None)
        elif starts_a_wait and (saved := time.time()) - began > SHORTEST_STALL_SECONDS:
            self.clock.shown_at[match.id] = saved
        self.info_states.keep(referee)
        self.on_saved(match)
        match.ending_saved = match.ending is not None
        match.version += 1
        match.unsaved_steps.clear()
        match.unsaved_messages.clear()
        self._wakeups.wake(*match.tables, *audiences, *([SCHEDULER] if match.awaits_server else []))
        return True

    def run_due(self, match_id: str) -> Match:
        """Does what is due: ends a match that has run out of time, or lets its random bots go on."""
        match = self.load(match_id)
        return self.change(match, _no_edit) if has_work_due(match) else match

    def fail(self, match_id: str, error: GameError) -> Match:
        return self.change(match_id, lambda referee: None if referee.match.ending else referee.fail(error))

    def _due_at(self, match: Match) -> float | None:
        if match.ending:
            return None
        # An expiry that has passed is waiting for a queued move, and is looked at again shortly.
        return time.time() if match.awaits_server else max(self.clock.expiry(match), time.time() + TICK_SECONDS)

    def _lock(self, match_id: str) -> threading.RLock:
        with self._locks_guard:
            return self._locks.setdefault(match_id, threading.RLock())
