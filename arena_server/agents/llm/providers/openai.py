"""OpenAI's chat completions, which many other endpoints and gateways offer too."""

from collections.abc import Mapping
from typing import Any

from arena_server.agents.llm.providers.dialect import Constraint, Dialect, Ending, Json, Question, at, given, text_of
from arena_server.agents.llm.providers.schemas import is_closed
from arena_server.agents.llm.usage import Reported


class OpenAI(Dialect):
    route = "/chat/completions"
    endings: Mapping[str, Ending] = {
        "length": "cut",
        "content_filter": "refused",
        # A gateway that loses its model in mid-answer has sent its 200 already.
        **dict.fromkeys(("error", "network_error", "insufficient_system_resource"), "broken_off"),
    }

    def settings(self, sampling: Json) -> Json:
        return sampling

    def asking(self, question: Question, constraint: Constraint) -> Json:
        # Strict mode refuses an object whose properties are left open.
        named = {"name": "reply", "strict": is_closed(question.schema), "schema": question.schema}
        form = {"schema": {"type": "json_schema", "json_schema": named}, "json": {"type": "json_object"}}
        return given(
            model=self.model.model, messages=question.messages, stream=False, response_format=form.get(constraint)
        )

    def reported(self, reply: Any) -> Reported:
        usage = at(reply, "usage")
        return Reported(
            model=at(reply, "model"),
            finish_reason=at(reply, "choices", 0, "finish_reason"),
            input_tokens=[at(usage, "prompt_tokens")],
            output_tokens=[at(usage, "completion_tokens")],
            cached_tokens=at(usage, "prompt_tokens_details", "cached_tokens"),
            reasoning_tokens=at(usage, "completion_tokens_details", "reasoning_tokens"),
            cost=at(usage, "cost"),
        )

    def text(self, reply: Any) -> str:
        return text_of(reply["choices"][0]["message"].get("content"))

    def ending(self, reply: Any) -> Ending:
        return "refused" if at(reply, "choices", 0, "message", "refusal") else super().ending(reply)
