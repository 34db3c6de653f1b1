"""Boards for games of other libraries, drawn from one seat's observation alone."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from arena_server.engine.games.foreign.boards import chess, grid, parts, transcript
from arena_server.engine.games.foreign.boards.layouts import LAYOUTS
from arena_server.engine.games.foreign.names import GameName
from arena_server.engine.state import Board

# More than these would bury the board, so they are left to the page's search box.
_MOST_BUTTONS = 32


def controls(name: GameName, legal: Sequence[str]) -> list[str]:
    """The legal actions that a board must be told of, since `render` gets only the observation."""
    game = name.innermost.offer.game
    layout = LAYOUTS.get(game)
    if game in chess.GAMES or (layout and layout.route):
        return list(legal)
    if layout and layout.place:
        return [action for action in legal if not any(map(str.isdigit, action))]
    return list(legal) if len(legal) <= _MOST_BUTTONS else []


def render(name: GameName, observation: dict[str, Any]) -> Board:
    game = name.innermost.offer.game
    if name.offer.takes_text:
        body = transcript.draw(observation)
    elif game in chess.GAMES:
        body = chess.draw(game, observation)
    elif layout := LAYOUTS.get(game):
        body = grid.draw(layout, observation)
    else:
        body = parts.plain(observation)
    style = _style("transcript.css" if name.offer.takes_text else "board.css")
    return Board(f'<div class="ui-stack">{parts.heading(observation)}{body}</div>', style)


@cache
def _style(file: str) -> str:
    return Path(__file__).with_name(file).read_text("utf-8")
