"""Reads ArenaMCP episode logs as transitions. One file, standard library only: copy it anywhere.

    from arena_dataset import load

    for obs, legal, action, reward, next_obs, done in load("games.jsonl"):
        ...

A transition runs from one decision of a seat to that same seat's next one. Its reward is all that the seat got in
between, on anybody's move, so the loser of a game gets its -1 although the winner moved last.
"""

from __future__ import annotations

import gzip
import io
import json
import os
import urllib.error
import urllib.request
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias

__all__ = ["DatasetError", "Episode", "Transition", "UnfinishedWarning", "episodes", "load", "transitions"]

_SCHEMA_VERSION = 1
_COMPLETE_ENDINGS = ("terminal", "max_steps")
_INTERFACES = ("human_ui", "webmcp", "mcp", "http", "bot", "llm")
_SUFFIXES = (".jsonl", ".jsonl.gz")
_URL_TIMEOUT_SECONDS = 60
_EPISODE_FIELDS: dict[str, type] = {
    "match_id": str,
    "environment": dict,
    "seats": list,
    "returns": list,
    "length": int,
    "end_reason": str,
    "final_observations": list,
}
_STEP_FIELDS: dict[str, type] = {
    "match_id": str,
    "index": int,
    "turn": int,
    "seat": int,
    "observation": object,
    "legal_actions": list,
    "action": str,
    "rewards": list,
    "interface": str,
}

_OneSource: TypeAlias = "str | os.PathLike[str] | IO[str] | IO[bytes]"
_Source: TypeAlias = "_OneSource | Iterable[_OneSource]"


class DatasetError(ValueError):
    """A file that cannot be trusted. The message names the file and the line."""


class UnfinishedWarning(UserWarning):
    """Matches were left out because they were cut short."""


class _Fields(dict[str, Any]):
    """A dict whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Episode(_Fields):
    """A match: the fields of its episode row, and its step rows as `steps`."""


class Transition(_Fields):
    """One decision and what came of it.

    Fields: obs, legal, action, reward, next_obs, next_legal, done, terminated, truncated, seat, match_id,
    environment, index, turn, interface, player_type, latency_ms, rationale, confidence, retries, fallback, end_reason.
    """


def load(
    source: _Source,
    seat: int | Collection[int] | None = None,
    interface: str | Collection[str] | None = None,
    *,
    unfinished: bool = False,
) -> Iterator[tuple[Any, list[str], str, float, Any, bool]]:
    """Yields `(obs, legal, action, reward, next_obs, done)`. The arguments are those of `transitions`."""
    return (
        (one["obs"], one["legal"], one["action"], one["reward"], one["next_obs"], one["done"])
        for one in transitions(source, seat, interface, unfinished=unfinished)
    )


def transitions(
    source: _Source,
    seat: int | Collection[int] | None = None,
    interface: str | Collection[str] | None = None,
    *,
    unfinished: bool = False,
) -> Iterator[Transition]:
    """Yields a transition for each decision, in the order of play.

    `source` is a path, a folder, a URL, an open file or a list of them, plain or gzipped. `seat` and `interface` keep
    only the decisions of those seats and routes. With `unfinished`, matches that were cut short are kept, and their
    last transitions are `truncated`.
    """
    seats = _wanted("seat", seat, range(8))
    interfaces = _wanted("interface", interface, _INTERFACES)
    return (
        transition
        for episode in episodes(source, unfinished=unfinished)
        for transition in _transitions_of(episode)
        if (seats is None or transition["seat"] in seats)
        and (interfaces is None or transition["interface"] in interfaces)
    )


def episodes(source: _Source, *, unfinished: bool = False) -> Iterator[Episode]:
    """Yields whole matches. One that was cut short would teach a false ending, so it needs `unfinished=True`."""
    left_out: Counter[str] = Counter()
    for one in _expand(source):
        for episode in _Reader(_name_of(one)).episodes(one):
            if unfinished or episode["end_reason"] in _COMPLETE_ENDINGS:
                yield episode
            else:
                left_out[episode["end_reason"]] += 1
    if left_out:
        total = sum(left_out.values())
        reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.most_common())
        message = (
            f"Left out {total} unfinished match{'es' * (total > 1)} ({reasons}). Pass unfinished=True to keep them."
        )
        warnings.warn(message, UnfinishedWarning, stacklevel=2)


def _wanted(name: str, given: Any, known: Collection[Any]) -> set[Any] | None:
    """A filter that can match nothing is a slip, and would otherwise look like an empty dataset."""
    if given is None:
        return None
    values = set(given) if isinstance(given, Collection) and not isinstance(given, str) else {given}
    for value in values:
        if value not in known:
            raise ValueError(f"{name} must be one of {list(known)}, or a list of them, not {value!r}")
    return values


def _transitions_of(episode: Episode) -> list[Transition]:
    result: list[Transition] = []
    latest: dict[int, Transition] = {}
    # What each seat has got since its latest decision. Rewards from before its first one join its first transition.
    earned = [0.0] * len(episode["seats"])
    for step in episode["steps"]:
        seat = step["seat"]
        if seat in latest:
            latest[seat].update(reward=earned[seat], next_obs=step["observation"], next_legal=step["legal_actions"])
            earned[seat] = 0.0
        latest[seat] = _begin_transition(episode, step)
        result.append(latest[seat])
        for other, reward in enumerate(step["rewards"]):
            earned[other] += reward
    terminated = episode["end_reason"] == "terminal"
    for seat, last in latest.items():
        final = episode["final_observations"][seat]
        last.update(reward=earned[seat], next_obs=final, done=True, terminated=terminated, truncated=not terminated)
    return result


def _begin_transition(episode: Episode, step: dict[str, Any]) -> Transition:
    return Transition(
        obs=step["observation"],
        legal=step["legal_actions"],
        action=step["action"],
        reward=0.0,
        next_obs=None,
        next_legal=[],
        done=False,
        terminated=False,
        truncated=False,
        seat=step["seat"],
        match_id=step["match_id"],
        environment=episode["environment"].get("id"),
        index=step["index"],
        turn=step["turn"],
        interface=step["interface"],
        player_type=episode["seats"][step["seat"]].get("player_type"),
        latency_ms=step.get("latency_ms"),
        rationale=step.get("rationale"),
        confidence=step.get("confidence"),
        retries=step.get("retries"),
        fallback=step.get("fallback"),
        end_reason=episode["end_reason"],
    )


def _is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _expand(source: Any) -> Iterator[Any]:
    if hasattr(source, "read") or _is_url(source):
        yield source
    elif isinstance(source, (str, os.PathLike)):
        path = Path(source).expanduser()
        if not path.is_dir():
            yield path
            return
        files = [file for file in sorted(path.rglob("*")) if file.name.lower().endswith(_SUFFIXES) and file.is_file()]
        files = [file for file in files if not file.name.startswith("._")]  # macOS leaves these beside copied files.
        if not files:
            raise DatasetError(f"{path}: the folder has no .jsonl or .jsonl.gz file")
        yield from files
    elif isinstance(source, Iterable) and not isinstance(source, (bytes, dict)):
        for one in source:
            yield from _expand(one)
    else:
        raise TypeError(f"Expected a path, a URL, an open file or a list of them, not {type(source).__name__}")


def _name_of(source: Any) -> str:
    if _is_url(source):
        return str(source).split("?")[0]  # The query is the permission to read, so it stays out of messages.
    return str(source) if isinstance(source, Path) else str(getattr(source, "name", "<file>"))


class _Rewound(io.RawIOBase):
    """A stream whose first bytes were read to learn its kind, with them put back."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = head
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head[: len(buffer)] or self._rest.read(len(buffer))
        self._head = self._head[len(data) :]
        buffer[: len(data)] = data
        return len(data)


def _lines(source: Any) -> Iterator[str]:
    with ExitStack() as opened:
        if _is_url(source):
            source = opened.enter_context(_fetch(source))
        elif isinstance(source, Path):
            source = opened.enter_context(source.open("rb"))
        if isinstance(source.read(0), str):
            yield from source
            return
        head = source.read(2)
        stream: Any = io.BufferedReader(_Rewound(head, source), 1 << 16)
        if head == b"\x1f\x8b":
            stream = gzip.GzipFile(fileobj=stream)
        # Windows PowerShell saves redirected output as UTF-16.
        yield from io.TextIOWrapper(stream, "utf-16" if head in (b"\xff\xfe", b"\xfe\xff") else "utf-8")


def _fetch(url: str) -> Any:
    try:
        return urllib.request.urlopen(url, timeout=_URL_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as refusal:
        with refusal:
            reason = refusal.read(500).decode(errors="replace")
        raise DatasetError(f"{_name_of(url)}: the server answered {refusal.code}: {reason}") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


@dataclass
class _Reader:
    """Reads one file. A match is yielded only once all of its rows have been read and agree with each other."""

    name: str
    line: int = 0

    def episodes(self, source: Any) -> Iterator[Episode]:
        episode: Episode | None = None
        for row in self._rows(source):
            if row.get("type") == "episode":
                self._require_closed(episode)
                episode = self._open(row)
            elif row.get("type") == "step":
                self._append(episode, row)
            else:
                raise self._fault('the row\'s type is neither "episode" nor "step"; is this an ArenaMCP export?')
            assert episode is not None
            if len(episode["steps"]) == episode["length"]:
                self._check_returns(episode)
                yield episode
                episode = None
        self._require_closed(episode)

    def _rows(self, source: Any) -> Iterator[dict[str, Any]]:
        try:
            for self.line, text in enumerate(_lines(source), 1):
                # A byte-order mark can also start a later line, where two files were joined.
                if row := text.strip(" \t\r\n\ufeff"):
                    yield self._parse(row, torn=not text.endswith("\n"))
        except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            self.line += 1
            raise self._fault(f"the file is damaged or cut off, here or soon after ({error})") from None

    def _parse(self, text: str, *, torn: bool) -> dict[str, Any]:
        try:
            row = _decode(text)
        except (ValueError, RecursionError) as error:
            cause = "the last line is cut off" if torn and text.startswith("{") else "the line is not JSON"
            raise self._fault(f"{cause} ({getattr(error, 'msg', error)})") from None
        if not isinstance(row, dict):
            raise self._fault("the line is not a JSON object")
        return row

    def _open(self, row: dict[str, Any]) -> Episode:
        version = row.get("schema_version")
        if version != _SCHEMA_VERSION:
            advice = "get a newer arena_dataset.py" if isinstance(version, int) and version > 1 else "export it again"
            raise self._fault(f"schema_version is {version!r}, and this loader reads {_SCHEMA_VERSION}: {advice}")
        self._require_fields(row, _EPISODE_FIELDS)
        self._require_rewards(row, "returns", len(row["seats"]))
        if len(row["final_observations"]) != len(row["seats"]) or not all(isinstance(s, dict) for s in row["seats"]):
            raise self._fault("seats and final_observations must each have one entry for each seat")
        return Episode(row, steps=[])

    def _append(self, episode: Episode | None, row: dict[str, Any]) -> None:
        self._require_fields(row, _STEP_FIELDS)
        if episode is None or row["match_id"] != episode["match_id"]:
            raise self._fault(f"this step of match {row['match_id']} does not belong to the episode row before it")
        if row["index"] != len(episode["steps"]):
            raise self._fault(f"expected step {len(episode['steps'])} of the match, and found step {row['index']}")
        if not 0 <= row["seat"] < len(episode["seats"]):
            raise self._fault(f"the match has no seat {row['seat']}")
        self._require_rewards(row, "rewards", len(episode["seats"]))
        episode["steps"].append(row)

    def _require_fields(self, row: dict[str, Any], fields: dict[str, type]) -> None:
        for name, kind in fields.items():
            if name not in row:
                raise self._fault(f"the {row['type']} row has no {name}")
            if kind is int and isinstance(row[name], float) and row[name].is_integer():
                row[name] = int(row[name])  # A trip through a data frame turns counts into floats.
            if not isinstance(row[name], kind):
                raise self._fault(f"{name} is {row[name]!r:.40}, not of type {kind.__name__}")

    def _require_rewards(self, row: dict[str, Any], name: str, seats: int) -> None:
        if len(row[name]) != seats or not all(type(value) in (float, int) for value in row[name]):
            raise self._fault(f"{name} must be {seats} numbers, one for each seat")

    def _require_closed(self, episode: Episode | None) -> None:
        if episode is not None:
            found = len(episode["steps"])
            raise self._fault(f"match {episode['match_id']} is cut off: it has {found} of {episode['length']} steps")

    def _check_returns(self, episode: Episode) -> None:
        for seat, stated in enumerate(episode["returns"]):
            rewards = [step["rewards"][seat] for step in episode["steps"]]
            if abs(sum(rewards) - stated) > 1e-6 * max(1.0, sum(map(abs, rewards))):
                raise self._fault(f"seat {seat}'s rewards sum to {sum(rewards)}, but the match's returns say {stated}")

    def _fault(self, problem: str) -> DatasetError:
        return DatasetError(f"{self.name}:{self.line}: {problem}")
