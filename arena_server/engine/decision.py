"""What a seat answers when it is to move, whoever plays it."""

import random
from dataclasses import dataclass

from arena_server.engine.information_state import InfoState

FALLBACK_PREFIX = "Fallback, chosen at random: "


@dataclass
class Decision:
    action: str
    rationale: str | None = None
    confidence: int | None = None
    retries: int | None = None
    # True if the seat could not choose and the action was drawn at random. None for a seat that always can.
    fallback: bool | None = None


def fall_back(info_state: InfoState, chooser: random.Random, reason: str, retries: int | None = None) -> Decision:
    """`agents/fallback_causes.py` reads from `reason` whose fault it was."""
    action = chooser.choice(info_state.view.legal_actions)
    return Decision(action, FALLBACK_PREFIX + reason, retries=retries, fallback=True)
