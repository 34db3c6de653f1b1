"""Which games' text holds a grid, and which action belongs to which cell."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from string import ascii_lowercase

from arena_server.engine.games.foreign.boards.clicks import Route

# A cell's name, from its row and column counted from the top left, and the grid's height.
Naming = Callable[[int, int, int], str]


def _pair(row: int, column: int, height: int) -> str:
    return f"({row},{column})"


def _from_top(row: int, column: int, height: int) -> str:
    return f"{ascii_lowercase[column]}{row + 1}"


def _from_bottom(row: int, column: int, height: int) -> str:
    return f"{ascii_lowercase[column]}{height - row}"


def _go_point(row: int, column: int, height: int) -> str:
    return f"{ascii_lowercase.replace('i', '')[column]}{height - row}"


def _squares(pattern: str) -> Callable[[str], Route]:
    return lambda action: tuple(re.findall(pattern, action))


@dataclass(frozen=True)
class Layout:
    """A game with neither `place` nor `route` is drawn as a grid and played with buttons."""

    row: str  # Matches a whole line of the grid, with its cells in the first group.
    cell: str = r"\S"
    empty: str = "."
    stones: Mapping[str, str] = field(default_factory=dict)  # A cell's text, and its class in board.css.
    name: Naming = _pair
    place: tuple[str, ...] = ()  # By seat, the action for the cell whose name takes the place of {}.
    route: Callable[[str], Route] | None = None
    caption: Callable[[str], str] = str  # For each of several actions that the same clicks lead to.
    look: str = ""
    # How many columns a row lacks on its left, by the row and the grid's height.
    indent: Callable[[int, int], int] = lambda row, height: 0
    edges: bool = False  # Whether names are a letter and a number, to be written along the edges.
    noise: str = ""  # Matches a line that only frames or labels the grid.


_SIX_SEATS = ("first", "second", "third", "fourth", "black", "white")
_SEATS = {"x": "first", "o": "second"}
_MARKS = Layout(r"([.xo]+)", stones=_SEATS, place=("x{}", "o{}"))
_GO = Layout(
    r" ?\d+ ([+XO]+)",
    empty="+",
    stones={"X": "black", "O": "white"},
    name=_go_point,
    place=("B {}", "W {}"),
    look="goban",
    edges=True,
    noise=r" +[A-T]+|GoState.*",
)
_HEX = Layout(r" *([.xo ]+)", stones=_SEATS, name=_from_top, place=("{}", "{}"), look="hexagons")
_RINGS = replace(
    _HEX, row=r" *\d+([][.O@ ]+)[a-z]?", cell="[.O@]", stones={"O": "first", "@": "second"}, noise=r"[ a-z]+"
)
_MOVES = Layout(
    r" ?\d+?(\D+)", name=_from_bottom, route=_squares(r"[a-z]\d+"), look="chequered", edges=True, noise=r" +[a-z]+"
)
_DISCS = Layout(r"([.xo]+)", stones=_SEATS, name=lambda row, column, height: str(column), place=("x{}", "o{}"))
_WORLD = Layout(r"([.*\w]+)", stones={"A": "first", "B": "second", "0": "first", "1": "second"})
_QUARTER_TURNS = dict(
    zip(
        "stuvwxyz",
        (f"{corner} {way}" for corner in ("Top left", "Top right", "Bottom right", "Bottom left") for way in "↺↻"),
        strict=True,
    )
)
_STAR_ROWS = (1, 2, 3, 4, 13, 12, 11, 10, 9, 10, 11, 12, 13, 4, 3, 2, 1)
_MORRIS_ROWS = {0: (0, 7, 14), 2: (2, 7, 12), 4: (4, 7, 10), 6: (0, 2, 4, 10, 12, 14)}
_MORRIS_POINTS = [(row, column) for row in range(0, 13, 2) for column in _MORRIS_ROWS[min(row, 12 - row)]]
_CHINESE = r"([?. a-zA-Z]{9,15})"


def _small_board(action: str) -> Route:
    if found := re.fullmatch(r"Local board (\d): .\((\d),(\d)\)", action):
        board, row, column = map(int, found.groups())
        return (f"({board // 3 * 3 + row},{board % 3 * 3 + column})",)
    return ()


def _sea_square(action: str) -> Route:
    """The two seas are one above the other: ships go on the first, and shots on the second."""
    square = action[action.index("(") :].replace(" ", "")
    return (f"{square} of grid 2" if action.startswith("shoot") else square,)


def _shogi_squares(action: str) -> Route:
    squares = tuple(re.findall(r"[1-9][a-i]", action))
    return (f"Drop {action[0]}", *squares) if "*" in action else squares


def _morris_point(row: int, column: int, height: int) -> str:
    return str(_MORRIS_POINTS.index((row, column))) if (row, column) in _MORRIS_POINTS else ""


def _by_case(letters: str, capitals: str, small: str) -> dict[str, str]:
    return dict.fromkeys(letters.upper().split(), capitals) | dict.fromkeys(letters.split(), small)


LAYOUTS = {
    "2048": Layout(r"([ \d]+)", cell=r"\d+", empty="0", look="tiles"),
    "amazons": Layout(
        r"([.XO#]+)",
        stones={"X": "first", "O": "second", "#": "black"},
        name=lambda row, column, height: f"({row + 1}, {column + 1})",
        route=_squares(r"\(.*\)"),
        look="chequered",
    ),
    "banqi": Layout(_CHINESE, stones=_by_case("k a e r h c s g", "first", "black"), route=_squares(r"\(\d,\d\)")),
    "battleship": Layout(
        r"\|(.+)\|",
        cell=".",
        empty=" ",
        route=_sea_square,
        caption=lambda action: action.split()[2].capitalize(),
        noise=r"\+-+\+",
    ),
    "breakthrough": replace(_MOVES, stones={"b": "black", "w": "white"}),
    "capture_the_flag": _WORLD,
    "catch": Layout(r"([.xo]+)", stones=_SEATS),
    "checkers": replace(_MOVES, row=r"\d([.o+8*]{8})", stones={"o": "white", "8": "white", "+": "black", "*": "black"}),
    "chinese_checkers": Layout(
        r"([.1-6 ]+)",
        stones={str(seat + 1): look for seat, look in enumerate(_SIX_SEATS)},
        name=lambda row, column, height: str(sum(_STAR_ROWS[:row]) + column),
        route=_squares(r"\d+"),
        look="hexagons centred",
    ),
    "cliff_walking": replace(_WORLD, stones={"P": "first"}),
    "clobber": replace(_MOVES, stones={"o": "white", "x": "black"}),
    "coin_game": Layout(r"\|(.+)\|", cell=".", empty=" ", stones=_WORLD.stones, noise=r"\+-+\+"),
    "connect_four": _DISCS,
    "connect_four_v3": replace(_DISCS, place=("{}", "{}")),
    "cursor_go": replace(_GO, place=()),
    "dark_hex": _HEX,
    "dark_hex_ir": _HEX,
    "deep_sea": Layout(r"([.x]+)", stones=_SEATS),
    "einstein_wurfelt_nicht": Layout(
        r"(\|.+\|)",
        cell=r"[_bw][_\d]",
        empty="__",
        stones={f"{colour[0]}{number}": colour for colour in ("black", "white") for number in range(1, 7)},
    ),
    "go": _GO,
    "go_v6": replace(_GO, place=("{}", "{}")),
    "gomoku": Layout(
        r"([.bw]+)",
        stones={"b": "black", "w": "white"},
        name=lambda row, column, height: f"{row},{column}",
        place=("{}", "{}"),
        look="goban",
        noise="[BW]",
    ),
    "havannah": replace(_RINGS, indent=lambda row, height: max(0, row - height // 2), look="hexagons centred"),
    "hex": _HEX,
    "laser_tag": _WORLD,
    "latent_ttt": _MARKS,
    "lines_of_action": replace(_MOVES, stones={"x": "black", "o": "white"}),
    "markov_soccer": replace(_WORLD, stones=dict.fromkeys("aA", "first") | dict.fromkeys("bB", "second")),
    "mnk": _MARKS,
    "morpion_solitaire": Layout(r"([01]+)", empty="0", stones={"1": "black"}, look="goban"),
    "nine_mens_morris": Layout(
        r"([-|.WB ]{15})",
        cell=".",
        empty=" ",
        stones={"W": "white", "B": "black", ".": "point", "-": "across", "|": "down"},
        name=_morris_point,
        route=_squares(r"\d+"),
        look="paths",
    ),
    "othello": Layout(
        r"\d ([-xo ]+) \d",
        empty="-",
        stones={"x": "black", "o": "white"},
        name=_from_top,
        route=_squares(r"[a-h]\d"),
        look="baize",
        edges=True,
        noise=r"[ a-h]+",
    ),
    "pathfinding": _WORLD,
    "pentago": Layout(
        r". \d ([.O@ ]+).?",
        stones={"O": "white", "@": "black"},
        name=_from_top,
        route=_squares(r"[a-f]\d"),
        caption=lambda action: _QUARTER_TURNS[action[-1]],
        look="quarters",
        edges=True,
        noise=r" +[<>a-z ]+",
    ),
    "phantom_go": _GO,
    "phantom_ttt": _MARKS,
    "phantom_ttt_ir": replace(_MARKS, row=r"(?:P\d )?([.xo]+)"),
    "shogi": Layout(
        r"[a-i] ([+.a-zA-Z ]{17,})",
        cell=r"\S+",
        stones=_by_case("p l n s g b r k +p +l +n +s +b +r", "first", "second"),
        name=lambda row, column, height: f"{9 - column}{ascii_lowercase[row]}",
        route=_shogi_squares,
        caption=lambda action: "Promote" if action.endswith("+") else "Do not promote",
    ),
    "snake": _WORLD,
    "tic_tac_toe": _MARKS,
    "tictactoe_v3": replace(_MARKS, place=("{}", "{}")),
    "ultimate_tic_tac_toe": Layout(r"([.xo ]{11})", stones=_SEATS, route=_small_board, look="ninths"),
    "xiangqi": Layout(
        _CHINESE, stones=_by_case("g a e h r c s", "first", "black"), route=_squares(r"\(\d,\d\)"), look="goban"
    ),
    "y": _RINGS,
}
