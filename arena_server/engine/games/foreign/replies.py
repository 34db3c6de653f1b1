"""The one action of a text game: its schema, its examples and what it refuses. All follow from a seat's observation."""

import re
from typing import Any

import orjson

from arena_server.engine.games.foreign.offers import Offer

ACTION = "reply"
GAME = "game"  # The sender of an entry that no seat wrote.

_MOVE_CHARS = 200
_SPEECH_CHARS = 2000
# The time that the negotiation game takes to read an offer grows with the cube of a run of spaces.
_LONGEST_GAP = 40
_GAP = re.compile(rf"\s{{{_LONGEST_GAP + 1}}}")
_MOST_EXAMPLES = 100
_QUOTED_CHARS = 60
_SPEECH = "I have nothing to add."

_MOVE = re.compile(r"\[[^\[\]\n]{1,60}\]")
_LISTING = re.compile(r"\b(?:available|valid|possible|options|remaining|choose one)\b[^:\n\[]{0,30}:(.*)", re.I)
_BLANK = re.compile(r"(?<= )[XYN]\b")  # As in "[bet X]".


def schema(offer: Offer, observation: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "string",
        "maxLength": _SPEECH_CHARS if offer.talks else _MOVE_CHARS,
        "title": "Your reply",
        "examples": examples(observation),
    }


def examples(observation: dict[str, Any]) -> list[str]:
    """The moves that the game last listed, or else those that its prompt shows, which may be invalid now."""
    told = [entry["text"] for entry in observation["transcript"] if entry["from"] == GAME]
    listings = (_listed(text) for text in reversed(told) if "attempted an invalid move" not in text)
    moves = next(filter(None, listings), None) or _MOVE.findall(observation["prompt"])
    return list(dict.fromkeys(_BLANK.sub("1", move) for move in moves))[:_MOST_EXAMPLES] or [_SPEECH]


def _listed(text: str) -> list[str]:
    return [
        move
        for listing in _LISTING.findall(text)
        for move in _MOVE.findall(listing) or [f"[{word}]" for word in _bare_words(listing)]
    ]


def _bare_words(listing: str) -> list[str]:
    """As in "up, down, left"."""
    words = listing.strip().split(", ")
    return words if all(len(word) > 1 and word.isalpha() and word.islower() for word in words) else []


def refusal(given: Any, longest: int) -> str | None:
    """Whether the text is a valid move is for the game to say."""
    expected = f"The input must be text of at most {longest} characters"
    if not isinstance(given, str):
        quoted = orjson.dumps(given).decode()
        return f"{expected}, not {quoted[:_QUOTED_CHARS]}{'…' * (len(quoted) > _QUOTED_CHARS)}."
    if len(given) > longest:
        return f"{expected}, not {len(given)}."
    if _GAP.search(given):
        return f"The input must have at most {_LONGEST_GAP} spaces or line breaks in a row."
    return None
