"""A board for a game whose text holds a grid. The lines that are no part of it are shown beside it."""

import itertools
import re
from html import escape
from typing import Any

from arena_server.engine.games.foreign.boards import parts
from arena_server.engine.games.foreign.boards.clicks import Clicks
from arena_server.engine.games.foreign.boards.layouts import Layout


def draw(layout: Layout, observation: dict[str, Any]) -> str:
    clicks = Clicks(observation["controls"], layout.route or (lambda action: ()))
    lines = [line for line in observation["text"].split("\n") if line and not re.fullmatch(layout.noise, line)]
    drawn, grids = [], 0
    for in_grid, run in itertools.groupby(lines, lambda line: bool(re.fullmatch(layout.row, line))):
        if in_grid:
            grids += 1
            rows = [re.findall(layout.cell, re.sub(f"^{layout.row}$", r"\1", line)) for line in run]
            drawn.append(_grid(layout, rows, clicks, observation["seat"], f" of grid {grids}" * (grids > 1)))
        else:
            drawn.append(parts.text(list(run)))
    return f'<div class="ui-stack table">{"".join(drawn)}{clicks.choosers(layout.caption)}</div>{clicks.off_board()}'


def _grid(layout: Layout, rows: list[list[str]], clicks: Clicks, seat: int, suffix: str) -> str:
    height, width = len(rows), max(map(len, rows))
    hexagons = "hexagons" in layout.look
    span = width + (height - 1) / 2 if hexagons and len(rows[0]) == len(rows[-1]) == width else width
    drawn = []
    for row, cells in enumerate(rows):
        squares = []
        for column, cell in enumerate(cells, layout.indent(row, height)):
            name = layout.name(row, column, height) + suffix
            action = layout.place[seat].format(name) if layout.place else None
            shade = "dark" if (height - row + column) % 2 else "light"
            if not name:  # Only a part of the drawing.
                squares.append(f'<div class="square {layout.stones.get(cell, "")}"></div>')
            elif cell == layout.empty:
                hint = f'<span class="hint">{name}</span>' if hexagons else ""
                squares.append(clicks.square(name, shade, hint, name, action))
            else:
                look = f"stone {layout.stones[cell]}" if cell in layout.stones else "sign"
                content = f'<span class="{look}">{escape(cell)}</span>'
                squares.append(clicks.square(name, shade, content, f"{name}, {cell}", action))
        if hexagons:
            shift = (width - len(cells)) / 2 if "centred" in layout.look else row / 2
            drawn.append(f'<div class="rank" style="--shift:{shift:g}">{"".join(squares)}</div>')
        else:
            drawn += [f'<span class="edge">{layout.name(row, 0, height)[1:] * layout.edges}</span>', *squares]
    if layout.edges and not hexagons:
        letters = (layout.name(0, column, height)[0] for column in range(width))
        drawn += ["<span></span>", *(f'<span class="edge">{letter}</span>' for letter in letters)]
    return f'<div class="board {layout.look}" style="--columns:{span:g};--rows:{height}">{"".join(drawn)}</div>'
