"""Finished matches on their way from a worker to a file."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import orjson

from arena_server.agents.fallback_causes import Cause
from arena_server.data.episodes.rows import episode_row
from arena_server.engine.match import Match

# A match's seats, returns, length and end reason. It is a bare tuple since a run makes millions, and counts equal ones.
Outcome = tuple[tuple[str, ...], tuple[float, ...], int, str]


@dataclass
class Batch:
    blocks: list[bytes] = field(default_factory=list)  # Whole matches, as JSONL.
    outcomes: list[Outcome] = field(default_factory=list)
    fallbacks: Counter[str] = field(default_factory=Counter)
    causes: dict[int, dict[int, Cause]] = field(default_factory=dict)  # Of fallbacks, by place in `outcomes` and seat.
    forfeits: dict[str, str] = field(default_factory=dict)  # For each policy, why it first forfeited.
    first_fault: dict[str, str] | None = None


def unsaved_episode(match: Match) -> dict[str, Any]:
    return episode_row(match, match.unsaved_messages) | {
        "steps": [orjson.loads(step.document) for step in match.unsaved_steps]
    }
