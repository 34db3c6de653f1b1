"""The limits on what an import may add to a store. A replay has checked all that comes from the game."""

from collections.abc import Iterator
from typing import Any

import orjson

from arena_server import limits
from arena_server.data.episodes.archive import Episode, Row, location_of
from arena_server.errors import ArenaError

_STUDY_CHARS = 400
_MESSAGE_BYTES = 8 * limits.MESSAGE_CHARS
_REPLAYED = ("observation", "legal_actions", "input", "inputs", "state")
_CHECKED_SEPARATELY = ("steps", "pending_actions", "final_observations", "messages")

# The step's index or None, the field, its size, the limit and their unit.
_Size = tuple[int | None, str, int, int, str]


def require_within_limits(episode: Episode) -> None:
    for step, field, size, limit, unit in _sizes(episode):
        if size > limit:
            problem = f"{location_of(episode, step)}: {field} has {size:,} {unit}, and the limit is {limit:,}."
            raise ArenaError(
                "too_large", f"{problem} Shorten it, or leave the match out. Nothing was imported.", added=0
            )


def _sizes(episode: Episode) -> Iterator[_Size]:
    for number, seat in enumerate(episode["seats"]):
        yield None, f"seats[{number}].label", len(seat["label"] or ""), limits.LABEL_CHARS, "characters"
    yield None, "study", len(episode["study"] or ""), _STUDY_CHARS, "characters"
    yield from _row_sizes(episode, _CHECKED_SEPARATELY, None, "the row")
    for number, message in enumerate(episode.get("messages") or ()):
        yield None, f"messages[{number}]", len(orjson.dumps(message)), _MESSAGE_BYTES, "bytes"
    for number, row in enumerate(episode["pending_actions"] or ()):
        yield from _decision_sizes(row, None, f"pending_actions[{number}]")
    for index, row in enumerate(episode["steps"]):
        yield from _decision_sizes(row, index, "the row")


def _decision_sizes(row: Row, step: int | None, name: str) -> Iterator[_Size]:
    yield step, f"the rationale of {name}", len(row["rationale"] or ""), limits.RATIONALE_CHARS, "characters"
    yield from _row_sizes(row, _REPLAYED, step, name)


def _row_sizes(row: Row, excluded: tuple[str, ...], step: int | None, name: str) -> Iterator[_Size]:
    """Keys that this release does not know are kept, so a row is also held to the limits of a request."""
    rest = {key: value for key, value in row.items() if key not in excluded}
    text = orjson.dumps(rest)
    yield step, f"{name}, apart from the game's views,", len(text), limits.REQUEST_BYTES, "bytes"
    if text.count(b"[") + text.count(b"{") > limits.REQUEST_NESTING:
        yield step, name, _depth(rest), limits.REQUEST_NESTING, "levels of nesting"


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
