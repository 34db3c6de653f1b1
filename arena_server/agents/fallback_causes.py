"""Whose fault a fallback move was. It is read from the row's rationale, so it survives any export and import."""

from collections.abc import Iterable
from typing import Literal

from arena_server.engine.decision import FALLBACK_PREFIX

# A failure is the seat's own. A slow reply is an outage that the model may have caused: no request can tell.
Cause = Literal["failure", "slow_reply", "outage"]

# How each reason begins. Whoever gives a reason builds it from one of these. Stored rows keep their words, so a
# reworded reason needs a new entry beside the old one.
NO_JSON_OBJECT = "the reply held no JSON object"
ILLEGAL_ACTION = "the reply's action was not one of the legal actions"
ILLEGAL_INPUT = "the reply's input was refused"
REPLY_TOO_LARGE = "the reply was over 1 MiB"
REPLY_CUT = "the reply was cut off at the token limit"
REPLY_REFUSED = "the model or its content filter refused to answer"
PROMPT_TOO_LONG = "the prompt is too long for the model"
PROMPT_FILTERED = "the model's content filter refused the prompt"
NO_WORLD_FOUND = "no world was found"
HOUSE_BOT_FAILED = "the game's bot_action failed"
SLOW_REPLY = "no whole reply came within"

_BAD_REPLIES = (NO_JSON_OBJECT, ILLEGAL_ACTION, ILLEGAL_INPUT, REPLY_TOO_LARGE, REPLY_CUT, REPLY_REFUSED)
_FAILURES = (*_BAD_REPLIES, PROMPT_TOO_LONG, PROMPT_FILTERED, NO_WORLD_FOUND, HOUSE_BOT_FAILED)
# This status is about a proxy's or an account's limit on a request, and not about the model's context.
_REQUEST_TOO_LARGE = f"{PROMPT_TOO_LONG} (HTTP 413)"
_PRECEDENCE: tuple[Cause, ...] = ("failure", "slow_reply", "outage")


def cause_of(reason: str) -> Cause:
    """A reason that is not known is held against nobody."""
    if reason.startswith(_FAILURES) and not reason.startswith(_REQUEST_TOO_LARGE):
        return "failure"
    return "slow_reply" if reason.startswith(SLOW_REPLY) else "outage"


def causes_by_seat(fallbacks: Iterable[tuple[int, str | None]]) -> dict[int, Cause]:
    """From the seat and rationale of each fallback move in a match. No outage erases a seat's own failure."""
    causes: dict[int, Cause] = {}
    for seat, rationale in fallbacks:
        cause = cause_of((rationale or "").removeprefix(FALLBACK_PREFIX))
        causes[seat] = min(cause, causes.get(seat, cause), key=_PRECEDENCE.index)
    return causes
