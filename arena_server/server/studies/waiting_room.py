"""Where participants wait for each other before a match.

It is all in the store, and is moved on by the requests of those who wait, so a restart has nothing to recover.
"""

import logging
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena_server.data.store.studies import HUMAN, Participant, Study, StudyStore
from arena_server.errors import ArenaError

logger = logging.getLogger(__name__)

LOOK_SECONDS = 2.0  # How often a waiting page asks.
_PRESENT_SECONDS = 10.0  # Someone whose page has been silent for longer is not paired, and their wait is paused.
_LONGEST_DISGUISE_SECONDS = 10.0


@dataclass(frozen=True)
class WaitingRoom:
    studies: StudyStore
    start_match: Callable[[Study, Sequence[Participant]], None]
    # The store refuses a second match for anyone. These only spare the work of dealing matches that it would refuse.
    _pairing: defaultdict[str, threading.Lock] = field(default_factory=lambda: defaultdict(threading.Lock))

    def look_in(self, study: Study, participant: Participant) -> None:
        """Notes that they are still there, and starts their match or ends their wait if it is time."""
        assert participant.waiting_since is not None
        assert participant.seen_at is not None
        assert study.wait_seconds is not None
        now, since = time.time(), participant.waiting_since
        unseen = now - participant.seen_at
        if abs(unseen) > _PRESENT_SECONDS:
            since += unseen
        if abs(unseen) > LOOK_SECONDS / 2:
            self.studies.note_presence(participant, since, now)
        try:
            if participant.condition == HUMAN:
                self._pair(study)
            elif now - since >= _disguise_seconds(study.wait_seconds, participant):
                self.start_match(study, [participant])
        except ArenaError as error:  # They wait on, and the time-out still earns them the code.
            logger.warning("Could not start a match of study %s: %s", study.id, error.message)
        if now - since >= study.wait_seconds:
            self.studies.time_out(participant, now)

    def _pair(self, study: Study) -> None:
        with self._pairing[study.id]:
            present = self.studies.waiting_for_partners(study.id, seen_after=time.time() - _PRESENT_SECONDS)
            for first in range(0, len(present) - study.players + 1, study.players):
                self.start_match(study, present[first : first + study.players])


def _disguise_seconds(wait_seconds: float, participant: Participant) -> float:
    """Those who play the server wait a little too, or the room would tell the others that they play a person."""
    longest = min(_LONGEST_DISGUISE_SECONDS, wait_seconds / 10)
    return random.Random(f"{participant.table_id}/{participant.begun}").uniform(0, longest)
