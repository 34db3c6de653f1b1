"""Ollama's own chat API."""

from collections.abc import Mapping
from typing import Any

from arena_server.agents.llm.providers.dialect import Constraint, Dialect, Ending, Json, Question, at, given, text_of
from arena_server.agents.llm.usage import Reported


class Ollama(Dialect):
    route = "/api/chat"
    endings: Mapping[str, Ending] = {"length": "cut"}

    def settings(self, sampling: Json) -> Json:
        # Left to itself, Ollama cuts the start off a long prompt and says nothing.
        return {"truncate": False, "options": sampling}

    def asking(self, question: Question, constraint: Constraint) -> Json:
        form = {"schema": question.schema, "json": "json"}.get(constraint)
        return given(model=self.model.model, messages=question.messages, stream=False, format=form)

    def reported(self, reply: Any) -> Reported:
        return Reported(
            model=at(reply, "model"),
            finish_reason=at(reply, "done_reason"),
            input_tokens=[at(reply, "prompt_eval_count")],
            output_tokens=[at(reply, "eval_count")],
        )

    def text(self, reply: Any) -> str:
        return text_of(reply["message"].get("content"))
