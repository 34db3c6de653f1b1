"""What a move's requests took, in the form that its step row keeps.

Rows are shared, so only plain numbers and short names are taken from an endpoint.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from arena_server.agents.llm.config import HIDDEN, Model

_AMOUNTS = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cost")
_LARGEST_AMOUNT = 2**40  # Any sum of these is still a 64-bit integer.
_MODEL_ID = re.compile(r"[A-Za-z0-9_.:/@+~-]{1,200}")
_FINISH_REASON = re.compile(r"[A-Za-z_]{1,40}")
# The operator's `extra` may hold a credential under any name, so text is shown only where it is known to be a choice.
_CHOICE = re.compile(r"(effort|level|verbosity|tier|quantizations)$|^(type|think|category|threshold|order|only)$", re.I)


class Reported(NamedTuple):
    """A reply's account of itself, not yet checked. The input and the output come in parts that add up."""

    model: Any
    finish_reason: Any
    input_tokens: Sequence[Any]
    output_tokens: Sequence[Any]
    cached_tokens: Any = None
    reasoning_tokens: Any = None
    cost: Any = None


@dataclass
class Call:
    """One request. The input includes the cached tokens, and the output includes the reasoning."""

    settings: dict[str, Any]
    id: str | None = None  # Of its line in the operator's log.
    status: int | None = None
    fault: str | None = None
    model: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None

    def note(self, reported: Reported, model: Model) -> None:
        self.model = _name(reported.model, _MODEL_ID, model)
        self.finish_reason = _name(reported.finish_reason, _FINISH_REASON, model)
        self.input_tokens = _total(reported.input_tokens, int)
        self.output_tokens = _total(reported.output_tokens, int)
        self.cached_tokens = _total([reported.cached_tokens], int)
        self.reasoning_tokens = _total([reported.reasoning_tokens], int)
        self.cost = _total([reported.cost], int, float)


def usage_of(model: Model, calls: Sequence[Call]) -> dict[str, Any]:
    """An amount that no call reported is None, which is not the same as free."""
    given = {name: [amount for call in calls if (amount := getattr(call, name)) is not None] for name in _AMOUNTS}
    return {
        "provider": model.provider,
        "model": next((call.model for call in reversed(calls) if call.model), None),
        "finish_reason": calls[-1].finish_reason,
        **{name: sum(amounts) if amounts else None for name, amounts in given.items()},
        "settings": calls[-1].settings,
        "calls": [asdict(call) for call in calls],
    }


def shown_settings(value: Any, model: Model, name: str = "") -> Any:
    if isinstance(value, dict):
        return {model.redact(key): shown_settings(part, model, key) for key, part in value.items()}
    if isinstance(value, list):
        return [shown_settings(part, model, name) for part in value]
    if isinstance(value, int | float):
        return value
    return model.redact(value) if isinstance(value, str) and _CHOICE.search(name) else HIDDEN


def _name(given: Any, form: re.Pattern[str], model: Model) -> str | None:
    return model.redact(given) if isinstance(given, str) and form.fullmatch(given) else None


def _total(parts: Sequence[Any], *kinds: type) -> Any:
    amounts = [part for part in parts if type(part) in kinds and 0 <= part <= _LARGEST_AMOUNT]
    return sum(amounts) if amounts else None
