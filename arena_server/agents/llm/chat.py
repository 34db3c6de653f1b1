"""A chat call that asks for JSON of a given schema, in either provider's dialect. It knows nothing of games."""

import json
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import orjson

from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import RejectedError, SeedRejectedError, TransientError, refusal
from arena_server.agents.llm.http import post

Message = Mapping[str, str]
Schema = Mapping[str, Any]
Constraint = Literal["schema", "json", "none"]

_LOOSER: dict[Constraint, Constraint] = {"schema": "json", "json": "none"}
_BROKEN_OFF = ("error", "network_error", "insufficient_system_resource")
_STOPPED_SHORT = ("length", "content_filter")  # The model's own doing, even where the reply then has no message.


class Chat:
    """Compatible endpoints differ in what they take. A request that is rejected is sent again with less in it, and the
    form that worked is kept. An endpoint may also ignore the schema, so the caller checks what comes back."""

    def __init__(self, model: Model, stop: threading.Event) -> None:
        self._model = model
        self._stop = stop
        self._form: tuple[Constraint, bool] = ("schema", True)

    def ask(self, messages: Sequence[Message], schema: Schema, seed: int, deadline: float) -> str:
        """The model's text, which needs `Model.redact` before it is shown. Raises `ModelError`."""
        constraint, seeded = self._form
        while True:
            try:
                text = self._send(messages, schema, constraint, seed if seeded else None, deadline)
            except RejectedError as rejected:
                if seeded and (isinstance(rejected, SeedRejectedError) or constraint == "none"):
                    seeded = False
                elif constraint in _LOOSER:
                    constraint = _LOOSER[constraint]
                else:
                    raise
            else:
                self._form = (constraint, seeded)
                return text

    def _send(
        self, messages: Sequence[Message], schema: Schema, constraint: Constraint, seed: int | None, deadline: float
    ) -> str:
        model = self._model
        sampling = _given(seed=seed, temperature=model.temperature)
        if model.provider == "ollama":
            route, fields = "/api/chat", _ollama_fields(model, schema, constraint, sampling)
        else:
            route, fields = "/chat/completions", _openai_fields(model, schema, constraint, sampling)
        body = orjson.dumps({"model": model.model, "messages": messages, "stream": False, **fields})
        response = post(model, route, body, deadline, self._stop)
        if response.status != 200:
            settings = [*_given(temperature=model.temperature), *model.extra]
            raise refusal(response.status, response.body, response.retry_after, settings)
        return _text(model, response.body)


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _ollama_fields(model: Model, schema: Schema, constraint: Constraint, sampling: dict[str, Any]) -> dict[str, Any]:
    form = _given(format={"schema": schema, "json": "json"}.get(constraint))
    # Left to itself, Ollama cuts the start off a long prompt and says nothing.
    return {"truncate": False, **form, **model.extra, "options": sampling | model.extra.get("options", {})}


def _openai_fields(model: Model, schema: Schema, constraint: Constraint, sampling: dict[str, Any]) -> dict[str, Any]:
    forms = {
        "schema": {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}},
        "json": {"type": "json_object"},
    }
    return _given(response_format=forms.get(constraint)) | sampling | model.extra


def _text(model: Model, body: bytes) -> str:
    try:
        # Not orjson, which refuses a whole reply for half a surrogate pair.
        reply = json.loads(body.decode("utf-8-sig", errors="replace"))
        choice = reply if model.provider == "ollama" else reply["choices"][0]
        ending = choice.get("finish_reason")
        # A gateway that loses its model in mid-answer has sent its 200 already.
        if ending in _BROKEN_OFF:
            raise TransientError("the endpoint failed in mid-reply", "Look at the endpoint's own log.")
        message = (choice.get("message") or {}) if ending in _STOPPED_SHORT else choice["message"]
        content = message.get("content") or ""
        if isinstance(content, str):
            return content
        return "".join(part["text"] for part in content if part["type"] == "text")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise TransientError("the endpoint's reply was not a chat message", "Check `provider` and `url`.") from None
