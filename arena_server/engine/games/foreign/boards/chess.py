"""A chess board, seen from the seat's own side."""

import re
from typing import Any

from arena_server.engine.games.foreign import chess_text
from arena_server.engine.games.foreign.boards import parts
from arena_server.engine.games.foreign.boards.clicks import Clicks, Route

GAMES = frozenset({"antichess", "chess", "chess_v6", "crazyhouse", "dark_chess", "kriegspiel", "rbc"})
# The others have no check, or hide the pieces that give it.
_SHOW_CHECK = frozenset({"chess", "chess_v6", "crazyhouse"})

_FILES = "abcdefgh"
_PROMOTED = str.maketrans("HACEhace", "NBRQnbrq")  # Crazyhouse has letters of its own for them.
_NAMES = {"k": "king", "q": "queen", "r": "rook", "b": "bishop", "n": "knight", "p": "pawn"}
_OUTLINES = dict(zip(_NAMES, "♔♕♖♗♘♙", strict=True))
_SOLIDS = dict(zip(_NAMES, "♚♛♜♝♞♟", strict=True))
_PROMOTED = str.maketrans("HACEhace", "NBRQnbrq")  # Crazyhouse marks what was once a pawn.
_NOT_EMOJI = "\ufe0e"
_SQUARE = re.compile(r"[a-h][1-8]")


def draw(game: str, observation: dict[str, Any]) -> str:
    lines = observation["text"].split("\n")
    pieces = {
        f"{file}{line[0]}": piece.translate(_PROMOTED)
        for line in lines[:8]
        for file, piece in zip(_FILES, line[2:].translate(_PROMOTED).split(" "), strict=True)
    }
    order = 1 if observation["colour"] == "white" else -1
    files, ranks = _FILES[::order], "87654321"[::order]
    clicks = Clicks(observation["controls"], _route)
    moved = _SQUARE.findall(observation.get("last_move") or "")
    checked = _king_in_check(pieces, observation["fen"]) if game in _SHOW_CHECK else None
    cells = []
    for rank in ranks:
        cells.append(f'<span class="edge">{rank}</span>')
        cells += [_square(clicks, file + rank, pieces[file + rank], moved, checked) for file in files]
    cells += ["<span></span>", *(f'<span class="edge">{file}</span>' for file in files)]
    board = f'<div class="board chess" style="--columns:8">{"".join(cells)}{clicks.choosers(_promotion)}</div>'
    notice = f'<span class="ui-badge alarm">{_colour(checked).capitalize()} is in check</span>' if checked else ""
    return board + notice + clicks.off_board() + parts.text(lines[9:])


def _colour(piece: str) -> str:
    return "white" if piece.isupper() else "black"


def _king_in_check(pieces: dict[str, str], fen: str) -> str | None:
    mover = fen.split(" ")[1]
    king = "K" if mover == "w" else "k"
    placement = "/".join("".join(pieces[file + rank] for file in _FILES) for rank in "87654321")
    return king if king in placement and chess_text.checks(f"{placement} {mover}") else None


def _route(action: str) -> Route:
    squares = tuple(_SQUARE.findall(action))
    return (f"Drop {_NAMES[action[0].lower()]}", *squares) if "@" in action else squares


def _promotion(action: str) -> str:
    return _NAMES.get(action[4:], action).capitalize()


def _square(clicks: Clicks, name: str, piece: str, moved: list[str], checked: str | None) -> str:
    look = "dark" if (_FILES.index(name[0]) + int(name[1])) % 2 else "light"
    look += " moved" * (name in moved) + " unseen" * (piece == "?") + " checked" * (piece == checked)
    kind = piece.lower()
    if kind not in _NAMES:
        return clicks.square(name, look, "", name)
    solid = _SOLIDS[kind] + _NOT_EMOJI
    # A piece that has just moved has the key that it had on the last board, and so glides from there.
    key = f'data-key="{_colour(piece)} {moved[0] if moved[-1:] == [name] else name}"'
    if piece == kind:
        glyph = f'<span class="piece" {key}>{solid}</span>'
    else:  # An outline alone would let the square show through.
        glyph = f'<span class="piece white" {key} style="--fill:&quot;{solid}&quot;">{_OUTLINES[kind]}</span>'
    description = f"{name}, {_colour(piece)} {_NAMES[kind]}" + ", in check" * (piece == checked)
    return clicks.square(name, look, glyph, description)
