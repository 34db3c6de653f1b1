"""Verifies every episode of the given exports by replaying it."""

from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from arena_server.data.episodes.archive import Episode, location_of
from arena_server.data.episodes.differences import Difference, MismatchError
from arena_server.data.episodes.game_errors import why_unconfirmed
from arena_server.data.episodes.verify import verified_turns
from arena_server.data.exports.code import MissingCodeError
from arena_server.data.exports.inputs import Inputs
from arena_server.data.exports.progress import Progress, counted, no_progress
from arena_server.data.exports.repeats import Repeats, id_conflict
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Position
from arena_server.errors import ArenaError

_REASONS_KEPT = 20


@dataclass
class Verdict:
    episodes: int = 0  # that replayed as written
    steps: int = 0
    difference: Difference | None = None
    unchecked: int = 0
    reasons: list[str] = field(default_factory=list)  # why they could not be checked
    unconfirmed: int = 0  # game_error endings that did not fail again here
    repeated: int = 0  # further copies of matches, which count nowhere else

    @property
    def status(self) -> Literal["verified", "differs", "undecided"]:
        return "differs" if self.difference else "undecided" if self.unchecked else "verified"

    def reply(self) -> dict[str, Any]:
        return {"ok": self.status == "verified", "kind": "episodes", "status": self.status, **asdict(self)}

    def note_unchecked(self, reason: str) -> None:
        self.unchecked += 1
        self.note(reason)

    def note(self, reason: str) -> None:
        if reason not in self.reasons and len(self.reasons) < _REASONS_KEPT:
            self.reasons.append(reason)


def verify_episodes(
    inputs: Inputs, on_verified: Callable[[Episode, Position], None] | None = None, progress: Progress = no_progress
) -> Verdict:
    """Stops at the first difference. `on_verified` gets each verified episode once, with its last position."""
    verdict, repeats = Verdict(), Repeats()
    try:
        # A wrong reward is left for the replay, which can say which row holds it.
        for episode in counted(inputs.episodes(cross_check=False), progress, "Verifying matches"):
            is_duplicate = (seen_as := repeats.compare(episode)) == "duplicate"
            verdict.repeated += is_duplicate
            # Copies are compared without their states, so those still need the replay.
            if is_duplicate and not any("state" in step for step in episode["steps"]):
                continue
            try:
                game = inputs.code.game(episode["environment"])
                (last,) = deque(verified_turns(game, episode), maxlen=1)
            except MissingCodeError as missing:
                verdict.note_unchecked(missing.message)
            except GameError as error:
                verdict.note_unchecked(inputs.as_given(f"{location_of(episode)}: on this machine the game's {error}."))
            else:
                if is_duplicate:
                    continue
                if reason := why_unconfirmed(game, episode, last.position):
                    verdict.unconfirmed += 1
                    verdict.note(inputs.as_given(f"{location_of(episode)}: game_error is not confirmed: {reason}"))
                if seen_as == "conflict":
                    verdict.note(inputs.as_given(f"{id_conflict(episode)} Both replay, but at most one was played."))
                verdict.episodes += 1
                verdict.steps += episode["length"]
                if on_verified:
                    on_verified(episode, last.position)
    except MismatchError as error:
        verdict.difference = replace(error.difference, file=inputs.as_given(error.difference.file))
    if verdict == Verdict():
        raise ArenaError("invalid_arguments", "There is no episode in this. Give the JSONL archive, or its folder.")
    return verdict
