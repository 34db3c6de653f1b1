"""Reads ArenaMCP episode logs as transitions. One file, standard library only: copy it anywhere.

    from arena_dataset import load

    for obs, legal, action, reward, next_obs, done in load("games.jsonl"):
        ...

A transition runs from one decision of a seat to that same seat's next one. Its reward is all that the seat got in
between, on anybody's move, so the loser of a game gets its -1 although the winner moved last.

`batches` needs NumPy, `TorchBatches` PyTorch, and a Parquet file pyarrow. Each is imported when it is first used.
Reading is faster where orjson is installed.

After the public functions come, in this order: transitions, filters, the JSONL archive, Parquet, files and batches.
The first of those is all that decides what a transition holds.
"""

from __future__ import annotations

import gzip
import hashlib
import http.client
import importlib
import io
import json
import math
import os
import random
import re
import shutil
import tempfile
import urllib.error
import urllib.request
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from operator import add, itemgetter
from pathlib import Path
from types import NoneType
from typing import IO, Any, NoReturn, TypeAlias

try:
    fast_loads: Any = importlib.import_module("orjson").loads
except ImportError:
    fast_loads = None

__all__ = [
    "Batch",
    "DatasetError",
    "DealWarning",
    "Episode",
    "InputWarning",
    "RepeatWarning",
    "TornWarning",
    "Transition",
    "UnfinishedWarning",
    "batches",
    "episodes",
    "load",
    "transitions",
]
# The server ships with this file and uses these, so that each is defined once. They may change in any release.
SHARED_WITH_SERVER = ["COMPLETE_ENDINGS", "PARQUET_VERSION_KEY", "SPLITS", "RowError", "files_in", "place_of", "select"]
SHARED_WITH_SERVER += ["fast_loads", "pandas_advice", "read_matches", "split_of", "transitions_of", "whole_number"]
SHARED_WITH_SERVER += ["who_played"]

_SCHEMA_VERSIONS = (1, 2)  # The second is of a match in which a move has an input.
COMPLETE_ENDINGS = ("terminal", "max_steps")
SPLITS = ("train", "validation", "test")

_OneSource: TypeAlias = "str | os.PathLike[str] | IO[str] | IO[bytes]"
_Source: TypeAlias = "_OneSource | Iterable[_OneSource]"
_Names: TypeAlias = "str | Collection[str] | None"


class DatasetError(ValueError):
    """A file that cannot be trusted. The message names the file and the line."""


class RowError(DatasetError):
    """A fault at one line of a JSONL file."""

    file: str
    line: int
    problem: str
    in_archive: bool  # False if no episode row came before it, so that the file may be of another kind.


class UnfinishedWarning(UserWarning):
    """Matches were left out because they were cut short."""


class TornWarning(UserWarning):
    """Matches were left out because their rows stop short."""


class InputWarning(UserWarning):
    """Moves have inputs, such as an amount or a word, and only `transitions` gives those."""


class RepeatWarning(UserWarning):
    """Matches came more than once, as they do from exports that overlap."""


class DealWarning(UserWarning):
    """Matches of one seed are in different splits, so a held-out deal may have been trained on."""


class _Fields(dict[str, Any]):
    """A dict whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Episode(_Fields):
    """A match: the fields of its episode row, and its step rows as `steps`."""

    _file: str
    _lines: list[int]  # of its episode row, and then of each step


class Transition(_Fields):
    """One decision and what came of it.

    Fields: obs, legal, action, reward, next_obs, next_legal, done, terminated, truncated, seat, match_id, split,
    environment, revision, code_hash, index, turn, interface, player_type, player_id, model, shared_table, seed_chosen,
    latency_ms, rationale, confidence, retries, fallback, end_reason, study, input, inputs, next_inputs, talk,
    policy, opponents, condition, seat_return, think_ms, state.
    """


class Batch(_Fields):
    """Arrays with one row for each transition.

    Fields: obs, mask, action, reward, next_obs, next_mask, done, terminated, truncated, seat, fallback, seat_return.

    What is text is an attribute and no key, so that every value can become a tensor: `actions`, which the masks'
    columns stand for, and the arrays match_id, player_id, model, policy, opponents and condition.
    """

    actions: list[str]


def load(
    source: _Source, seat: int | Collection[int] | None = None, interface: _Names = None, **options: Any
) -> Iterator[tuple[Any, list[str], str, float, Any, bool]]:
    """Yields `(obs, legal, action, reward, next_obs, done)`. The arguments are those of `transitions`."""
    return chain.from_iterable(select(seat=seat, interface=interface, **options).tuples(source))


def transitions(
    source: _Source,
    seat: int | Collection[int] | None = None,
    interface: _Names = None,
    *,
    player_type: _Names = None,
    player_id: _Names = None,
    model: _Names = None,
    policy: _Names = None,
    environment: _Names = None,
    study: _Names = None,
    split: _Names = None,
    unfinished: bool = False,
    skip_torn: bool = False,
    skip_repeats: bool = False,
) -> Iterator[Transition]:
    """Yields a transition for each decision, in the order of play.

    `source` is a path, a folder, a URL, an open file or a list of them: JSONL, plain or gzipped, or Parquet. Each
    filter takes one value or several. Those from `interface` to `policy` ask for someone's choices, so they leave out
    fallback moves. With `unfinished`, matches that were cut short are kept, and their last transitions are `truncated`.
    With `skip_torn`, a match whose rows stop short is left out with a warning. With `skip_repeats`, a match that comes
    again is left out; without it, it is read again with a warning.
    """
    filters = {"seat": seat, "interface": interface, "player_type": player_type, "environment": environment}
    filters |= {"player_id": player_id, "model": model, "policy": policy}
    return select(unfinished, skip_torn, skip_repeats, **filters, study=study, split=split).transitions(source)


def episodes(
    source: _Source,
    *,
    player_id: _Names = None,
    model: _Names = None,
    policy: _Names = None,
    environment: _Names = None,
    study: _Names = None,
    split: _Names = None,
    unfinished: bool = False,
    skip_torn: bool = False,
    skip_repeats: bool = False,
) -> Iterator[Episode]:
    """Yields whole matches. One that was cut short would teach a false ending, so it needs `unfinished=True`."""
    filters = {"player_id": player_id, "model": model, "policy": policy, "environment": environment}
    return select(unfinished, skip_torn, skip_repeats, **filters, study=study, split=split).matches(source, whole=True)


def batches(
    source: _Source,
    size: int = 256,
    *,
    actions: Sequence[str] | None = None,
    encode: Callable[[Any], Any] | None = None,
    shuffle: int = 0,
    seed: int | None = None,
    **options: Any,
) -> Iterator[Batch]:
    """Yields NumPy arrays of `size` transitions, and of fewer at the end. `options` are those of `transitions`.

    `actions` lists every action id, and gives `action` its numbers and the masks their columns. Without it the source
    is read once more to find them. `encode` turns an observation into numbers; without it they stay Python objects.
    `shuffle` is how many transitions are held and drawn from at random.
    """
    return _Batcher(source, size, actions, encode, shuffle, select(**options)).batches(seed)


# Transitions


def _outcomes(episode: dict[str, Any]) -> list[Any]:
    """For each step, up to its seat's next one: `(reward, next_obs, next_step, done)`."""
    outcomes: list[Any] = [None] * len(episode["steps"])
    latest: dict[int, int] = {}  # The index of each seat's latest step.
    # What each seat has got since then. Rewards from before its first step join its first transition.
    earned = [0.0] * len(episode["seats"])
    for index, step in enumerate(episode["steps"]):
        if (seat := step["seat"]) in latest:
            outcomes[latest[seat]] = (earned[seat], step["observation"], step, False)
            earned[seat] = 0.0
        latest[seat] = index
        if any(step["rewards"]):
            earned = list(map(add, earned, step["rewards"]))
    for seat, index in latest.items():
        outcomes[index] = (earned[seat], episode["final_observations"][seat], {"legal_actions": []}, True)
    return outcomes


def _tuples_of(episode: dict[str, Any]) -> list[tuple[Any, ...]]:
    return [
        (step["observation"], step["legal_actions"], step["action"], reward, next_obs, done)
        for step, (reward, next_obs, _, done) in zip(episode["steps"], _outcomes(episode), strict=True)
    ]


def transitions_of(episode: dict[str, Any]) -> list[Transition]:
    game, split, terminal = episode["environment"], split_of(episode), episode["end_reason"] == "terminal"
    players = [who_played(episode, seat) for seat in range(len(episode["seats"]))]
    found = []
    for step, (reward, next_obs, next_step, done) in zip(episode["steps"], _outcomes(episode), strict=True):
        transition = Transition(
            obs=step["observation"],
            legal=step["legal_actions"],
            action=step["action"],
            reward=reward,
            next_obs=next_obs,
            next_legal=next_step["legal_actions"],
            done=done,
            terminated=done and terminal,
            truncated=done and not terminal,
            seat=step["seat"],
            match_id=step["match_id"],
            split=split,
            environment=game.get("id"),
            revision=whole_number(game.get("revision")),
            code_hash=game.get("code_hash"),
            index=step["index"],
            turn=step["turn"],
            interface=step["interface"],
            shared_table=episode["seats"][step["seat"]].get("shared_table"),
            seed_chosen=episode.get("seed_chosen"),
            latency_ms=whole_number(step.get("latency_ms")),
            think_ms=whole_number(step.get("think_ms")),
            rationale=step.get("rationale"),
            confidence=whole_number(step.get("confidence")),
            retries=whole_number(step.get("retries")),
            fallback=step.get("fallback"),
            end_reason=episode["end_reason"],
            study=episode.get("study"),
            input=step.get("input"),
            inputs=step.get("inputs"),
            next_inputs=next_step.get("inputs"),
            talk=episode.get("messages") is not None,
            state=step.get("state"),
        )
        transition.update(players[step["seat"]])
        found.append(transition)
    return found


def who_played(episode: dict[str, Any], seat: int) -> dict[str, Any]:
    """Who sat there, against whom, and how the seat did. The server's other formats say the same."""
    player = episode["seats"][seat]
    return {
        "player_type": player.get("player_type"),
        "player_id": player.get("player_id"),
        "model": player.get("model"),
        "policy": (player.get("policy") or {}).get("name"),
        "opponents": [other.get("player_id") for number, other in enumerate(episode["seats"]) if number != seat],
        "condition": episode.get("condition"),
        "seat_return": float(episode["returns"][seat]),
    }


def split_of(episode: dict[str, Any]) -> str:
    """By its id or its seed alone, so that a match stays in its split as the data grows. This must never change."""
    key = f"deal/{episode['seed']}" if episode.get("split_by") == "deal" else episode["match_id"]
    tenth = int.from_bytes(hashlib.sha256(f"arena/split/{key}".encode()).digest()[:8], "big") % 10
    return "train" if tenth < 8 else "validation" if tenth == 8 else "test"


def whole_number(value: Any) -> Any:
    """A trip through a data frame turns counts into floats."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


# Filters. A match is an `Episode`, or from Parquet a list of its transitions.

_FILTERS: dict[str, Collection[Any] | None] = {
    "seat": range(16),
    "interface": ("human_ui", "webmcp", "mcp", "http", "bot", "llm", "policy"),
    "player_type": ("human", "agent", "bot"),
    "split": SPLITS,
    "environment": None,  # Only the data can say which values there are.
    **dict.fromkeys(("study", "player_id", "model", "policy")),
}
_PLAYER_FILTERS = frozenset(("interface", "player_type", "player_id", "model", "policy"))
_MAX_REMEMBERED_IDS = 200_000  # So that memory stays bounded for a caller who has not asked to skip repeats.
_MAX_STEPS = 1_600_000  # 100,000 joint moves of 16 seats
_ALL_STEPS = -1


def select(unfinished: bool = False, skip_torn: bool = False, skip_repeats: bool = False, **given: Any) -> _Selection:
    """A filter that can match nothing is an error, since it would otherwise look like an empty dataset."""
    filters = {}
    for name, value in given.items():
        if name not in _FILTERS:
            options = f"{', '.join(_FILTERS)}, unfinished, skip_torn or skip_repeats"
            raise TypeError(f"{name} is not an option. Use {options}")
        if value is None:
            continue
        filters[name] = set(value) if isinstance(value, Collection) and not isinstance(value, str) else {value}
        if not filters[name]:
            raise ValueError(f"{name} is an empty list, which nothing can match. Pass None for all")
        if (known := _FILTERS[name]) and (unknown := filters[name].difference(known)):
            raise ValueError(f"{name} must be one of {list(known)}, or a list of them, not {unknown.pop()!r}")
    return _Selection(filters, unfinished, skip_torn, skip_repeats)


@dataclass(frozen=True)
class _Selection:
    filters: dict[str, set[Any]]
    unfinished: bool
    skip_torn: bool
    skip_repeats: bool
    shard: tuple[int, int] = (0, 1)  # This reader's number, and how many share the source.

    def keeps(self, transition: dict[str, Any]) -> bool:
        if transition["fallback"] and not _PLAYER_FILTERS.isdisjoint(self.filters):
            return False
        return all(transition[name] in values for name, values in self.filters.items())

    def owns(self, match_id: object) -> bool:
        """By id and not by place, so that readers agree even if a URL gains a match between their requests."""
        number, count = self.shard
        return count == 1 or zlib.crc32(str(match_id).encode()) % count == number

    def transitions(self, source: _Source) -> Iterator[Transition]:
        for match in self.matches(source):
            yield from filter(self.keeps, _as_transitions(match))

    def tuples(self, source: _Source) -> Iterator[Iterable[Any]]:
        """Those of each match. Whole transitions are slow to build, so they are built only if a filter needs them."""
        keeps_every_step = self.filters.keys() <= {"environment", "study", "split"}
        as_tuple = itemgetter("obs", "legal", "action", "reward", "next_obs", "done")
        for match in _warning_of_inputs(self.matches(source)):
            if keeps_every_step and isinstance(match, Episode):
                yield _tuples_of(match)
            else:
                yield map(as_tuple, filter(self.keeps, _as_transitions(match)))

    def matches(self, source: _Source, *, whole: bool = False) -> Iterator[Any]:
        wanted = {name: values for name, values in self.filters.items() if name == "split" or not _FILTERS[name]}
        found: dict[str, set[Any]] = {name: set() for name in wanted if name != "split"}
        left_out: Counter[str] = Counter()
        match = None
        matches = _check_repeats(read_matches(source, self, whole=whole), skip=self.skip_repeats)
        for match in _warning_of_shared_deals(matches) if "split" in wanted else matches:
            seats = _seats_of(match) if wanted else [{}]
            for name, values in found.items():
                values.update(seat[name] for seat in seats)
            if not any(all(seat[name] in values for name, values in wanted.items()) for seat in seats):
                continue
            reason = (match if isinstance(match, Episode) else match[0])["end_reason"]
            if self.unfinished or reason in COMPLETE_ENDINGS:
                yield match
            else:
                left_out[reason] += 1
        is_only_reader = self.shard[1] == 1  # One worker of several may well get no match.
        if is_only_reader and match is None:
            warnings.warn("The source holds no match. Did its export fail?", stacklevel=2)
        for name, values in found.items():
            if is_only_reader and match is not None and (absent := wanted[name] - values):
                raise ValueError(f"{name} must be among {sorted(values - {None}, key=str)}, not {absent.pop()!r}")
        if left_out:
            reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.most_common())
            counted = _count(left_out.total(), "unfinished")
            warnings.warn(f"Left out {counted} ({reasons}). Pass unfinished=True to keep them.", UnfinishedWarning, 2)


def _seats_of(match: Any) -> list[Any]:
    """A row or more for each seat, with what the filters that pick matches ask about."""
    if not isinstance(match, Episode):
        return list(match)
    shared = {"environment": match["environment"]["id"], "study": match.get("study"), "split": split_of(match)}
    return [shared | who_played(match, seat) for seat in range(len(match["seats"]))]


def _warning_of_shared_deals(matches: Iterator[Any]) -> Iterator[Any]:
    """A tournament plays each deal many times. Parquet has no seeds, so its export gives this warning."""
    splits: dict[str, str] = {}
    for match in matches:
        yield match
        if isinstance(match, Episode) and match.get("seed_chosen") and len(splits) < _MAX_REMEMBERED_IDS:
            deal, split = f"{match['environment']['id']} {match.get('seed')}", split_of(match)
            if splits.setdefault(deal, split) != split:
                warnings.warn("Some deals are in several splits. Use `arena export --split-by deal`.", DealWarning, 3)
                yield from matches


def _warning_of_inputs(matches: Iterator[Any]) -> Iterator[Any]:
    """For a reader that gives only the id of each action."""
    for match in matches:
        has_input = (
            match["schema_version"] == 2
            if isinstance(match, Episode)
            else any(row["input"] is not None for row in match)
        )
        if has_input:
            warnings.warn("Some moves have an input, which is left out here. transitions() has it.", InputWarning, 3)
        yield match
        if has_input:
            yield from matches


def _as_transitions(match: Any) -> list[Transition]:
    return transitions_of(match) if isinstance(match, Episode) else match


def _check_repeats(matches: Iterator[Any], *, skip: bool) -> Iterator[Any]:
    """Parquet may hold only some steps of a match, in any order, so each id has a bit for each step that has come."""
    seen: dict[str, int] = {}
    warned = False
    for match in matches:
        match_id = (match if isinstance(match, Episode) else match[0])["match_id"]
        bits = seen.get(match_id, 0)
        new: Any = []
        if isinstance(match, Episode) and bits in (0, _ALL_STEPS):
            new, is_repeat, bits = None if bits else match, bool(bits), _ALL_STEPS
        else:
            is_repeat = False
            for row in _as_transitions(match):
                index = whole_number(row["index"])
                bit = 1 << index if type(index) is int and 0 <= index < _MAX_STEPS else 0
                if bits & bit:
                    is_repeat = True
                else:
                    new.append(row)
                bits |= bit
        if skip or match_id in seen or len(seen) < _MAX_REMEMBERED_IDS:
            seen[match_id] = bits
        if is_repeat and not skip and not warned:
            warned = True
            problem = f"Match {match_id} comes more than once, and others may too"
            warnings.warn(f"{problem}. Pass skip_repeats=True to read each once.", RepeatWarning, 3)
        if kept := new if skip else match:
            yield kept


def _count(matches: int, kind: str) -> str:
    return f"{matches} {kind} match{'es' * (matches > 1)}"


# The JSONL archive: an episode row, and then its step rows

_EPISODE_FIELDS = {"match_id": str, "environment": dict, "seats": list, "returns": list, "length": int}
_EPISODE_FIELDS |= {"end_reason": str, "final_observations": list}
_STEP_FIELDS = {"match_id": str, "index": int, "turn": int, "seat": int, "observation": object, "legal_actions": list}
_STEP_FIELDS |= {"action": str, "rewards": list, "interface": str}
_STEP_VALUES = itemgetter(*_STEP_FIELDS)
_BLANK = " \t\r\n\ufeff"  # A byte-order mark can also start a later line, where two files were joined.
_BROKEN_STREAM = (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error, http.client.IncompleteRead)
_PANDAS_ADVICE = (
    ". The file seems to have been saved by pandas, which retypes values and rounds numbers. Use the original export,"
    " or pick lines from it by match_id. Reading with dtype=False and convert_dates=False keeps the types"
)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


class _ArchiveReader:
    """Reads one file. A match is yielded only once all of its rows have been read and agree with each other."""

    def __init__(self, name: str, selection: _Selection, torn: list[str], cross_check: bool) -> None:
        self.name, self.selection, self.torn, self.cross_check = name, selection, torn, cross_check
        self.line = 0
        self.row: dict[str, Any] = {}
        self.match_id: str | None = None  # of the match that is being read, which the next five describe
        self.episode: dict[str, Any] = {}
        self.length = self.seats = 0
        self.steps: list[dict[str, Any]] = []
        self.lines: list[int] = []  # of the episode row, and then of each step
        self.in_archive = False
        self.skipping = False  # The steps of another worker's match are not parsed.

    def episodes(self, lines: Iterable[str]) -> Iterator[Episode]:
        for row in self._rows(lines):
            self.row, kind = row, row.get("type")
            if kind == "step":
                self._add_step(row)
            elif kind == "episode":
                self._require_complete()
                self._start_episode(row)
            else:
                self._fail(_other_format(row))
            if len(self.steps) == self.length and self.match_id is not None:
                episode, self.match_id = Episode(self.episode, steps=self.steps), None
                episode._file, episode._lines = self.name, self.lines
                if self.cross_check:
                    self._cross_check(episode)
                yield episode
        self._require_complete()

    def _rows(self, lines: Iterable[str]) -> Iterator[dict[str, Any]]:
        """A line has more than one row where a file with no last newline was joined to another."""
        try:
            for self.line, line in enumerate(lines, 1):
                if self.skipping and '"episode"' not in line:
                    continue
                try:
                    if fast_loads and type(row := fast_loads(line)) is dict:
                        yield row
                        continue
                except ValueError:
                    pass  # The standard parser says what is wrong, or finds that another row follows.
                text = line.strip(_BLANK)
                while text:
                    try:
                        row, end = _DECODER.raw_decode(text)
                    except (ValueError, RecursionError) as error:
                        row = error
                    if type(row) is dict:
                        yield row
                    else:
                        end = self._skip_bad_row(line, text, row)
                    text = text[end:].lstrip(_BLANK) if end < len(text) else ""
        except _BROKEN_STREAM as error:
            self.line += 1
            report = self._skip_torn if isinstance(error, EOFError) else self._fail
            report(f"the file is damaged or cut off, here or soon after ({error})")

    def _skip_bad_row(self, line: str, text: str, error: object) -> int:
        """`text` is the rest of the line. Returns where to go on, if its row is torn and that is allowed."""
        self.row, reason, is_last = {}, getattr(error, "msg", error), not line.endswith("\n")
        if line.lstrip(_BLANK).startswith("["):
            self._fail("this is a JSON array, and an archive has one object on each line: `jq -c '.[]'` gives that")
        # A lone brace may also be all that is left of a torn row.
        if text == "{" and not is_last and not (self.in_archive and self.selection.skip_torn):
            self._fail("this is pretty-printed JSON, and an archive has one object on each line: `jq -c .` gives that")
        if not self.in_archive and re.match(r'[\w",;\t]*\bmatch_id\b', text):
            self._fail("this is CSV, which cannot hold a match; use the JSONL archive or Parquet")
        if not isinstance(error, Exception):
            self._fail("the line is not a JSON object")
        if not text.startswith("{") or not isinstance(error, json.JSONDecodeError):
            self._fail(f"the line is not JSON ({reason})")
        joined = re.compile(r'\{"type": ?"episode"').search(text, 1)
        what = "last line is cut off" if is_last and not joined else "line is cut off or not JSON"
        self._skip_torn(f"the {what} ({reason})")
        return joined.start() if joined else len(text)

    def _start_episode(self, row: dict[str, Any]) -> None:
        if row.get("schema_version") not in _SCHEMA_VERSIONS or row["schema_version"] is True:
            raise DatasetError(f"{self.name}:{self.line}: {_version_problem(row.get('schema_version'))}")
        self.in_archive = True
        self._require_fields(row, _EPISODE_FIELDS)
        seats = row["seats"]
        self.episode, self.length, self.seats, self.steps, self.lines = row, row["length"], len(seats), [], [self.line]
        if self.length < 0:
            self._fail(f"length is {self.length}, which is no count of steps")
        self._require_rewards(row["returns"], "returns")
        if len(row["final_observations"]) != len(seats) or set(map(type, seats)) - {dict}:
            self._fail("seats and final_observations must each have one entry for each seat")
        for seat in seats:
            self._require_text(seat, "player_type", "player_id", "model", owner="a seat's ")
            if not isinstance(seat.get("policy"), (dict, NoneType)):
                self._fail("a seat's policy must be an object or null")
            self._require_text(seat.get("policy") or {}, "name", owner="a policy's ")
        if not isinstance(row["environment"].get("id"), str):
            self._fail("environment.id must be text")
        if not row["match_id"].isprintable():
            self._fail(f"match_id is {row['match_id']!r:.40}, which is not printable")
        self._require_text(row, "study", "condition")
        if (split_by := row.get("split_by")) and (split_by != "deal" or not isinstance(row.get("seed"), str)):
            self._fail('split_by must be "deal", with a seed that is text, or null')
        self.skipping = not self.selection.owns(row["match_id"])
        self.match_id = None if self.skipping else row["match_id"]

    def _add_step(self, row: dict[str, Any]) -> None:
        if self.skipping:
            return
        try:
            match_id, index, turn, seat, _, legal, action, rewards, interface = _STEP_VALUES(row)
        except KeyError as missing:
            self._fail(f"the step row has no {missing.args[0]}")
        if not (  # The same test as `_require_fields`, but fast enough for every row.
            type(match_id) is type(action) is type(interface) is str
            and type(index) is type(turn) is type(seat) is int
            and type(legal) is type(rewards) is list
        ):
            self._require_fields(row, _STEP_FIELDS)
        if match_id != self.match_id:
            self._fail(f"this step of match {match_id} does not belong to the episode row before it")
        if index != len(self.steps):
            self._fail(f"expected step {len(self.steps)} of the match, and found step {row['index']}")
        if not 0 <= seat < self.seats:
            self._fail(f"the match has no seat {row['seat']}")
        self._require_rewards(rewards, "rewards")
        try:
            "".join(legal)  # The quickest test that all are text.
            legal.index(action)
        except (TypeError, ValueError):
            if self.cross_check:
                self._fail("legal_actions must be a list of text that holds the action")
        self.steps.append(row)
        self.lines.append(self.line)

    def _require_fields(self, row: dict[str, Any], fields: dict[str, type]) -> None:
        for name, kind in fields.items():
            if type(value := row.get(name)) is kind or kind is object:  # isinstance would take true for 1.
                continue
            if name not in row:
                self._fail(f"the {row['type']} row has no {name}")
            if kind is not int or type(whole_number(value)) is not int:
                retyped = name == "action" and type(value) in (float, int)
                self._fail(f"{name} is {value!r:.40}, not of type {kind.__name__}", retyped=retyped)
            row[name] = whole_number(value)

    def _require_text(self, row: dict[str, Any], *names: str, owner: str = "") -> None:
        for name in names:
            if not isinstance(row.get(name), (str, NoneType)):
                self._fail(f"{owner}{name} must be text or null")

    def _require_rewards(self, rewards: list[Any], name: str) -> None:
        for reward in rewards:
            if type(reward) is not float and type(reward) is not int:
                break
        else:
            if len(rewards) == self.seats:
                return
        self._fail(f"{name} must be {self.seats} numbers, one for each seat")

    def _require_complete(self) -> None:
        if self.match_id is not None:
            self._skip_torn(f"match {self.match_id} is cut off: it has {len(self.steps)} of {self.length} steps")

    def _cross_check(self, episode: Episode) -> None:
        steps, reason = self.steps, episode["end_reason"]
        by_seat = zip(*map(itemgetter("rewards"), steps), strict=True)
        for seat, stated in enumerate(episode["returns"]):
            rewards = next(by_seat, ())
            try:
                gap = abs((total := sum(rewards, 0.0)) - stated)
            except OverflowError:
                gap = math.inf
            if not math.isfinite(gap):  # JSON has no infinity, but 1e999 is read as one.
                self._fail(f"seat {seat}'s rewards or returns are too large to be numbers")
            if gap and gap > max(1e-6, sum(abs(reward) * 1e-6 for reward in rewards)):
                self._fail(f"seat {seat}'s rewards sum to {total:.15g}, but the match's returns say {stated}")
        if steps and (terminal := steps[-1].get("terminal")) is not None and terminal != (reason == "terminal"):
            self._fail(f"terminal is {terminal!r:.40}, but the match's end_reason is {reason!r:.40}")

    def _skip_torn(self, problem: str) -> None:
        if not self.selection.skip_torn:
            self._fail(problem, ". Pass skip_torn=True to leave that match out")
        self.torn.append(f"{self.name}:{self.line}")
        self.match_id = None

    def _fail(self, problem: str, advice: str = "", *, retyped: bool = False) -> NoReturn:
        problem += _PANDAS_ADVICE if retyped else pandas_advice(self.row)
        error = RowError(f"{self.name}:{self.line}: {problem}{advice}")
        error.file, error.line, error.problem, error.in_archive = self.name, self.line, problem, self.in_archive
        raise error from None


def _other_format(row: dict[str, Any]) -> str:
    if "messages" in row or "completion" in row:
        return "this is a chat export, which has no transitions; use the JSONL archive or Parquet"
    if isinstance(row.get("type"), dict) or "data" in row or isinstance(row.get("0"), dict):
        advice = 'from pandas, write it with orient="records" and lines=True'
        return f"this is a whole table in one object, and an archive has a row on each line; {advice}"
    return 'the row\'s type is neither "episode" nor "step"; is this an ArenaMCP export?'


def _version_problem(version: object) -> str:
    advice = "get a newer arena_dataset.py" if isinstance(version, int) and version > 2 else "export it again"
    return f"schema_version is {version!r}, and this loader reads 1 and 2: {advice}"


def pandas_advice(row: dict[str, Any]) -> str:
    """To end a message with, if the row has the columns of both kinds of row, as it gets them in a data frame."""
    return _PANDAS_ADVICE if "final_observations" in row and "legal_actions" in row else ""


def place_of(episode: Episode, step: int | None = None) -> tuple[str, int]:
    """The file and line of the episode row, or of one of its steps."""
    return episode._file, episode._lines[0 if step is None else step + 1]


# Parquet: a row for each transition

PARQUET_VERSION_KEY = b"arena_schema_version"
_PARQUET_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("obs", "next_obs", "action", "match_id", "environment", "interface", "end_reason"), (str,)),
    **dict.fromkeys(("done", "terminated", "truncated"), (bool,)),
    **dict.fromkeys(("legal", "next_legal"), (list,)),
    **dict.fromkeys(("reward", "seat"), (float, int)),
}
_PARQUET_COLUMNS = (*_PARQUET_TYPES, "split", "index", "player_type", "fallback")
_OPTIONAL_COLUMNS = dict.fromkeys(("study", "player_id", "model", "policy", "opponents", "condition", "seat_return"))


def _parquet_matches(name: str, source: Any, selection: _Selection, archived: Collection[str]) -> Iterator[list[Any]]:
    rows = enumerate(_parquet_rows(name, source, [*_PARQUET_COLUMNS, *selection.filters]), 1)
    for match_id, group in groupby(rows, key=lambda numbered: numbered[1]["match_id"]):
        if selection.owns(match_id) and str(match_id) not in archived:
            yield [_from_parquet(row, name, number) for number, row in group]


def _from_parquet(row: dict[str, Any], name: str, number: int) -> Transition:
    """The file may have been through a data frame, which can leave a gap or change a column's type."""
    for column, kinds in _PARQUET_TYPES.items():
        if type(value := row[column]) not in kinds or (type(value) is float and not math.isfinite(value)):
            raise DatasetError(f"{name}: row {number}: {column} is {value!r:.40}, which no export holds")
    views = {}
    try:
        for column in ("obs", "next_obs", "input", "inputs", "next_inputs", "state"):
            views[column] = None if row.get(column) is None else _DECODER.decode(row[column])
    except (ValueError, TypeError, RecursionError) as error:
        raise DatasetError(f"{name}: row {number}: {column} must be JSON text ({error})") from None
    counts = {name: whole_number(row.get(name)) for name in ("seat", "latency_ms", "think_ms", "confidence", "retries")}
    return Transition(_OPTIONAL_COLUMNS | row, **views, **counts, talk=bool(row.get("talk")))


def _parquet_rows(name: str, source: Any, columns: list[str]) -> Iterator[dict[str, Any]]:
    arrow, parquet = _needed("pyarrow", "Reading Parquet"), _needed("pyarrow.parquet", "Reading Parquet")
    with ExitStack() as opened:
        try:
            if not isinstance(source, Path):  # Its index is at its end, so it cannot be read as it arrives.
                copy = opened.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(source, copy)
                source = copy
            file = opened.enter_context(parquet.ParquetFile(source, pre_buffer=False, page_checksum_verification=True))
            # A trip through a data frame drops the version, so the columns decide.
            version = (file.schema_arrow.metadata or {}).get(PARQUET_VERSION_KEY, b"1").decode("ascii", "replace")
            if version not in map(str, _SCHEMA_VERSIONS):
                raise DatasetError(f"{name}: {_version_problem(int(version) if version.isdigit() else version)}")
            if absent := [column for column in columns if column not in file.schema_arrow.names]:
                raise DatasetError(f"{name}: there is no column {absent[0]}; is this a current ArenaMCP export?")
            found = 0
            for group in range(file.num_row_groups):  # A batch that spans groups of long rows could take gigabytes.
                for rows in file.iter_batches(batch_size=1024, row_groups=[group], use_threads=False):
                    found += len(rows)
                    yield from rows.to_pylist()
            if found != file.metadata.num_rows:  # Arrow skips a page whose header is damaged.
                raise DatasetError(f"{name}: the file is damaged: it gave {found} of {file.metadata.num_rows} rows")
        except (arrow.ArrowException, OSError, UnicodeError, http.client.IncompleteRead) as error:
            raise DatasetError(f"{name}: the file is damaged or cut off ({error})") from None


def _needed(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as missing:
        raise ImportError(f"{purpose} needs a package that is missing: pip install {module.split('.')[0]}") from missing


# Files, folders and URLs

_URL_TIMEOUT_SECONDS = 60
_BUFFER_BYTES = 1 << 16


def read_matches(source: Any, selection: _Selection, *, whole: bool, cross_check: bool = True) -> Iterator[Any]:
    """Unfiltered. `whole` asks for episodes alone. `cross_check` is off where a replay follows, which finds more."""
    torn: list[str] = []
    for one, archived in _expand(source):
        if whole and archived is not None and one.suffix.lower() == ".parquet":
            continue
        name = _name_of(one)
        with _opened(one) as (is_parquet, stream):
            if is_parquet and whole:
                raise DatasetError(f"{name}: Parquet holds transitions, and only the JSONL archive has whole matches")
            if is_parquet:
                yield from _parquet_matches(name, one if isinstance(one, Path) else stream, selection, archived or ())
                continue
            for episode in _ArchiveReader(name, selection, torn, cross_check).episodes(stream):
                if archived is not None:
                    archived.add(episode["match_id"])
                yield episode
    if torn:
        warnings.warn(f"Left out {_count(len(torn), 'torn')}, the first at {torn[0]}.", TornWarning, 3)


def _expand(source: Any) -> Iterator[tuple[Any, set[str] | None]]:
    """Each file. Those of a folder that has both kinds share a set, for the matches that its archives hold."""
    if hasattr(source, "read") or _is_url(source):
        yield source, None
    elif isinstance(source, (str, os.PathLike)):
        path = Path(source).expanduser()
        archives, tables = files_in(path) if path.is_dir() else ([path], [])
        seen: set[str] | None = set() if archives and tables else None
        yield from ((file, seen) for file in archives + tables)
    elif isinstance(source, Iterable) and not isinstance(source, (bytes, dict)):
        for one in source:
            yield from _expand(one)
    else:
        raise TypeError(f"Expected a path, a URL, an open file or a list of them, not {type(source).__name__}")


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Archives and Parquet files. Hidden ones are an unfinished export, or what macOS leaves beside copies."""
    files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
    files = [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]
    archives = [file for file in files if file.name.lower().endswith((".jsonl", ".jsonl.gz")) and not _is_chat(file)]
    copies = {file.with_name("transitions") for file in archives if file.name.startswith("episodes.jsonl")}
    tables = [file for file in files if file.suffix.lower() == ".parquet" and file.parent not in copies]
    if not archives and not tables:
        raise DatasetError(f"{folder}: the folder has no .jsonl or .jsonl.gz archive, and no .parquet file")
    return archives, tables


def _is_chat(path: Path) -> bool:
    with suppress(ValueError, TypeError, RecursionError, *_BROKEN_STREAM), _opened(path) as (_, lines):
        first = json.loads(next(filter(None, (line.strip(_BLANK) for line in lines)), ""))
        return ("messages" in first or "completion" in first) and "type" not in first
    return False  # Reading it will say what is wrong.


def _is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _name_of(source: Any) -> str:
    if _is_url(source):
        return str(source).split("?")[0]  # The query is the permission to read, so it stays out of messages.
    return str(source) if isinstance(source, Path) else str(getattr(source, "name", "<file>"))


class _Rewound(io.RawIOBase):
    """A stream whose first bytes were read to learn its kind, with them put back."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head[: len(buffer)] or self._rest.read(len(buffer))
        if not data and isinstance(self._rest, http.client.HTTPResponse) and self._rest.length:
            raise http.client.IncompleteRead(b"", self._rest.length)  # A read of so many bytes does not say so itself.
        self._head = self._head[len(data) :]
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _opened(source: Any) -> Iterator[tuple[bool, Any]]:
    """Whether it is Parquet, and then a stream of bytes. Otherwise a stream of lines. A caller's file stays open."""
    with ExitStack() as opened:
        stream = opened.enter_context(_fetch(source)) if _is_url(source) else source
        if isinstance(source, Path):
            stream = opened.enter_context(source.open("rb", _BUFFER_BYTES))
        if isinstance(stream.read(0), str):
            yield False, stream
            return
        if isinstance(source, Path) and stream.seekable():  # Lines come faster straight from a file.
            head = stream.peek(4)[:4]
        else:
            head = b"".join(stream.read(1) for _ in range(4))  # A pipe may give fewer bytes than are asked for.
            stream = io.BufferedReader(_Rewound(head, stream), _BUFFER_BYTES)
        if head == b"PK\x03\x04":
            raise DatasetError(f"{_name_of(source)}: this is a zip. Unzip it, and pass the folder")
        if head.startswith(b"\x1f\x8b"):
            stream = gzip.GzipFile(fileobj=stream)
        encoding = "utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"  # PowerShell saves output as UTF-16.
        yield head == b"PAR1", stream if head == b"PAR1" else opened.enter_context(io.TextIOWrapper(stream, encoding))


def _fetch(url: str) -> Any:
    try:
        return urllib.request.urlopen(url, timeout=_URL_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as refusal:
        with refusal:
            reason = refusal.read(500).decode(errors="replace")
        raise DatasetError(f"{_name_of(url)}: the server answered {refusal.code}: {reason}") from None


# Batches


class _Batcher:
    def __init__(self, source: Any, size: int, actions: Any, encode: Any, shuffle: int, selection: _Selection) -> None:
        _needed("numpy", "Making batches")
        if size < 1 or shuffle < 0 or shuffle is True:
            raise ValueError("size must be at least 1, and shuffle the number of transitions to hold, such as 10000")
        self.source = list(source) if isinstance(source, Iterator) and not hasattr(source, "read") else source
        self.size, self.encode, self.shuffle, self.selection = size, encode, shuffle, selection
        actions = _actions_in(self.source, selection) if actions is None else list(actions)
        self.columns = {action: column for column, action in enumerate(actions)}
        if len(self.columns) < len(actions):
            raise ValueError("actions lists an id twice")

    def batches(self, seed: int | None, shard: tuple[int, int] = (0, 1)) -> Iterator[Batch]:
        import numpy as np

        selection = replace(self.selection, shard=shard)
        matches = map(_as_transitions, _warning_of_inputs(selection.matches(self.source)))
        stream: Iterator[Transition] = filter(selection.keeps, chain.from_iterable(matches))
        if self.shuffle:
            stream = _shuffled(stream, self.shuffle, random.Random(seed))
        while rows := list(islice(stream, self.size)):
            batch = Batch(
                obs=self._observations(np, rows, "obs"),
                mask=self._masks(np, rows, "legal"),
                action=np.array([self._column(row, row["action"]) for row in rows], np.int64),
                reward=np.array([row["reward"] for row in rows], np.float32),
                next_obs=self._observations(np, rows, "next_obs"),
                next_mask=self._masks(np, rows, "next_legal"),
                seat=np.array([row["seat"] for row in rows], np.int64),
                seat_return=np.array([row["seat_return"] for row in rows], np.float32),
            )
            for name in ("match_id", "player_id", "model", "policy", "opponents", "condition"):
                setattr(batch, name, np.fromiter((row[name] for row in rows), object, len(rows)))
            for name in ("done", "terminated", "truncated", "fallback"):
                batch[name] = np.array([bool(row[name]) for row in rows])
            batch.actions = list(self.columns)
            yield batch

    def _observations(self, np: Any, rows: list[Transition], name: str) -> Any:
        if self.encode is None:  # np.array would make lists of one length into a second axis.
            return np.fromiter((row[name] for row in rows), object, len(rows))
        # Copied one by one, since an encoder may return the same buffer each time.
        vectors = [np.array(self.encode(row[name]), np.float32) for row in rows]
        for row, vector in zip(rows, vectors, strict=True):
            if vector.shape != vectors[0].shape:
                shapes = f"{vectors[0].shape}, and then {vector.shape}"
                raise ValueError(f"encode must keep to one shape, but gave {shapes} for the {name} of {_step_of(row)}")
        return np.stack(vectors)

    def _masks(self, np: Any, rows: list[Transition], name: str) -> Any:
        masks = np.zeros((len(rows), len(self.columns)), bool)
        for mask, row in zip(masks, rows, strict=True):
            mask[[self._column(row, action) for action in row[name]]] = True
        return masks

    def _column(self, row: Transition, action: str) -> int:
        try:
            return self.columns[action]
        except KeyError:
            advice = "List every id of the game, or pass environment= if the source has several games"
            raise ValueError(f"actions lacks {action!r}, which {_step_of(row)} has. {advice}") from None


def _step_of(row: Transition) -> str:
    return f"step {row['index']} of {row['environment']} match {row['match_id']}"


def _actions_in(source: Any, selection: _Selection) -> list[str]:
    """Of the chosen games, whatever the other filters, so that every split and seat gets the same columns."""
    if any(hasattr(one, "read") for one, _ in _expand(source)):
        raise ValueError("An open file can be read only once, so pass actions, or pass its path")
    games = {name: values for name, values in selection.filters.items() if name == "environment"}
    with warnings.catch_warnings():
        for category in (TornWarning, RepeatWarning):  # The second reading gives them.
            warnings.simplefilter("ignore", category)
        rows = replace(selection, filters=games, unfinished=True).transitions(source)
        return sorted({action for row in rows for action in row["legal"] + row["next_legal"]})


def _shuffled(rows: Iterator[Transition], size: int, rng: random.Random) -> Iterator[Transition]:
    pool = list(islice(rows, size))
    for row in rows:
        index = rng.randrange(size)
        yield pool[index]
        pool[index] = row
    rng.shuffle(pool)
    yield from pool


def __getattr__(name: str) -> Any:
    """`TorchBatches` must inherit from PyTorch's class, so it is made when it is first asked for."""
    if name != "TorchBatches":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    data = _needed("torch.utils.data", name)

    class TorchBatches(data.IterableDataset):  # type: ignore[misc, name-defined]
        """`batches`, with its arguments, for `DataLoader(…, batch_size=None)`. Each worker takes its own matches."""

        __qualname__ = name  # So that workers that are spawned, as on macOS, can unpickle it.

        def __init__(
            self,
            source: _Source,
            size: int = 256,
            *,
            actions: Sequence[str] | None = None,
            encode: Callable[[Any], Any] | None = None,
            shuffle: int = 0,
            **options: Any,
        ) -> None:
            self._batcher = _Batcher(source, size, actions, encode, shuffle, select(**options))
            if any(hasattr(one, "read") for one, _ in _expand(self._batcher.source)):
                raise ValueError("Each worker and each epoch reads the source anew, so pass a path or a URL")
            self.actions = list(self._batcher.columns)

        def __iter__(self) -> Iterator[Batch]:
            worker = data.get_worker_info()
            # From PyTorch's generator, so that each epoch differs and torch.manual_seed repeats them.
            seed = int(_needed("torch", name).randint(2**62, ())) if self._batcher.shuffle else None
            return self._batcher.batches(seed, (worker.id, worker.num_workers) if worker else (0, 1))

    globals()[name] = TorchBatches
    return TorchBatches
