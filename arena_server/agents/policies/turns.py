"""What a policy is asked, and the reading of its answer."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from arena_server import limits
from arena_server.engine.choices import with_input
from arena_server.engine.decision import Decision
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import checked_choice
from arena_server.engine.state import Game
from arena_server.errors import ArenaError

Turn = dict[str, Any]

ANSWER_BYTES = limits.MIB

_KEYS = ("action", "input", "rationale", "confidence")


class ForfeitError(Exception):
    """The policy threw, ran out of time or answered illegally. Only its author and the operator may read why."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem, line)
        self.problem = problem[:1000].encode(errors="replace").decode()
        self.line = line

    def __str__(self) -> str:
        return f"{self.problem} (line {self.line})" if self.line else self.problem


@dataclass(frozen=True)
class PolicyBot:
    game: Game
    players: int
    ask: Callable[[Turn], Any]  # Raises ForfeitError.

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        view = info_state.view
        turn = {
            "seat": info_state.seat,
            "players": self.players,
            "observation": view.observation,
            "legal_actions": view.legal_actions,
            "inputs": view.inputs,
            "history": info_state.history(),
            "seed": chooser.getrandbits(31),
        }
        answer = self.ask(turn)
        fields = {"action": answer} if isinstance(answer, str) else answer
        if not (isinstance(fields, dict) and isinstance(fields.get("action"), str) and fields.keys() <= set(_KEYS)):
            wanted = f"an action id as text, or an object with {', '.join(_KEYS)}"
            raise ForfeitError(f"answered {_shown(answer)}, and not {wanted}")
        try:
            choice = checked_choice(self.game, view, with_input(fields["action"], fields.get("input")))
        except ArenaError as refusal:
            if refusal.code != "illegal_action":
                raise
            raise ForfeitError(f"answered {_shown(answer)}, which was refused: {refusal.message.rstrip('.')}") from None
        # As with a model, a rationale or a confidence that makes no sense is left out, and the move stands.
        rationale, confidence = fields.get("rationale"), fields.get("confidence")
        return Decision.of(
            choice,
            rationale[: limits.RATIONALE_CHARS].encode(errors="replace").decode()
            if isinstance(rationale, str)
            else None,
            confidence=confidence if type(confidence) is int and 1 <= confidence <= 5 else None,
            fallback=False,
        )


def _shown(answer: Any) -> str:
    return f"{json.dumps(answer):.100}"
