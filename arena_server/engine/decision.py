"""What a seat answers when it is to move, whoever plays it."""

import random
from dataclasses import dataclass
from typing import Any, Self

from arena_server.engine.choices import Choice, action_of, input_of, with_input
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import random_choice
from arena_server.engine.state import Game

FALLBACK_PREFIX = "Fallback, chosen at random: "


@dataclass
class Decision:
    action: str
    rationale: str | None = None
    confidence: int | None = None
    retries: int | None = None
    # True if the seat could not choose and the action was drawn at random. None for a seat that always can.
    fallback: bool | None = None
    input: Any = None
    usage: dict[str, Any] | None = None  # What a language model's calls for it took.
    say: str | None = None  # Table talk that goes with the move.
    think_ms: int | None = None  # From paint to click, by the word of a person's page.

    @classmethod
    def of(cls, choice: Choice, rationale: str | None = None, **fields: Any) -> Self:
        return cls(action_of(choice), rationale, input=input_of(choice), **fields)

    @property
    def choice(self) -> Choice:
        return with_input(self.action, self.input)


def fall_back(
    game: Game, info_state: InfoState, chooser: random.Random, reason: str, retries: int | None = None
) -> Decision:
    """`agents/fallback_causes.py` reads from `reason` whose fault it was."""
    choice = random_choice(game, info_state.view, chooser)
    return Decision.of(choice, FALLBACK_PREFIX + reason, retries=retries, fallback=True)
