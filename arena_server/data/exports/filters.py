"""Parses export filters from a query string, command flags or a tool's arguments."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime
from itertools import chain, islice
from typing import get_args

from arena_dataset import who_played
from arena_server.data.episodes.archive import Episode
from arena_server.data.episodes.rows import timestamp
from arena_server.data.store.episodes import PLAYER_NAMES, EpisodeFilter
from arena_server.engine.games.foreign import names
from arena_server.engine.match import EndReason
from arena_server.errors import ArenaError

_OF_MATCHES = ("environment", "revision", "since", "until")
FILTER_NAMES = (*_OF_MATCHES, "interface", "player_type", "end_reason", "study", *PLAYER_NAMES)
INTERFACES_OF = {"human": ("human_ui",), "agent": ("webmcp", "mcp", "http", "llm", "policy"), "bot": ("bot",)}
CHOICES: dict[str, tuple[str, ...]] = {
    "interface": tuple(chain.from_iterable(INTERFACES_OF.values())),
    "player_type": tuple(INTERFACES_OF),
    "end_reason": get_args(EndReason),
}

_LISTS = (*CHOICES, *PLAYER_NAMES)
_MOST_PLAYERS = 500  # Of one filter. SQLite takes an expression of at most 1,000 levels.
_NAMES_SHOWN = 12
_DAY_SECONDS = 24 * 3600
_LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()
# An offset's plus sign arrives as a space if the address was typed by hand.
_OFFSET_WITHOUT_PLUS = re.compile(r"(T[\d:.]+) (\d\d:?\d\d)$")


def parse_filter(
    given: Iterable[tuple[str, str]], *, table_id: str | None = None, match_id: str | None = None
) -> EpisodeFilter:
    """`given` is (name, text) pairs. One that was silently ignored would give a researcher the wrong data."""
    texts: dict[str, list[str]] = {name: [] for name in FILTER_NAMES}
    for name, text in given:
        if name not in texts:
            raise _invalid(f"{name[:60]} is not a filter. The filters are {', '.join(FILTER_NAMES)}.")
        if not text.strip():
            raise _invalid(f"{name} is empty. Give it a value, or leave it out.")
        texts[name].append(text.strip())
    single = {name: _single_value(name, values) for name, values in texts.items() if name not in _LISTS}
    wanted = EpisodeFilter(
        environment=_game_id(single["environment"]),
        revision=_revision(single["revision"]),
        since=_epoch_seconds("since", single["since"]),
        until=_epoch_seconds("until", single["until"]),
        interface=_choices("interface", texts["interface"]),
        player_type=_choices("player_type", texts["player_type"]),
        end_reason=_choices("end_reason", texts["end_reason"]),
        table_id=table_id,
        match_id=match_id,
        study=single["study"],
        player_id=_players("player_id", texts["player_id"]),
        model=_players("model", texts["model"]),
        policy=_players("policy", texts["policy"]),
    )
    _require_possible(wanted)
    return wanted


def filter_texts(wanted: EpisodeFilter) -> dict[str, str]:
    """What `parse_filter` reads back as the same filter. The table and the match are permissions, and stay out."""
    texts = {name: ",".join(getattr(wanted, name)) for name in _LISTS}
    texts |= {name: timestamp(at) for name in ("since", "until") if (at := getattr(wanted, name)) is not None}
    texts |= {
        "environment": wanted.environment or "",
        "revision": str(wanted.revision or ""),
        "study": wanted.study or "",
    }
    return {name: texts[name] for name in FILTER_NAMES if texts.get(name)}


def passes(episode: Episode, wanted: EpisodeFilter) -> bool:
    """Filters an episode from a file, as `apply_filter` filters those in the store."""
    code, ended_at = episode["environment"], datetime.fromisoformat(episode["ended_at"]).timestamp()
    seats = set(range(len(episode["seats"])))
    for name, values in wanted.of_seats.items():
        seats = {seat for seat in seats if who_played(episode, seat)[name] in values}
    moves = (step for step in episode["steps"] if step["seat"] in seats)
    return (
        wanted.match_id in (None, episode["match_id"])
        and wanted.environment in (None, code["id"])
        and wanted.revision in (None, code["revision"])
        and wanted.study in (None, episode["study"])
        and (wanted.since is None or ended_at >= wanted.since)
        and (wanted.until is None or ended_at < wanted.until)
        and (not wanted.end_reason or episode["end_reason"] in wanted.end_reason)
        and (not wanted.of_seats or bool(seats))
        and (not wanted.interface or any(step["interface"] in wanted.interface for step in moves))
    )


def require_players(wanted: EpisodeFilter, known: Mapping[str, Collection[str]]) -> None:
    """A misspelt name among several would otherwise go unnoticed."""
    for name, values in known.items():
        if absent := [value for value in getattr(wanted, name) if value not in values]:
            some = ", ".join(islice(values, _NAMES_SHOWN)) + (" and others" if len(values) > _NAMES_SHOWN else "")
            problem = f"No finished match has the {name} {absent[0]!r:.60}."
            raise ArenaError("not_found", f"{problem} They have {some or 'none'}.")


def _single_value(name: str, values: list[str]) -> str | None:
    if len(set(values)) > 1:
        raise _invalid(f"{name} is given twice, and takes one value.")
    return values[0] if values else None


def _game_id(text: str | None) -> str | None:
    return names.parse(text).id if text and names.is_foreign(text) else text


def _revision(text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise _invalid(f"revision must be a whole number from 1, not {text!r:.40}.")
    return None if text is None else int(text)


def _epoch_seconds(name: str, text: str | None) -> float | None:
    """A bare date is that whole day in UTC, so as `until` it means the midnight that ends it."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(_OFFSET_WITHOUT_PLUS.sub(r"\1+\2", text.upper()))
    except ValueError:
        problem = f"{name} must be an ISO date or time, such as 2026-03-31 or 2026-03-31T18:00:00Z"
        raise _invalid(f"{problem}, not {text!r:.40}.") from None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return min(max(0.0, seconds + _DAY_SECONDS * (name == "until" and _is_date(text))), _LAST_SECOND)


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _listed(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value.strip() for text in texts for value in text.split(",")))


def _players(name: str, texts: list[str]) -> tuple[str, ...]:
    values = _listed(texts)
    if len(values) > _MOST_PLAYERS or not all(value and value.isprintable() for value in values):
        raise _invalid(f"{name} takes 1 to {_MOST_PLAYERS} names, with commas between.")
    return values


def _choices(name: str, texts: list[str]) -> tuple[str, ...]:
    values = _listed(texts)
    for value in values:
        if value not in CHOICES[name]:
            raise _invalid(f"{name} must be one or more of {', '.join(CHOICES[name])}, not {value!r:.40}.")
    return values


def _require_possible(wanted: EpisodeFilter) -> None:
    if wanted.revision is not None and wanted.environment is None:
        raise _invalid("Each game counts its own revisions, so revision needs environment.")
    if wanted.since is not None and wanted.until is not None and wanted.since >= wanted.until:
        raise _invalid("since must be before until.")
    possible = [interface for kind in wanted.player_type for interface in INTERFACES_OF[kind]]
    if possible and wanted.interface and not set(possible) & set(wanted.interface):
        kinds, asked = " or ".join(wanted.player_type), " or ".join(wanted.interface)
        raise _invalid(f"No {kinds} seat moves by {asked}, only by {', '.join(possible)}. Leave out one of the two.")


def _invalid(message: str) -> ArenaError:
    return ArenaError("invalid_arguments", message)
