"""The file of models and their keys. An endpoint is contacted only if the operator asks, since a request may cost."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from arena_server.agents.fallback_causes import NO_JSON_OBJECT
from arena_server.agents.llm.chat import Chat
from arena_server.agents.llm.config import Model, load_models
from arena_server.agents.llm.faults import ModelError
from arena_server.agents.llm.providers.dialect import Question
from arena_server.agents.llm.reply import InvalidReplyError
from arena_server.agents.llm.usage import Call
from arena_server.errors import ArenaError
from arena_server.server.operating.doctor.lines import Line

_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
_QUESTION = Question("You answer in JSON.", 'Reply with the JSON object {"ok": true}.', _SCHEMA)


def check(path: Path | None, *, ask: bool) -> Iterator[Line]:
    try:
        models = load_models(path)
    except ArenaError as error:
        yield Line("models", "fail", "The server would not start with this file of models.", error.message)
        return
    if not models:
        yield Line("models", "ok", "No language model is offered.")
    elif ask:
        yield from map(_asked, models.values())
    else:
        yield Line("models", "ok", f"{', '.join(models)}: well formed, with any keys set. --ask-models tries them.")


def _asked(model: Model) -> Line:
    calls: list[Call] = []
    try:
        Chat(model, threading.Event()).ask(_QUESTION, _read, 0, time.monotonic() + model.timeout_seconds, calls)
    except InvalidReplyError:
        pass  # The endpoint works, and a seat would ask again.
    except ModelError as error:
        return Line("models", "fail", f"{model.name}: {error.reason}.", error.advice)
    resolved = f" as {calls[-1].model}" if calls[-1].model else ""
    return Line("models", "ok", f"{model.name} answered{resolved}.")


def _read(text: str) -> None:
    """Refusing the text lets a reply that was cut off or declined be named as such."""
    if "}" not in text:
        raise InvalidReplyError(NO_JSON_OBJECT)
