"""The file of models and their keys. An endpoint is contacted only if the operator asks, since a request may cost."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from arena_server.agents.llm.chat import Chat
from arena_server.agents.llm.config import Model, load_models
from arena_server.agents.llm.faults import ModelError
from arena_server.errors import ArenaError
from arena_server.server.operating.doctor.lines import Line

_QUESTION = [{"role": "user", "content": 'Reply with the JSON object {"ok": true}.'}]
_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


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
    try:
        Chat(model, threading.Event()).ask(_QUESTION, _SCHEMA, 0, time.monotonic() + model.timeout_seconds)
    except ModelError as error:
        return Line("models", "fail", f"{model.name}: {error.reason}.", error.advice)
    return Line("models", "ok", f"{model.name} answered.")
