"""A seat that a language model plays. It is given its own information state, and so can tell the model nothing else."""

import random
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena_server.agents.fallback_causes import cause_of
from arena_server.agents.llm.chat import Chat
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, TooLongError
from arena_server.agents.llm.prompt import PAST_CHARS, system_prompt, turn_prompt
from arena_server.agents.llm.reply import InvalidReplyError, move_schema, read_move
from arena_server.agents.llm.retry import GaveUpError, keep_trying, retry_note
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.information_state import InfoState
from arena_server.engine.meta import Meta

_PAST_SIZES = (PAST_CHARS, PAST_CHARS // 4, 0)


class ModelSeat:
    def __init__(self, model: Model, meta: Meta, players: int, stop: threading.Event | None = None) -> None:
        self._model = model
        self._meta = meta
        self._players = players
        self._stop = stop or threading.Event()
        self._chat = Chat(model, self._stop)

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        """Blocks. An endpoint's fault ends in a marked fallback. Once `stop` is set, it raises `ArenaError`."""
        history = info_state.history()
        # One draw however many tries follow, so that a transient fault leaves later moves as they would have been.
        seed = chooser.randrange(1, 2**30)

        def attempt(faults: list[ModelError], deadline: float) -> Decision:
            invalid_replies = sum(isinstance(fault, InvalidReplyError) for fault in faults)
            text = self._ask(info_state.seat, history, retry_note(faults), seed + invalid_replies, deadline)
            move = read_move(text, info_state.view.legal_actions, self._model.redact)
            return replace(move, retries=len(faults), fallback=False)

        try:
            return keep_trying(self._model, self._stop, attempt)
        except GaveUpError as failure:
            *earlier, reason = (fault.reason for fault in failure.faults)
            own_failures = [one for one in earlier if cause_of(one) == "failure"]
            if own_failures and cause_of(reason) != "failure":
                reason = f"{own_failures[-1]}, and then {reason}"
            return fall_back(info_state, chooser, f"{reason}.", len(earlier))

    def _ask(self, seat: int, history: Sequence[Mapping[str, Any]], note: str, seed: int, deadline: float) -> str:
        """With as much of the past as the model's context holds."""
        system = {"role": "system", "content": system_prompt(self._meta, seat, self._players)}
        schema = move_schema(history[-1]["legal_actions"])
        turns = list(dict.fromkeys(turn_prompt(history, size) + note for size in _PAST_SIZES))
        while True:
            try:
                return self._chat.ask([system, {"role": "user", "content": turns.pop(0)}], schema, seed, deadline)
            except TooLongError:
                if not turns:
                    raise
