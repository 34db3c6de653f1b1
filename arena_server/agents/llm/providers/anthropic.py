"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from arena_server.agents.llm.providers.dialect import Constraint, Dialect, Ending, Json, Question, at, given, text_of
from arena_server.agents.llm.providers.schemas import described, is_open_object, rewritten
from arena_server.agents.llm.usage import Reported

_MAX_TOKENS = 16_000  # The API has no default, and thinking counts towards it.
_REFUSED_KEYWORDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


class Anthropic(Dialect):
    route = "/messages"
    constraints = ("schema", "none")
    takes_seed = False
    key_header = "x-api-key"
    endings: Mapping[str, Ending] = {"max_tokens": "cut", "model_context_window_exceeded": "cut", "refusal": "refused"}

    @property
    def headers(self) -> dict[str, str]:
        return super().headers | {"anthropic-version": "2023-06-01"}

    def settings(self, sampling: Json) -> Json:
        return {"max_tokens": _MAX_TOKENS, **sampling}

    def asking(self, question: Question, constraint: Constraint) -> Json:
        form = {"format": {"type": "json_schema", "schema": rewritten(question.schema, _accepted)}}
        return given(
            model=self.model.model,
            system=question.system,
            messages=[{"role": "user", "content": question.user}],
            output_config=form if constraint == "schema" else None,
        )

    def reported(self, reply: Any) -> Reported:
        usage = at(reply, "usage")
        cached = at(usage, "cache_read_input_tokens")
        return Reported(
            model=at(reply, "model"),
            finish_reason=at(reply, "stop_reason"),
            input_tokens=[at(usage, "input_tokens"), at(usage, "cache_creation_input_tokens"), cached],
            output_tokens=[at(usage, "output_tokens")],
            cached_tokens=cached,
            reasoning_tokens=at(usage, "output_tokens_details", "thinking_tokens"),
            cost=at(usage, "cost"),
        )

    def text(self, reply: Any) -> str:
        return text_of(reply["content"])


def _accepted(schema: Json) -> Json:
    if is_open_object(schema):  # The API takes only closed objects, and a closed one would always be empty.
        return {"type": "string", "description": "A JSON object, written as a string."}
    return described(schema, _REFUSED_KEYWORDS, (str, int, float, bool, type(None)))
