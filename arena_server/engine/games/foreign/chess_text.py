"""Chess and its variants in one form: a diagram, and moves as two squares."""

import itertools
import re

FILES = "abcdefgh"
_ARRIVAL = re.compile(r"([a-h][1-8])(?:=([A-Z]))?[^a-h]*$")


def diagram(placement: str, skipped: str = ".") -> str:
    """From a FEN's first field, whose digits stand for that many of `skipped`."""
    ranks = [re.sub(r"\d", lambda run: skipped * int(run[0]), rank) for rank in placement.split("/")]
    lines = [f"{8 - row} {' '.join(rank)}" for row, rank in enumerate(ranks)]
    return "\n".join([*lines, f"  {' '.join(FILES)}"])


def squares_of(label: str, origin: int, *, white: bool) -> str:
    """OpenSpiel writes `Nf3+`, whose form changes with the position, and in dark chess with unseen pieces too.

    `origin` numbers the square that the piece leaves, file by file and from the mover's side.
    """
    if label.startswith("O-O"):
        rank = "1" if white else "8"
        return f"e{rank}{'c' if label.startswith('O-O-O') else 'g'}{rank}"
    arrival = _ARRIVAL.search(label)
    assert arrival is not None
    if "@" in label:
        return f"{label.partition('@')[0].upper() or 'P'}@{arrival[1]}"
    file, row = divmod(origin, 8)
    return f"{FILES[file]}{row + 1 if white else 8 - row}{arrival[1]}{(arrival[2] or '').lower()}"


def checks(fen: str) -> list[str]:
    """The lines on which the side to move is in check, as Kriegspiel's umpire names them."""
    placement, mover = fen.split(" ")[:2]
    ranks = [re.sub(r"\d", lambda run: "." * int(run[0]), rank) for rank in placement.split("/")]
    if mover == "b":  # Seen from Black's side, so that the king is K and its enemies are small letters.
        ranks = [rank.swapcase() for rank in reversed(ranks)]
    pieces = {(row, column): piece for row, rank in enumerate(ranks) for column, piece in enumerate(rank)}
    row, column = next(square for square, piece in pieces.items() if piece == "K")
    leaps = [(down, across) for down in (-2, -1, 1, 2) for across in (-2, -1, 1, 2) if abs(down) != abs(across)]
    found = ["Knight" for down, across in leaps if pieces.get((row + down, column + across)) == "n"]
    for down, across in itertools.product((-1, 0, 1), repeat=2):
        line = "".join(pieces.get((row + far * down, column + far * across), "") for far in range(1, 8))
        if down and across:
            is_long = (abs(row - column) < abs(row + column - 7)) == (down == across)
            if re.match(r"\.*[bq]", line) or (down < 0 and line.startswith("p")):
                found.append("Long-diagonal" if is_long else "Short-diagonal")
        elif re.match(r"\.*[rq]", line):
            found.append("File" if down else "Rank")
    return sorted(found)
