"""Describes a board from its sanitised markup alone, when no browser can paint it."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any

import orjson

from arena_server import limits
from arena_server.checks.formatting import listing, quote
from arena_server.checks.paint import schema
from arena_server.engine.markup import VOID_TAGS
from arena_server.engine.state import Board
from arena_server.errors import ArenaError

NOT_PAINTED = (
    "No browser painted this: it is the markup's text in reading order, without colours, shapes or layout. "
    "For real paint, open the table's page, or install Chromium and the server's `browser` extra."
)
_COLUMNS = 72
_GRID_BYTES = 10_000
_CONTROL_BYTES = 18_000
_PICKS_NAMED = 64
_UNSEEN = frozenset({"defs", "desc", "symbol", "title"})
_APART = frozenset({"button", "td", "text", "th"})
_BLOCK = re.compile(
    r"article|aside|blockquote|br|caption|d[dlt]|details|div|figcaption|figure|footer|h[1-6r]|header|li|main|nav|"
    r"[ou]l|p|pre|section|summary|table|tr"
)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)


@dataclass
class _Control:
    action: str | None
    pick: str | None
    after: str | None
    name: str | None
    shown: bool
    readable: bool
    text: str = ""


@dataclass(frozen=True)
class _OpenElement:
    tag: str = ""
    hidden: bool = False
    preformatted: bool = False
    after: str | None = None
    waiting: bool = False
    control: _Control | None = None


@dataclass
class _Reading:
    pieces: list[str] = field(default_factory=list)
    controls: list[_Control] = field(default_factory=list)


class _Reader(HTMLParser):
    """The sanitiser closes every tag that it opens, so a plain stack follows the tree."""

    def __init__(self, picked: Sequence[str]) -> None:
        super().__init__()
        self._picked = picked
        self.reading = _Reading()
        self._open = [_OpenElement()]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._separate(tag)
        if tag in VOID_TAGS:
            return
        parent, given = self._open[-1], {name: value or "" for name, value in attrs}
        after, control = given.get("data-after", parent.after), parent.control
        waiting = parent.waiting or (after is not None and after not in self._picked)
        hidden = tag in _UNSEEN or "hidden" in given or bool(_HIDING_STYLE.search(given.get("style", "")))
        hidden |= parent.hidden
        if "data-action" in given or "data-pick" in given:
            name = given.get("aria-label") or given.get("title")
            shown, readable = not (waiting or hidden), "data-readable" in given
            control = _Control(given.get("data-action"), given.get("data-pick"), after, name, shown, readable)
            self.reading.controls.append(control)
        self._open.append(_OpenElement(tag, hidden, parent.preformatted or tag == "pre", after, waiting, control))

    def handle_endtag(self, tag: str) -> None:
        if self._open[-1].tag == tag:
            self._open.pop()
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        element = self._open[-1]
        if element.hidden:
            return
        if element.control:
            element.control.text += data
        if not element.waiting:
            self.reading.pieces.append(data if element.preformatted else data.replace("\n", " "))

    def _separate(self, tag: str) -> None:
        if _BLOCK.fullmatch(tag):
            self.reading.pieces.append("\n")
        elif tag in _APART:
            self.reading.pieces.append(" ")


def _read(board: Board, picked: Sequence[str]) -> _Reading:
    reader = _Reader(picked)
    reader.feed(board.html)
    reader.close()
    return reader.reading


def picked_after(board: Board, legal: Sequence[str], clicks: Sequence[str]) -> list[str]:
    """The picks that stand after a player's clicks, as in the frame's `Controls`. Refuses one that is not on offer."""
    picked: list[str] = []
    allowed = set(legal)
    for number, pick in enumerate(clicks):
        controls = _read(board, picked).controls
        useful = _useful_picks(controls, allowed)
        # A click on a control whose action is legal plays that action instead.
        offers = [one for one in controls if one.shown and one.pick in useful and one.action not in allowed]
        control = next((one for one in offers if one.pick == pick), None)
        if control is None:
            names = [quote(name, limits.ACTION_CHARS) for name in dict.fromkeys(one.pick or "" for one in offers)]
            choice = f"The picks on offer are: {listing(names, _PICKS_NAMED)}."
            none = "This seat's board has no data-pick that leads to a legal action."
            raise ArenaError(
                "invalid_arguments", f"picks[{number}]: {quote(pick)} is not on offer. {choice if names else none}"
            )
        earlier = picked[: picked.index(control.after) + 1] if control.after is not None else []
        picked = earlier if pick in picked else [*earlier, pick]
    return picked


def _useful_picks(controls: Sequence[_Control], legal: set[str]) -> set[str]:
    """The picks that lead to a legal action, or to something to read."""
    earlier: dict[str | None, set[str | None]] = {}
    for control in controls:
        earlier.setdefault(control.pick, set()).add(control.after)
    useful: set[str] = set()
    pending = [control.after for control in controls if control.action in legal]
    pending += [control.pick for control in controls if control.readable]
    while pending:
        if (pick := pending.pop()) is not None and pick not in useful:
            useful.add(pick)
            pending.extend(earlier.get(pick, ()))
    return useful


def _describe_control(control: _Control, *, enabled: bool) -> dict[str, Any]:
    ids = {"action": control.action, "pick": control.pick, "after": control.after}
    label = control.name or " ".join(control.text.split()) or control.action or control.pick or ""
    return {
        **{key: value and value[: limits.ACTION_CHARS] for key, value in ids.items()},
        "label": label[: schema.LABEL_CHARS],
        "enabled": enabled,
        **dict.fromkeys(("box", "visible", "covered", "off_board")),
    }


def _first_that_fit(items: Sequence[Any], room: int) -> list[Any]:
    kept = []
    for item in items:
        room -= len(orjson.dumps(item)) + 1
        if room < 0:
            break
        kept.append(item)
    return kept


def describe_markup(board: Board, legal: Sequence[str], picked: Sequence[str] = ()) -> dict[str, Any]:
    reading = _read(board, picked)
    lines = "".join(reading.pieces).split("\n")
    rows = [row for line in lines for row in textwrap.wrap(" ".join(line.split()), _COLUMNS)]
    found, allowed = reading.controls, set(legal)
    useful = _useful_picks(found, allowed)
    controls = [_describe_control(one, enabled=one.action in allowed or one.pick in useful) for one in found]
    grid = _first_that_fit(rows[: schema.GRID_ROWS], _GRID_BYTES)
    listed = _first_that_fit(controls, _CONTROL_BYTES)
    if len(listed) < len(controls):
        listed = _first_that_fit(sorted(controls, key=lambda one: not one["enabled"]), _CONTROL_BYTES)

    warnings = [NOT_PAINTED]
    if not board.html.strip():
        warnings.append("The board is blank: render returned no markup.")
    offered = {control.action for control in found}
    if missing := [action for action in legal if action not in offered]:
        named = ", ".join(f'"{action[:40]}"' for action in missing[:6])
        more = f" and {len(missing) - 6} more" if len(missing) > 6 else ""
        warnings.append(f"Legal action {named}{more}: no element has this data-action.")
    if len(grid) < len(rows):
        warnings.append(f"Left out: {len(rows) - len(grid)} of {len(rows)} rows of text.")
    if len(listed) < len(controls):
        warnings.append(f"Left out: {len(controls) - len(listed)} of {len(controls)} controls.")
    unknown = dict.fromkeys(("width", "height", "colours"))
    return schema.Paint(painted=False, grid=grid, controls=listed, warnings=warnings, **unknown).model_dump()
