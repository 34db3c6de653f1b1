"""Loads a match, lets one thread change it, commits it and only then wakes its tables."""

import threading
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from arena_server.catalog.library import Library
from arena_server.errors import ArenaError
from arena_server.matches import records
from arena_server.matches.clock import Clock
from arena_server.matches.match import Match
from arena_server.matches.referee import Referee
from arena_server.matches.tables import Caller
from arena_server.sandbox.calls import GameError
from arena_server.store.matches import Arrival, MatchStore
from arena_server.wakeups import UPKEEP, Wakeups

# Bots that need longer than this go on in the background, a slice at a time.
_BOT_SECONDS = 2.0


class Keeper:
    def __init__(self, store: MatchStore, library: Library, wakeups: Wakeups, clock: Clock) -> None:
        self.store = store
        self.clock = clock
        self.on_saved: Callable[[Match], None] = lambda _match: None  # Sees new steps and a new ending as unsaved.
        self._library = library
        self._wakeups = wakeups
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._locks_guard = threading.Lock()

    def load(self, match_id: str) -> Match:
        record = self.store.get(match_id)
        if record is None:
            raise ArenaError(
                "not_found", "No match has that id, or it has been deleted. Check it, or call start_match."
            )
        return records.from_record(record)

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
                referee = Referee(match, self._library.game(match.environment.id, match.environment.revision))
                if not match.awaits_server and (lapse := self.clock.lapse(match, now)):
                    referee.end(lapse)
                    self.commit(referee)
                elif self.commit(referee, edit(referee)):
                    return match

    def commit(self, referee: Referee, arrival: Arrival | None = None) -> bool:
        """Random bots' replies go into the same transaction as the move that they answer."""
        match = referee.match
        referee.play_random_bots(_BOT_SECONDS)
        record = records.to_record(match, self._due_at(match))
        results = [] if match.ending_saved else records.results(match)
        if not self.store.save(record, match.unsaved_steps, results, arrival):
            return False
        self.on_saved(match)
        match.ending_saved = match.ending is not None
        match.version += 1
        match.unsaved_steps.clear()
        self._wakeups.wake(*match.tables, *([UPKEEP] if match.awaits_server else []))
        return True

    def tend(self, match_id: str) -> Match:
        """Does what is due: ends a match that has run out of time, or lets its random bots go on."""
        match = self.load(match_id)
        if match.awaited_thinker is not None and match.awaited_random is None:
            return match
        return self.change(match, lambda _referee: None)

    def fail(self, match_id: str, error: GameError) -> Match:
        return self.change(match_id, lambda referee: None if referee.match.ending else referee.fail(error))

    def _due_at(self, match: Match) -> float | None:
        if match.ending:
            return None
        return time.time() if match.awaits_server else self.clock.expiry(match)

    def _lock(self, match_id: str) -> threading.RLock:
        with self._locks_guard:
            return self._locks.setdefault(match_id, threading.RLock())
