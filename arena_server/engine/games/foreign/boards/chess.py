"""A chess board, seen from the seat's own side."""

import re
from typing import Any

from arena_server.engine.games.foreign.boards import parts
from arena_server.engine.games.foreign.boards.clicks import Clicks, Route

GAMES = frozenset({"antichess", "chess", "chess_v6", "crazyhouse", "dark_chess", "kriegspiel", "rbc"})

_FILES = "abcdefgh"
_NAMES = {"k": "king", "q": "queen", "r": "rook", "b": "bishop", "n": "knight", "p": "pawn"}
_OUTLINES = dict(zip(_NAMES, "♔♕♖♗♘♙", strict=True))
_SOLIDS = dict(zip(_NAMES, "♚♛♜♝♞♟", strict=True))
_PROMOTED = str.maketrans("HACEhace", "NBRQnbrq")  # Crazyhouse marks what was once a pawn.
_NOT_EMOJI = "\ufe0e"
_SQUARE = re.compile(r"[a-h][1-8]")


def draw(observation: dict[str, Any]) -> str:
    lines = observation["text"].split("\n")
    pieces = {
        f"{file}{line[0]}": piece
        for line in lines[:8]
        for file, piece in zip(_FILES, line[2:].translate(_PROMOTED).split(" "), strict=True)
    }
    order = 1 if observation["colour"] == "white" else -1
    files, ranks = _FILES[::order], "87654321"[::order]
    clicks = Clicks(observation["controls"], _route)
    moved = _SQUARE.findall(observation.get("last_move") or "")
    cells = []
    for rank in ranks:
        cells.append(f'<span class="edge">{rank}</span>')
        cells += [_square(clicks, file + rank, pieces[file + rank], moved) for file in files]
    cells += ["<span></span>", *(f'<span class="edge">{file}</span>' for file in files)]
    board = f'<div class="board chess" style="--columns:8">{"".join(cells)}{clicks.choosers(_promotion)}</div>'
    return board + clicks.off_board() + parts.text(lines[9:])


def _route(action: str) -> Route:
    squares = tuple(_SQUARE.findall(action))
    return (f"Drop {_NAMES[action[0].lower()]}", *squares) if "@" in action else squares


def _promotion(action: str) -> str:
    return _NAMES.get(action[4:], action).capitalize()


def _square(clicks: Clicks, name: str, piece: str, moved: list[str]) -> str:
    look = "dark" if (_FILES.index(name[0]) + int(name[1])) % 2 else "light"
    look += " moved" * (name in moved) + " unseen" * (piece == "?")
    kind = piece.lower()
    if kind not in _NAMES:
        return clicks.square(name, look, "", name)
    solid = _SOLIDS[kind] + _NOT_EMOJI
    if piece == kind:
        return clicks.square(name, look, f'<span class="piece">{solid}</span>', f"{name}, black {_NAMES[kind]}")
    # An outline alone would let the square show through.
    glyph = f'<span class="piece white" style="--fill:&quot;{solid}&quot;">{_OUTLINES[kind]}</span>'
    return clicks.square(name, look, glyph, f"{name}, white {_NAMES[kind]}")
