"""The two views of one seat that a report gives as the evidence of a leak."""

from collections.abc import Sequence
from typing import Any

import orjson

from arena_server.checks.formatting import abbreviate
from arena_server.checks.paths import Path, dotted
from arena_server.engine.view import View

# For each part of a view, the function that gives it and its name in a message.
CHANNELS = {
    "observation": ("observe", "its observation"),
    "legal_actions": ("legal_actions", "its list of legal actions"),
    "to_move": ("legal_actions", "to_move"),
    "reward": ("step", "its reward"),
}
_OBSERVATION_BYTES = 2000
_ACTIONS_BYTES = 500


def parsed_view(view: View) -> dict[str, Any]:
    return {name: getattr(view, name) for name in CHANNELS} | {"observation": orjson.loads(view.observation)}


def view_fields(
    seat: int, field: Path, values: Sequence[Any], first: dict[str, Any], second: dict[str, Any], paths: Sequence[Path]
) -> dict[str, Any]:
    return {
        "seat": seat,
        "field": dotted(field),
        "values": [abbreviate(value, 300) for value in values],
        "first": _shortened(first),
        "second": _shortened(second),
        "differs_at": [dotted(path) for path in paths[:8]],
    }


def _shortened(view: dict[str, Any]) -> dict[str, Any]:
    return view | {
        "observation": abbreviate(view["observation"], _OBSERVATION_BYTES),
        "legal_actions": abbreviate(view["legal_actions"], _ACTIONS_BYTES),
    }
