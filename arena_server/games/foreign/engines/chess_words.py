"""Chess and its variants in one form: a diagram, and moves as two squares."""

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
