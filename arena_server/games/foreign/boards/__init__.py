"""Boards for games of other libraries, drawn from one seat's observation alone."""

from collections.abc import Sequence
from html import escape
from typing import Any

from arena_server.games.foreign.names import GameName
from arena_server.games.protocol import Board


def controls(name: GameName, legal: Sequence[str]) -> list[str]:
    return list(legal) if len(legal) <= 24 else []


def render(name: GameName, observation: dict[str, Any]) -> Board:
    buttons = "".join(f'<button data-action="{escape(one)}">{escape(one)}</button>' for one in observation["controls"])
    return Board(f"<pre>{escape(observation['text'])}</pre>{buttons}", "")
