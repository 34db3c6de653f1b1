"""An OpenSpiel state in words, for one seat. Nothing here reads `str(state)` or the label of a chance outcome."""

import re
from collections.abc import Sequence
from typing import Any

from arena_server.games.foreign.names import GameName

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_MOVER = re.compile(r"^(Player: \d+ Action: |player=\d+ move=|\[P\d+\]|Pl\d+: |p\d+:)")


def labels(name: GameName, state: Any, seat: int, actions: Sequence[int]) -> list[str]:
    return [" ".join(_MOVER.sub("", state.action_to_string(seat, action)).split()) for action in actions]


def view(name: GameName, state: Any, seat: int) -> dict[str, Any]:
    read = state.information_state_string if name.innermost.offer.view == "information" else state.observation_string
    return {"text": _COLOUR_CODES.sub("", read(seat))}
