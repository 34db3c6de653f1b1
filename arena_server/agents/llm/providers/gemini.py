"""The Gemini API's generateContent."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from arena_server.agents.llm.providers.dialect import Constraint, Dialect, Ending, Json, Question, at, given
from arena_server.agents.llm.providers.schemas import described, rewritten
from arena_server.agents.llm.usage import Reported

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR")


class Gemini(Dialect):
    key_header = "x-goog-api-key"
    endings: Mapping[str, Ending] = {
        **dict.fromkeys(("MAX_TOKENS", "CONTINUATION"), "cut"),
        **dict.fromkeys(_FILTERS, "refused"),
        **dict.fromkeys(("OTHER", "PUP_LIMITED_DISABLED"), "broken_off"),
    }

    @property
    def route(self) -> str:
        return f"/models/{quote(self.model.model.removeprefix('models/'), safe='')}:generateContent"

    def settings(self, sampling: Json) -> Json:
        return {"generationConfig": sampling}

    def asking(self, question: Question, constraint: Constraint) -> Json:
        return {
            "systemInstruction": {"parts": [{"text": question.system}]},
            "contents": [{"role": "user", "parts": [{"text": question.user}]}],
            "generationConfig": given(
                responseMimeType=None if constraint == "none" else "application/json",
                responseJsonSchema=rewritten(question.schema, _accepted) if constraint == "schema" else None,
            ),
        }

    def reported(self, reply: Any) -> Reported:
        usage = at(reply, "usageMetadata")
        thoughts = at(usage, "thoughtsTokenCount")
        return Reported(
            model=at(reply, "modelVersion"),
            finish_reason=at(reply, "candidates", 0, "finishReason") or at(reply, "promptFeedback", "blockReason"),
            input_tokens=[at(usage, "promptTokenCount")],
            output_tokens=[at(usage, "candidatesTokenCount"), thoughts],
            cached_tokens=at(usage, "cachedContentTokenCount"),
            reasoning_tokens=thoughts,
        )

    def text(self, reply: Any) -> str:
        parts = reply["candidates"][0].get("content", {}).get("parts", ())
        return "".join(part.get("text", "") for part in parts if not part.get("thought"))

    def ending(self, reply: Any) -> Ending:
        return "prompt_refused" if at(reply, "promptFeedback", "blockReason") else super().ending(reply)


def _accepted(schema: Json) -> Json:
    """The API bounds numbers and arrays but not strings, and its enums hold only strings and numbers."""
    return described(schema, ("minLength", "maxLength"), (str, int, float))
