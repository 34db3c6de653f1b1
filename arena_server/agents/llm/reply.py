"""The shape that a move must have, and the reading of a reply that may not have it."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from arena_server import limits
from arena_server.agents.fallback_causes import ILLEGAL_ACTION, NO_JSON_OBJECT
from arena_server.agents.llm.faults import TransientError
from arena_server.engine.decision import Decision
from arena_server.engine.state import Schemas

_CONFIDENCES = [1, 2, 3, 4, 5]
ASKED_RATIONALE_CHARS = 600  # Without a bound, a small model talks on and never reaches its action.

# OpenAI takes 1,000 enum values a schema, and 15,000 characters in an enum of over 250. A local grammar slows down too.
_SHORT_ENUM = 250
_LONG_ENUM = 1000 - len(_CONFIDENCES)
_LONG_ENUM_CHARS = 15_000

_STRICT_KEYWORDS = ("type", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}

_OBJECT_START = re.compile(r'\{\s*"')
_RATIONALE = re.compile(r'"rationale"\s*+:\s*+"(?:[^"\\]|\\.)*+"(?=\s*+[,}])')
_OBJECTS_TRIED = 100
_UNFIT_FOR_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DECODER = json.JSONDecoder(strict=False)  # Models put bare line breaks in strings.


class InvalidReplyError(TransientError):
    """The endpoint works, so a retry needs no pause. The reason quotes nothing of the reply."""

    def __init__(self, reason: str, complaint: str | None = None) -> None:
        self.complaint = complaint or reason  # For the model alone.
        super().__init__(reason, "Seat a stronger model, or use an endpoint that enforces a JSON schema.", 0)


def move_schema(actions: Sequence[str], inputs: Schemas | None = None, *, may_speak: bool = False) -> dict[str, Any]:
    fits = len(actions) <= _SHORT_ENUM or (len(actions) <= _LONG_ENUM and sum(map(len, actions)) <= _LONG_ENUM_CHARS)
    allowed = {"enum": list(actions)} if fits else {"maxLength": max(map(len, actions))}
    properties: dict[str, Any] = {
        "rationale": {"type": "string", "maxLength": ASKED_RATIONALE_CHARS},
        "action": {"type": "string", **allowed},
    }
    if inputs:
        # A strict schema must be one object, so it cannot tie each input to its action. The game checks that.
        kinds = [*map(_strict, inputs.values()), *[{"type": "null"}] * (len(inputs) < len(actions))]
        distinct = list({json.dumps(kind): kind for kind in kinds}.values())
        properties["input"] = {"anyOf": distinct} if len(distinct) > 1 else distinct[0]
    properties["confidence"] = {"type": "integer", "enum": _CONFIDENCES}
    if may_speak:
        properties["say"] = {"type": "string", "maxLength": limits.MESSAGE_CHARS}
    return object_of(properties)


def object_of(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    """In the keywords that strict mode takes. The prompt has the whole schema."""
    if "enum" in schema:
        types = {JSON_TYPES.get(type(value)) for value in schema["enum"]}
        typed = {"type": types.pop()} if len(types) == 1 and None not in types else {}
        return typed if typed and len(schema["enum"]) > _SHORT_ENUM else typed | {"enum": schema["enum"]}
    if schema["type"] == "object":
        return object_of({name: _strict(part) for name, part in schema["properties"].items()})
    kept = {key: value for key, value in schema.items() if key in _STRICT_KEYWORDS}
    return kept | ({"items": _strict(schema["items"])} if "items" in schema else {})


def read_move(text: str, actions: Sequence[str], redact: Callable[[str], str]) -> Decision:
    """Only the action must be right, and the caller judges the input. Anything else that makes no sense is left out."""
    answer = _answer(text)
    if answer is None:
        raise InvalidReplyError(f'{NO_JSON_OBJECT} with an "action"')
    action = _legal(answer["action"], actions)
    if action is None:
        raise InvalidReplyError(ILLEGAL_ACTION)
    rationale = _text(answer.get("rationale"), redact, limits.RATIONALE_CHARS)
    said = _text(answer.get("say"), redact, limits.MESSAGE_CHARS)
    given = redacted(answer.get("input"), redact, limits.INPUT_NESTING)
    return Decision(action, rationale, _confidence(answer.get("confidence")), input=given, say=said)


def redacted(value: Any, redact: Callable[[str], str], depth: int) -> Any:
    """What lies deeper fits no schema."""
    if isinstance(value, dict) and depth >= 0:
        return {key: redacted(part, redact, depth - 1) for key, part in value.items()}
    if isinstance(value, list) and depth >= 0:
        return [redacted(part, redact, depth - 1) for part in value]
    return redact(value) if isinstance(value, str) else value


def _answer(text: str) -> dict[str, Any] | None:
    """The last object with an action, which may stand in prose or a code fence. Thinking aloud is not an answer."""
    if not text.lstrip().startswith("{"):
        text = _after_thinking(text)
    found, position = None, 0
    for _ in range(_OBJECTS_TRIED):
        start = _OBJECT_START.search(text, position)
        if not start:
            return found
        try:
            candidate, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
        else:
            found = candidate if "action" in candidate else found
    return None


def _after_thinking(text: str) -> str:
    """A tag that a rationale only quotes is no tag."""
    masked = _RATIONALE.sub(lambda found: " " * len(found[0]), text)
    before, tag, after = masked.rpartition("</think>")
    return text[len(before + tag) :][: len(after.partition("<think>")[0])]


def _legal(given: Any, actions: Sequence[str]) -> str | None:
    """Forgives case, outer spaces and a number's missing quotes, where only one action can be meant."""
    if type(given) not in (str, int):
        return None
    if (said := str(given)) in actions:
        return said
    near = [action for action in actions if action.strip().casefold() == said.strip().casefold()]
    return near[0] if len(near) == 1 else None


def _text(given: Any, redact: Callable[[str], str], most: int) -> str | None:
    if not isinstance(given, str):
        return None
    well_formed = _UNFIT_FOR_TEXT.sub("", given).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return redact(well_formed).strip()[:most] or None


def _confidence(given: Any) -> int | None:
    known = not isinstance(given, bool) and given in (*_CONFIDENCES, *map(str, _CONFIDENCES))
    return int(given) if known else None
