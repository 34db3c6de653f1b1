"""The board of a text game: the seat's messages, and a button that opens the page's form for a reply."""

import re
from html import escape
from itertools import groupby
from typing import Any

from arena_server.engine.games.foreign import replies

_WORD = re.compile(r"[a-z]{4}")
_RULED = re.compile(r"\|.*\||\S {4,}\S")


def draw(observation: dict[str, Any]) -> str:
    seat, cut = observation["seat"], observation["cut"]
    items = [_from_game(observation["prompt"])]
    if cut:
        items.append(f'<p class="cut">{cut:,} earlier {"message is" if cut == 1 else "messages are"} left out.</p>')
    for sender, entries in groupby(observation["transcript"], lambda entry: entry["from"]):
        texts = [entry["text"] for entry in entries]
        items += [_from_game(*texts)] if sender == replies.GAME else [_from_seat(sender, one, seat) for one in texts]
    if result := observation.get("result"):
        items.append(_from_game(result, caption="Result"))
    log = f'<div class="log" role="group" aria-label="Messages" tabindex="0"><div>{"".join(items)}</div></div>'
    return f'{log}<button class="ui-primary" data-action="{replies.ACTION}">Reply</button>'


def _from_seat(sender: int, text: str, seat: int) -> str:
    look, caption = ("said own", "You") if sender == seat else ("said", f"Seat {sender}")
    return (
        f'<div class="{look}" style="--colour:var(--seat-{sender})"><span class="ui-label">{caption}</span>'
        f"<p><bdi>{escape(text)}</bdi></p></div>"
    )


def _from_game(*texts: str, caption: str = "Game") -> str:
    return f'<div class="told"><span class="ui-label">{caption}</span>{"".join(map(_blocks, texts))}</div>'


def _blocks(text: str) -> str:
    """Prose wraps, and a grid keeps its columns."""
    blocks = []
    for is_drawn, run in groupby(text.splitlines(), _is_drawn):
        lines = [line.rstrip() for line in run]
        joined = "\n".join(lines).strip("\n")
        if is_drawn and "\n" in joined:
            blocks.append(f'<pre style="--columns:{max(map(len, lines))}">{escape(joined)}</pre>')
        elif joined:
            blocks.append(f"<p>{escape(joined.strip())}</p>")
    return "".join(blocks)


def _is_drawn(line: str) -> bool:
    return not _WORD.search(line) or bool(_RULED.search(line))
