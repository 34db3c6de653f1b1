"""Free table talk. The game never sees it, and it raises no revision."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from arena_server import limits
from arena_server.engine.match import Match, Message
from arena_server.engine.meta import Meta
from arena_server.errors import ArenaError


class TableTalk(NamedTuple):
    """What a seat that the server plays is given of the talk."""

    messages: Sequence[dict[str, Any]]
    may_speak: bool


def has_talk(meta: Meta, asked: bool | None) -> bool:
    if meta.talk == "optional":
        return bool(asked)
    if asked is not None and asked != (meta.talk == "always"):
        has = "always has" if meta.talk == "always" else "never has"
        raise ArenaError("invalid_arguments", f"talk: this game {has} table talk. Leave the argument out.")
    return meta.talk == "always"


def heard(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Without `index`, which would count the hidden moves."""
    return [{"number": message.number, "seat": message.seat, "text": message.text} for message in messages]


def talk_for_bots(match: Match) -> TableTalk | None:
    """A bot speaks only as it moves, so where turns are hidden its words would give its turn away."""
    return TableTalk(heard(match.messages), not match.environment.hidden_turns) if match.talk else None


def say(match: Match, seat: int, text: str, interface: str, now: float) -> None:
    if not match.talk:
        raise ArenaError("forbidden", "This match has no table talk. A match that is started with talk: true has.")
    if not text.strip():
        raise ArenaError("invalid_arguments", "text is empty. Write what the other seats should hear.")
    if len(text) > limits.MESSAGE_CHARS:
        problem = f"A message may have {limits.MESSAGE_CHARS} characters, and this has {len(text):,}"
        raise ArenaError("too_large", f"{problem}. Shorten it.")
    speaker = match.seats[seat]
    if speaker.messages_said >= limits.MESSAGES_PER_SEAT:
        raise ArenaError("forbidden", f"A seat may send {limits.MESSAGES_PER_SEAT} messages in a match, and yours has.")
    recent = [at for at in speaker.spoke_at if 0 <= now - at < 60]
    if len(recent) >= limits.MESSAGES_PER_MINUTE:
        wait = 1 + int(recent[0] + 60 - now)
        problem = f"A seat may send {limits.MESSAGES_PER_MINUTE} messages a minute"
        raise ArenaError("rate_limited", f"{problem}. Try again in {wait} s.", retry_after=wait)
    speaker.spoke_at = [] if speaker.is_server_played else [*recent, now]  # A bot says one a move.
    speaker.messages_said += 1
    message = Message(match.last_message + 1, match.length, seat, text, interface)
    match.messages = [*match.messages, message][-limits.MESSAGES_SHOWN :]
    match.unsaved_messages.append(message)
