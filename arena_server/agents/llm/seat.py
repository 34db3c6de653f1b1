"""A seat that a language model plays. It is given its own information state, and so can tell the model nothing else."""

import random
import threading
from dataclasses import replace
from typing import Any

from arena_server.agents.fallback_causes import ILLEGAL_INPUT, cause_of
from arena_server.agents.llm.chat import Chat
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, TooLongError
from arena_server.agents.llm.prompt import PAST_CHARS, as_data, system_prompt, turn_prompt
from arena_server.agents.llm.providers.dialect import Question
from arena_server.agents.llm.reply import InvalidReplyError, move_schema, read_move
from arena_server.agents.llm.retry import GaveUpError, keep_trying, retry_note
from arena_server.agents.llm.usage import Call, usage_of
from arena_server.engine.choices import input_of, with_input
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import checked_choice
from arena_server.engine.state import Game
from arena_server.engine.talk import TableTalk
from arena_server.engine.view import View
from arena_server.errors import ArenaError

_PAST_SIZES = (PAST_CHARS, PAST_CHARS // 4, 0)


class ModelSeat:
    def __init__(self, model: Model, game: Game, players: int, stop: threading.Event | None = None) -> None:
        self._model = model
        self._game = game
        self._players = players
        self._stop = stop or threading.Event()
        self._chat = Chat(model, self._stop)

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        return self.decide_in_talk(info_state, chooser, TableTalk((), may_speak=False))

    def decide_in_talk(self, info_state: InfoState, chooser: random.Random, talk: TableTalk) -> Decision:
        """Blocks. An endpoint's fault ends in a marked fallback. Once `stop` is set, it raises `ArenaError`."""
        # One draw however many tries follow, so that a transient fault leaves later moves as they would have been.
        seed = chooser.randrange(1, 2**30)
        calls: list[Call] = []

        def attempt(faults: list[ModelError], deadline: float) -> Decision:
            invalid_replies = sum(isinstance(fault, InvalidReplyError) for fault in faults)
            move = self._ask(info_state, talk, retry_note(faults), seed + invalid_replies, deadline, calls)
            return replace(move, retries=len(faults), fallback=False)

        try:
            decision = keep_trying(self._model, self._stop, attempt)
        except GaveUpError as failure:
            *earlier, reason = (fault.reason for fault in failure.faults)
            own_failures = [one for one in earlier if cause_of(one) == "failure"]
            if own_failures and cause_of(reason) != "failure":
                reason = f"{own_failures[-1]}, and then {reason}"
            decision = fall_back(self._game, info_state, chooser, f"{reason}.", len(earlier))
        return replace(decision, usage=usage_of(self._model, calls))

    def _accepted_input(self, view: View, move: Decision) -> Any:
        """The schema lets an input go with any action, so one that is not needed is dropped."""
        choice = with_input(move.action, move.input if move.action in view.inputs else None)
        try:
            return input_of(checked_choice(self._game, view, choice))
        except ArenaError as refusal:
            if refusal.code != "illegal_action":
                raise
            raise InvalidReplyError(ILLEGAL_INPUT, f"{ILLEGAL_INPUT} with {as_data(refusal.message)}") from None

    def _ask(
        self, info_state: InfoState, talk: TableTalk, note: str, seed: int, deadline: float, calls: list[Call]
    ) -> Decision:
        """With as much of the past as the model's context holds."""
        history, view = info_state.history(), info_state.view
        system = system_prompt(self._game.meta, info_state.seat, self._players)
        schema = move_schema(view.legal_actions, view.inputs, may_speak=talk.may_speak)
        turns = list(dict.fromkeys(turn_prompt(history, size, None, view.inputs, talk) + note for size in _PAST_SIZES))

        def read(text: str) -> Decision:
            move = read_move(text, view.legal_actions, self._model.redact)
            return replace(move, input=self._accepted_input(view, move), say=move.say if talk.may_speak else None)

        while True:
            try:
                return self._chat.ask(Question(system, turns.pop(0), schema), read, seed, deadline, calls)
            except TooLongError:
                if not turns:
                    raise
