"""The pieces of markup that all these boards share, and the board for a game that has no grid."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any


def button(action: str, caption: str | None = None) -> str:
    return f'<button data-action="{escape(action)}">{escape(caption or action)}</button>'


def row(items: Iterable[str]) -> str:
    joined = "".join(items)
    return f'<div class="ui-row">{joined}</div>' if joined else ""


def text(lines: Sequence[str]) -> str:
    joined = "\n".join(line.rstrip() for line in lines).strip("\n")
    return f"<pre>{escape(joined)}</pre>" if joined else ""


def heading(observation: dict[str, Any]) -> str:
    colour = f", {observation['colour']}" if "colour" in observation else ""
    badges = [f"You are seat {observation['seat']}{colour}"]
    if move := observation.get("last_move"):
        badges.append(f"Last move: {move if isinstance(move, str) else ', '.join(filter(None, move))}")
    return row(f'<span class="ui-badge">{escape(badge)}</span>' for badge in badges)


def plain(observation: dict[str, Any]) -> str:
    return (
        _cards(observation)
        + _payoffs(observation.get("payoffs"), observation["seat"])
        + text([observation["text"]])
        + row(map(button, observation["controls"]))
    )


def _cards(observation: dict[str, Any]) -> str:
    groups = []
    for field, caption in (("public", "Public"), ("hand", "Your hand")):
        if cards := observation.get(field):
            faces = row(
                f'<span class="ui-card{" ui-red" * (card[-1] in "♥♦")}">{escape(card)}</span>' for card in cards
            )
            groups.append(f'<span class="ui-label">{caption}</span>{faces}')
    return f'<div class="ui-felt ui-stack cards">{"".join(groups)}</div>' if groups else ""


def _payoffs(table: dict[str, dict[str, list[float]]] | None, seat: int) -> str:
    if not table:
        return ""

    def cell(rewards: list[float]) -> str:
        shown = (f"<b>{reward:g}</b>" if owner == seat else f"{reward:g}" for owner, reward in enumerate(rewards))
        return f"<td>{', '.join(shown)}</td>"

    head = "".join(f'<th scope="col">{escape(choice)}</th>' for choice in next(iter(table.values())))
    rows = "".join(
        f'<tr><th scope="row">{escape(choice)}</th>{"".join(map(cell, outcomes.values()))}</tr>'
        for choice, outcomes in table.items()
    )
    caption = "Seat 0 picks the row and seat 1 the column. Your reward is in bold."
    return f"<table><caption>{caption}</caption><tr><td></td>{head}</tr>{rows}</table>"
