"""What one seat plays in a turn: an action id, or `{"action": id, "input": value}`."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

Choice = str | Mapping[str, Any]

_ACTIONS_LISTED = 30


class _WithInput(dict[str, Any]):
    """A dict, so that it is JSON as it stands. It is never changed, and so can key a cache."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(orjson.dumps(self))


def with_input(action: str, value: Any) -> Choice:
    return action if value is None else _WithInput(action=action, input=value)


def action_of(choice: Choice) -> str:
    return choice if isinstance(choice, str) else choice["action"]


def input_of(choice: Choice) -> Any:
    return None if isinstance(choice, str) else choice.get("input")


def choice_in(row: Mapping[str, Any]) -> Choice:
    """From a step row, a pending action, or a choice that has been through JSON."""
    return with_input(row["action"], row.get("input"))


def same_choice(one: Choice, other: Choice) -> bool:
    """As JSON means it: 2.0 is 2, and `true` is not 1."""
    return action_of(one) == action_of(other) and _same_value(input_of(one), input_of(other))


def _same_value(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same_value(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same_value, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def listed(actions: Sequence[str]) -> str:
    more = f" and {len(actions) - _ACTIONS_LISTED} more" if len(actions) > _ACTIONS_LISTED else ""
    return ", ".join(orjson.dumps(action).decode() for action in actions[:_ACTIONS_LISTED]) + more
