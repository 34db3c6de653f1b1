"""How often and how long a model is tried, and how the operator hears that it failed."""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, TransientError, stopping
from arena_server.agents.llm.reply import InvalidReplyError

logger = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 30.0
_REMINDER_SECONDS = 3600.0

T = TypeVar("T")

_reported: dict[tuple[Model, str], float] = {}
_reporting = threading.Lock()


class GaveUpError(Exception):
    def __init__(self, faults: list[ModelError]) -> None:
        super().__init__(faults[-1].reason)
        self.faults = faults  # One for each try.


def keep_trying(model: Model, stop: threading.Event, attempt: Callable[[list[ModelError], float], T]) -> T:
    """Calls `attempt` with the faults so far and its deadline, until it returns or may not be retried."""
    faults: list[ModelError] = []
    while True:
        try:
            return attempt(faults, time.monotonic() + model.timeout_seconds)
        except ModelError as fault:
            if not isinstance(fault, TransientError) or len(faults) == model.retries:
                report(model, fault)
                raise GaveUpError([*faults, fault]) from None
            if stop.wait(_pause(fault, len(faults))):
                raise stopping() from None
            faults.append(fault)


def retry_note(faults: list[ModelError]) -> str:
    """After an invalid reply the question must change, or the same seed would bring the same answer."""
    complaints = [fault.complaint for fault in faults if isinstance(fault, InvalidReplyError)]
    return f"\n\nYour last try failed: {complaints[-1]}. Reply again." if complaints else ""


def _pause(fault: TransientError, retries: int) -> float:
    # With jitter, seats that were refused together do not all retry together.
    backoff = FIRST_PAUSE_SECONDS * 2**retries * random.uniform(0.5, 1)
    return min(backoff if fault.retry_after is None else fault.retry_after, LONGEST_PAUSE_SECONDS)


def report(model: Model, fault: ModelError) -> None:
    """A wrong key fails every move of every match, and one line says it all."""
    now = time.monotonic()
    with _reporting:
        last = _reported.get((model, fault.reason))
        if last is not None and now - last < _REMINDER_SECONDS:
            return
        _reported[model, fault.reason] = now
    logger.warning(
        "llm:%s (%s at %s) failed: %s. %s", model.name, model.model, model.origin, fault.reason, fault.advice
    )
