"""A chat call that asks for JSON of a given schema, from any provider. It knows nothing of games."""

import json
import threading
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

import orjson

from arena_server.agents.llm import faults
from arena_server.agents.llm.call_log import write_line
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError, RejectedError, SeedRejectedError, TransientError
from arena_server.agents.llm.http import Response, post
from arena_server.agents.llm.providers import DIALECTS
from arena_server.agents.llm.providers.dialect import Constraint, Json, Question, at, given
from arena_server.agents.llm.reply import InvalidReplyError
from arena_server.agents.llm.usage import Call, shown_settings

T = TypeVar("T")

_STOPPED_SHORT = {"cut": faults.cut_reply, "refused": faults.refused_reply, "prompt_refused": faults.filtered_prompt}


class Chat:
    """Compatible endpoints differ in what they take. A request that is rejected is sent again with less in it, and the
    form that worked is kept. An endpoint may also ignore the schema, so the caller checks what comes back."""

    def __init__(self, model: Model, stop: threading.Event) -> None:
        self._model = model
        self._stop = stop
        self._dialect = DIALECTS[model.provider](model)
        self._form = (self._dialect.constraints, self._dialect.takes_seed)

    def ask(self, question: Question, read: Callable[[str], T], seed: int, deadline: float, calls: list[Call]) -> T:
        """What `read` makes of the model's text, which needs `Model.redact` before it is shown.

        Each request is added to `calls`, however it ends. Raises `ModelError`.
        """
        constraints, seeded = self._form

        def keep_form_and_read(text: str) -> T:
            self._form = (constraints, seeded)
            return read(text)

        while True:
            try:
                return self._call(
                    question, constraints[0], seed if seeded else None, keep_form_and_read, deadline, calls
                )
            except RejectedError as rejected:
                if seeded and (isinstance(rejected, SeedRejectedError) or len(constraints) == 1):
                    seeded = False
                elif len(constraints) > 1:
                    constraints = constraints[1:]
                else:
                    raise

    def _call(
        self,
        question: Question,
        constraint: Constraint,
        seed: int | None,
        read: Callable[[str], T],
        deadline: float,
        calls: list[Call],
    ) -> T:
        model, dialect = self._model, self._dialect
        settings = _merged(dialect.settings(given(seed=seed, temperature=model.temperature)), model.extra)
        asked = dialect.asking(question, constraint)
        call = Call({"format": constraint, **shown_settings(settings, model)}, uuid.uuid4().hex if model.log else None)
        calls.append(call)
        response = None
        try:
            body = orjson.dumps(_merged(settings, asked))
            response = post(model, dialect.route, dialect.headers, body, deadline, self._stop)
            return self._answer(response, call, read)
        except ModelError as fault:
            call.fault = fault.reason
            raise
        finally:
            if model.log:
                write_line(model.log, model, call, asked, response.body if response else None)

    def _answer(self, response: Response, call: Call, read: Callable[[str], T]) -> T:
        reply = _parsed(response.body)
        call.status = response.status
        call.note(self._dialect.reported(reply), self._model)
        self._raise_any_error(response, reply)
        ending = self._dialect.ending(reply)
        try:
            text = self._dialect.text(reply)
        except (LookupError, TypeError, AttributeError):
            if ending == "whole":
                advice = "Check `provider` and `url`."
                raise TransientError("the endpoint's reply was not a chat message", advice) from None
            text = ""
        if ending == "broken_off":
            raise faults.broken_off()
        try:
            return read(text)  # A reply that stopped short may still hold a whole answer.
        except InvalidReplyError:
            if ending in _STOPPED_SHORT:
                raise _STOPPED_SHORT[ending]() from None
            raise

    def _raise_any_error(self, response: Response, reply: Any) -> None:
        settings = [*given(temperature=self._model.temperature), *self._model.extra]
        if response.status != 200:
            raise faults.refusal(response.status, response.body, response.retry_after, settings)
        # A gateway that has sent its 200 puts the true status in the body.
        if error := at(reply, "error") or at(reply, "choices", 0, "error"):
            status = at(error, "code")
            if type(status) is not int or not 400 <= status < 600:
                raise faults.broken_off()
            # The rest of the body is left out, since the model's own words must not decide whose fault it was.
            raise faults.refusal(status, json.dumps(error).encode(), response.retry_after, settings)


def _merged(first: Json, second: Json) -> Json:
    """Tables that both have are merged too. Elsewhere the second wins."""
    tables = [name for name, value in second.items() if isinstance(value, dict) and isinstance(first.get(name), dict)]
    return first | second | {name: _merged(first[name], second[name]) for name in tables}


def _parsed(body: bytes) -> Any:
    try:
        # Not orjson, which refuses a whole reply for half a surrogate pair.
        return json.loads(body.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
