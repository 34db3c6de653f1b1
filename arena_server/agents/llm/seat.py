"""A seat that a language model plays. It is given its own information state, and so can tell the model nothing else."""

import random
import threading
from dataclasses import replace
from functools import partial

from arena_server.agents.fallback_causes import cause_of
from arena_server.agents.llm.chat import Chat
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, TooLongError
from arena_server.agents.llm.reply import InvalidReplyError
from arena_server.agents.llm.retry import GaveUpError, keep_trying, retry_note
from arena_server.agents.llm.turn import ModelTurn
from arena_server.agents.llm.usage import Call, usage_of
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.information_state import InfoState
from arena_server.engine.state import Game
from arena_server.engine.talk import TableTalk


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
        turn = ModelTurn(self._game, self._players, info_state, talk)
        calls: list[Call] = []

        def attempt(faults: list[ModelError], deadline: float) -> Decision:
            invalid_replies = sum(isinstance(fault, InvalidReplyError) for fault in faults)
            move = self._ask(turn, retry_note(faults), seed + invalid_replies, deadline, calls)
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

    def _ask(self, turn: ModelTurn, note: str, seed: int, deadline: float, calls: list[Call]) -> Decision:
        """With as much of the past as the model's context holds."""
        style, read = self._model.prompt, partial(turn.read, redact=self._model.redact)
        rooms = [style.room // 4, 0]
        question = turn.question(style, note)
        while True:
            try:
                return self._chat.ask(question, read, seed, deadline, calls)
            except TooLongError:
                too_long = question
                while question == too_long and rooms:
                    question = turn.question(style.model_copy(update={"history_chars": rooms.pop(0)}), note)
                if question == too_long:
                    raise
