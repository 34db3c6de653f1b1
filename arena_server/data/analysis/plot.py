"""Each player's mean regret and exploitability, with their intervals, as SVG."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from arena_server.data.analysis.report import Report
from arena_server.data.analysis.words import figure, name_of, title_of
from arena_server.data.episodes.archive import Row

_WIDTH, _MARGIN, _ROW = 900, 16, 24
_AXIS_START, _AXIS_END = 300, 690
_NAME_CHARS = 36
_MEASURES = (
    ("Mean regret of a decision", "mean_regret", "regret_interval"),
    ("Exploitability", "exploitability", "exploitability_interval"),
)
_INK, _GRID, _MARK = "#1f2421", "#d6d1c4", "#17694f"


def as_svg(report: Report) -> bytes:
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "13"})
    _add(root, "rect", width="100%", height="100%", fill="white")
    y = 0
    for place, game in enumerate(report["games"]):
        _add(root, "text", title_of(game), x=_MARGIN, y=(y := y + _ROW + 6), font_size=16, font_weight="bold")
        for heading, value, interval in _MEASURES:
            if players := [one for one in report["players"] if one["game"] == place and one[value] is not None]:
                _add(root, "text", f"{heading}, with 95% intervals", x=_MARGIN, y=y + _ROW, font_style="italic")
                y = _panel(root, y + _ROW + 8, players, value, interval)
    root.attrib |= {"width": str(_WIDTH), "height": str(y + _MARGIN), "viewBox": f"0 0 {_WIDTH} {y + _MARGIN}"}
    return bytes(tostring(root, encoding="utf-8")) + b"\n"


def _panel(root: Element, top: int, players: list[Row], value: str, interval: str) -> int:
    """Returns where it ends."""
    largest = round(max((one[interval] or [one[value]])[-1] for one in players), 9) or 1.0
    steps = (digit * 10.0**power for power in range(-10, 308) for digit in (1, 2, 5))
    step = next(step for step in steps if largest <= 5 * step)
    ticks, bottom = -int(-largest // step), top + _ROW * len(players)

    def x_of(number: float) -> float:
        return round(_AXIS_START + (_AXIS_END - _AXIS_START) * number / (ticks * step), 1)

    for tick in (count * step for count in range(ticks + 1)):
        _add(root, "line", x1=x_of(tick), x2=x_of(tick), y1=top, y2=bottom, stroke=_GRID)
        _add(root, "text", figure(tick), x=x_of(tick), y=bottom + 16, text_anchor="middle")
    for y, one in zip(range(top + _ROW // 2, bottom, _ROW), players, strict=True):
        name = name_of(one)
        _add(root, "text", name if len(name) <= _NAME_CHARS else f"{name[: _NAME_CHARS - 1]}…", x=_MARGIN, y=y + 4)
        if bounds := one[interval]:
            _add(root, "line", x1=x_of(bounds[0]), x2=x_of(bounds[1]), y1=y, y2=y, stroke=_MARK, stroke_width=2)
        _add(root, "circle", cx=x_of(one[value]), cy=y, r=4, stroke=_MARK, fill=_MARK if bounds else "white")
        _add(root, "text", figure(one[value], bounds), x=_AXIS_END + _MARGIN, y=y + 4)
    return bottom + _ROW


def _add(parent: Element, tag: str, text: str = "", **attributes: Any) -> None:
    named = {name.replace("_", "-"): str(value) for name, value in {"fill": _INK, **attributes}.items()}
    # XML has no escape for a control character.
    SubElement(parent, tag, named).text = "".join(char if char.isprintable() else "\ufffd" for char in text)
