"""One turn of a seat, as a question for a model and the reading of its answer. Seats and training share it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from arena_server.agents.fallback_causes import ILLEGAL_INPUT
from arena_server.agents.llm.prompt import as_data, system_prompt, turn_prompt
from arena_server.agents.llm.prompt_style import PromptStyle
from arena_server.agents.llm.providers.dialect import Question
from arena_server.agents.llm.reply import InvalidReplyError, move_schema, read_move
from arena_server.engine.choices import input_of, with_input
from arena_server.engine.decision import Decision
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import checked_choice
from arena_server.engine.state import Game
from arena_server.engine.talk import TableTalk
from arena_server.errors import ArenaError


@dataclass(frozen=True)
class ModelTurn:
    game: Game
    players: int
    info_state: InfoState
    talk: TableTalk | None

    @property
    def _may_speak(self) -> bool:
        return bool(self.talk and self.talk.may_speak)

    def question(self, style: PromptStyle, note: str = "") -> Question:
        view = self.info_state.view
        return Question(
            system_prompt(self.game.meta, self.info_state.seat, self.players, style),
            turn_prompt(self.info_state.history(), style, None, view.inputs, self.talk) + note,
            move_schema(view.legal_actions, view.inputs, may_speak=self._may_speak),
        )

    def read(self, text: str, redact: Callable[[str], str] = str) -> Decision:
        """Raises `InvalidReplyError`. The schema lets an input go with any action, so a needless one is dropped."""
        view = self.info_state.view
        move = read_move(text, view.legal_actions, redact)
        choice = with_input(move.action, move.input if move.action in view.inputs else None)
        try:
            accepted = input_of(checked_choice(self.game, view, choice))
        except ArenaError as refusal:
            if refusal.code != "illegal_action":
                raise
            raise InvalidReplyError(ILLEGAL_INPUT, f"{ILLEGAL_INPUT} with {as_data(refusal.message)}") from None
        return replace(move, input=accepted, say=move.say if self._may_speak else None)
