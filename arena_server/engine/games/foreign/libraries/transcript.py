"""The messages that one seat of a text game has been sent, within the size of an observation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from arena_server import limits

# The rest is for the prompt. Every logged step holds a transcript, so a longer one would also cost storage.
MOST_BYTES = limits.OBSERVATION_CHARS // 2


@dataclass(frozen=True)
class Transcript:
    prompt: str | None = None  # The first message, which has the rules and any role, and so is never cut.
    entries: tuple[dict[str, Any], ...] = ()
    cut: int = 0

    def extended(self, added: Sequence[dict[str, Any]]) -> "Transcript":
        """Past the limit the oldest entries go."""
        if not added:
            return self
        if self.prompt is None:
            return Transcript(added[0]["text"]).extended(added[1:])
        entries = (*self.entries, *added)
        excess, dropped = len(orjson.dumps(entries)) - MOST_BYTES, 0
        while excess > 0:
            excess -= len(orjson.dumps(entries[dropped])) + 1
            dropped += 1
        return Transcript(self.prompt, entries[dropped:], self.cut + dropped)

    def view(self) -> dict[str, Any]:
        return {"prompt": self.prompt or "", "cut": self.cut, "transcript": self.entries}
