"""Reads ArenaMCP episode logs as transitions. One file, standard library only: copy it anywhere.

    from arena_dataset import load

    for obs, legal, action, reward, next_obs, done in load("games.jsonl"):
        ...

A transition runs from one decision of a seat to that same seat's next one. Its reward is all that the seat got in
between, on anybody's move, so the loser of a game gets its -1 although the winner moved last.

`batches` needs NumPy, `TorchBatches` PyTorch, and a Parquet file pyarrow. Each is imported when it is first used.
Reading is faster where orjson is installed.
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
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from operator import contains, itemgetter
from pathlib import Path
from typing import IO, Any, TypeAlias

try:
    _fast_loads = importlib.import_module("orjson").loads
except ImportError:
    _fast_loads = None

__all__ = [
    "Batch",
    "DatasetError",
    "Episode",
    "RepeatWarning",
    "TornWarning",
    "Transition",
    "UnfinishedWarning",
    "batches",
    "episodes",
    "load",
    "transitions",
]

_SCHEMA_VERSION = 1
_COMPLETE_ENDINGS = ("terminal", "max_steps")
_CHOICES: dict[str, Collection[Any] | None] = {
    "seat": range(8),
    "interface": ("human_ui", "webmcp", "mcp", "http", "bot", "llm"),
    "player_type": ("human", "agent", "bot"),
    "split": ("train", "validation", "test"),
    "environment": None,
    "study": None,
}
_OPEN_FILTERS = ("environment", "study")  # Only the data can say which values there are.
_ARCHIVE_SUFFIXES = (".jsonl", ".jsonl.gz")
_URL_TIMEOUT_SECONDS = 60
_BUFFER_BYTES = 1 << 16
_PARQUET_ROWS_AT_ONCE = 1024
_PARQUET_VERSION_KEY = b"arena_schema_version"
_PARQUET_COLUMNS = (
    *("obs", "legal", "action", "reward", "next_obs", "next_legal", "done", "terminated", "truncated", "seat"),
    *("match_id", "split", "environment", "index", "interface", "player_type", "fallback", "end_reason"),
)
_PARQUET_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("obs", "next_obs", "action", "match_id", "environment", "interface", "end_reason"), (str,)),
    **dict.fromkeys(("done", "terminated", "truncated"), (bool,)),
    **dict.fromkeys(("legal", "next_legal"), (list,)),
    **dict.fromkeys(("reward", "seat"), (float, int)),
}
_BROKEN_STREAM = (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error, http.client.IncompleteRead)
_TORN_ADVICE = ". Pass skip_torn=True to leave that match out"
_PANDAS_ADVICE = (
    ". The file seems to have been saved by pandas, which retypes values and rounds numbers. Use the original export,"
    " or pick lines from it by match_id. Reading with dtype=False and convert_dates=False keeps the types"
)
_BLANK = " \t\r\n\ufeff"  # A byte-order mark can also start a later line, where two files were joined.
_EPISODE_START = re.compile(r'\{"type": ?"episode"')
_CSV_HEADER = re.compile(r'[\w",;\t]*\bmatch_id\b')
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

_STEP_VALUES = itemgetter("type", *_STEP_FIELDS)
_EPISODE_TYPES = tuple(_EPISODE_FIELDS.values())
_TEXT_OR_NULL = (str, type(None))
_MOST_LINES_AT_ONCE = 10_000
_MOST_IDS_FOR_A_WARNING = 200_000  # So that memory stays bounded for a caller who has not asked to skip repeats.
_MOST_STEPS = 800_000  # 100,000 joint moves of 8 seats
_ALL_STEPS = -1

_OneSource: TypeAlias = "str | os.PathLike[str] | IO[str] | IO[bytes]"
_Source: TypeAlias = "_OneSource | Iterable[_OneSource]"
_Names: TypeAlias = "str | Collection[str] | None"


class DatasetError(ValueError):
    """A file that cannot be trusted. The message names the file and the line."""


class _DamageError(DatasetError):
    """The file is an archive of this version, and something in it is wrong."""

    file: str
    line: int
    problem: str


class UnfinishedWarning(UserWarning):
    """Matches were left out because they were cut short."""


class TornWarning(UserWarning):
    """Matches were left out because their rows stop short."""


class RepeatWarning(UserWarning):
    """Matches came more than once, as they do from exports that overlap."""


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
    latency_ms, rationale, confidence, retries, fallback, end_reason, study.
    """


class Batch(_Fields):
    """Arrays with one row for each transition.

    Fields: obs, mask, action, reward, next_obs, next_mask, done, terminated, truncated, seat, fallback.
    """

    actions: list[str]  # What the masks' columns stand for. It is no key, so that every value is an array.


def load(
    source: _Source, seat: int | Collection[int] | None = None, interface: _Names = None, **options: Any
) -> Iterator[tuple[Any, list[str], str, float, Any, bool]]:
    """Yields `(obs, legal, action, reward, next_obs, done)`. The arguments are those of `transitions`."""
    return chain.from_iterable(_Selection.of(seat=seat, interface=interface, **options).tuples(source))


def transitions(
    source: _Source,
    seat: int | Collection[int] | None = None,
    interface: _Names = None,
    *,
    player_type: _Names = None,
    environment: _Names = None,
    study: _Names = None,
    split: _Names = None,
    unfinished: bool = False,
    skip_torn: bool = False,
    skip_repeats: bool = False,
) -> Iterator[Transition]:
    """Yields a transition for each decision, in the order of play.

    `source` is a path, a folder, a URL, an open file or a list of them: JSONL, plain or gzipped, or Parquet. Each
    filter takes one value or several. `interface` and `player_type` ask for someone's choices, so they also leave out
    fallback moves. With `unfinished`, matches that were cut short are kept, and their last transitions are `truncated`.
    With `skip_torn`, a match whose rows stop short is left out with a warning. With `skip_repeats`, a match that comes
    again is left out; without it, it is read again with a warning.
    """
    filters: dict[str, Any] = {
        "seat": seat,
        "interface": interface,
        "player_type": player_type,
        "environment": environment,
    }
    switches = {"unfinished": unfinished, "skip_torn": skip_torn, "skip_repeats": skip_repeats}
    return _Selection.of(**filters, study=study, split=split, **switches).transitions(source)


def episodes(
    source: _Source,
    *,
    environment: _Names = None,
    study: _Names = None,
    split: _Names = None,
    unfinished: bool = False,
    skip_torn: bool = False,
    skip_repeats: bool = False,
) -> Iterator[Episode]:
    """Yields whole matches. One that was cut short would teach a false ending, so it needs `unfinished=True`."""
    filters = {"environment": environment, "study": study, "split": split}
    selection = _Selection.of(**filters, unfinished=unfinished, skip_torn=skip_torn, skip_repeats=skip_repeats)
    return selection.matches(source, whole=True)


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
    return _Batcher.of(source, size, actions, encode, shuffle, seed, options).run()


# Choosing matches and decisions


def _split_of(match_id: str) -> str:
    """By the id alone, so that a match stays in its split as the data grows. This must never change."""
    tenth = int.from_bytes(hashlib.sha256(f"arena/split/{match_id}".encode()).digest()[:8], "big") % 10
    return "train" if tenth < 8 else "validation" if tenth == 8 else "test"


@dataclass(frozen=True)
class _Selection:
    filters: dict[str, set[Any]]
    unfinished: bool = False
    skip_torn: bool = False
    skip_repeats: bool = False
    shard: tuple[int, int] = (0, 1)  # This reader's number, and how many share the source.

    @classmethod
    def of(
        cls, *, unfinished: bool = False, skip_torn: bool = False, skip_repeats: bool = False, **filters: Any
    ) -> _Selection:
        if unknown := [name for name in filters if name not in _CHOICES]:
            options = f"{', '.join(_CHOICES)}, unfinished, skip_torn or skip_repeats"
            raise TypeError(f"{unknown[0]} is not an option. Use {options}")
        given = {name: _wanted(name, value) for name, value in filters.items() if value is not None}
        return cls(given, unfinished, skip_torn, skip_repeats)

    def keeps(self, decision: dict[str, Any]) -> bool:
        if decision["fallback"] and ("interface" in self.filters or "player_type" in self.filters):
            return False
        return all(decision[name] in values for name, values in self.filters.items())

    def owns(self, match_id: object) -> bool:
        """By id and not by place, so that readers agree even if a URL gains a match between their requests."""
        number, count = self.shard
        return count == 1 or zlib.crc32(str(match_id).encode()) % count == number

    def transitions(self, source: _Source) -> Iterator[Transition]:
        for match in self.matches(source, whole=False):
            yield from filter(self.keeps, _transitions_of(match) if isinstance(match, Episode) else match)

    def tuples(self, source: _Source) -> Iterator[Iterable[Any]]:
        """For each match. Whole transitions are made only where a filter needs them."""
        takes_all = self.filters.keys() <= {*_OPEN_FILTERS, "split"}
        for match in self.matches(source, whole=False):
            if takes_all and isinstance(match, Episode):
                rewards, next_observations, _, ends = _what_followed(match)
                seen = (map(itemgetter(name), match["steps"]) for name in ("observation", "legal_actions", "action"))
                yield zip(*seen, rewards, next_observations, ends, strict=True)
            else:
                kept = filter(self.keeps, _transitions_of(match) if isinstance(match, Episode) else match)
                yield map(itemgetter("obs", "legal", "action", "reward", "next_obs", "done"), kept)

    def matches(self, source: _Source, *, whole: bool) -> Iterator[Any]:
        """Episodes, and from Parquet a list of transitions for each match."""
        left_out: Counter[str] = Counter()
        games: set[str] = set()
        studies: set[str | None] = set()
        for match in _watched_for_repeats(_read(source, self, whole=whole), skip=self.skip_repeats):
            row = match if isinstance(match, Episode) else match[0]
            game = row["environment"]["id"] if isinstance(match, Episode) else row["environment"]
            games.add(game)
            if "study" in self.filters:
                studies.add(row.get("study"))
                if row.get("study") not in self.filters["study"]:
                    continue
            if "environment" in self.filters and game not in self.filters["environment"]:
                continue
            if "split" in self.filters and _split_of(row["match_id"]) not in self.filters["split"]:
                continue
            if self.unfinished or row["end_reason"] in _COMPLETE_ENDINGS:
                yield match
            else:
                left_out[row["end_reason"]] += 1
        if self.shard[1] == 1:  # One worker of several may well get no match.
            self._require_found(environment=games, study=studies - {None})
        if left_out:
            reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.most_common())
            counted = _count(left_out.total(), "unfinished")
            warnings.warn(f"Left out {counted} ({reasons}). Pass unfinished=True to keep them.", UnfinishedWarning, 2)

    def _require_found(self, **found: set[Any]) -> None:
        if not found["environment"]:
            warnings.warn("The source holds no match. Did its export fail?", stacklevel=3)
            return
        for name, values in found.items():
            if absent := self.filters.get(name, set()) - values:
                raise ValueError(f"{name} must be among {sorted(values, key=str)}, not {absent.pop()!r}")


def _watched_for_repeats(matches: Iterator[Any], *, skip: bool) -> Iterator[Any]:
    """Parquet may hold only some steps of a match, in any order, so each id has a bit for each step that has come."""
    seen: dict[str, int] = {}
    warned = False
    for match in matches:
        is_whole = isinstance(match, Episode)
        match_id = (match if is_whole else match[0])["match_id"]
        before = seen.get(match_id, 0)
        if is_whole and before in (0, _ALL_STEPS):
            new, after, is_repeat = None if before else match, _ALL_STEPS, bool(before)
        else:
            rows = _transitions_of(match) if is_whole else match
            new, after = _unseen(rows, before)
            is_repeat = len(new) < len(rows)
        if skip or before or len(seen) < _MOST_IDS_FOR_A_WARNING:
            seen[match_id] = after
        if is_repeat and not skip and not warned:
            warned = True
            problem = f"Match {match_id} comes more than once, and others may too"
            warnings.warn(f"{problem}. Pass skip_repeats=True to read each once.", RepeatWarning, 3)
        if kept := new if skip else match:
            yield kept


def _unseen(rows: list[Transition], seen: int) -> tuple[Any, int]:
    new = []
    for row in rows:
        index = _whole(row["index"])
        bit = 1 << index if type(index) is int and 0 <= index < _MOST_STEPS else 0
        if not seen & bit:
            new.append(row)
        seen |= bit
    return new, seen


def _count(matches: int, kind: str) -> str:
    return f"{matches} {kind} match{'es' * (matches > 1)}"


def _wanted(name: str, given: Any) -> set[Any]:
    """A filter that can match nothing is a slip, and would otherwise look like an empty dataset."""
    values = set(given) if isinstance(given, Collection) and not isinstance(given, str) else {given}
    known = _CHOICES[name]
    for value in values:
        if known is not None and value not in known:
            raise ValueError(f"{name} must be one of {list(known)}, or a list of them, not {value!r}")
    if not values:
        raise ValueError(f"{name} is an empty list, which nothing can match. Pass None for all")
    return values


# Transitions


def _what_followed(episode: dict[str, Any]) -> tuple[list[float], list[Any], list[Any], list[bool]]:
    """For each step, up to its seat's next one: the reward, the observation, the mask, and whether there was none."""
    steps = episode["steps"]
    rewards, ends = [0.0] * len(steps), [False] * len(steps)
    observations: list[Any] = [None] * len(steps)
    masks: list[Any] = [None] * len(steps)
    latest: dict[int, int] = {}
    # What each seat has got since its latest decision. Rewards from before its first one join its first transition.
    earned = [0.0] * len(episode["seats"])
    for place, step in enumerate(steps):
        seat = step["seat"]
        if seat in latest:
            before = latest[seat]
            rewards[before], observations[before], masks[before] = (
                earned[seat],
                step["observation"],
                step["legal_actions"],
            )
            earned[seat] = 0.0
        latest[seat] = place
        if any(step["rewards"]):
            for other, reward in enumerate(step["rewards"]):
                earned[other] += reward
    for seat, last in latest.items():
        rewards[last], observations[last], masks[last], ends[last] = (
            earned[seat],
            episode["final_observations"][seat],
            [],
            True,
        )
    return rewards, observations, masks, ends


def _transitions_of(episode: dict[str, Any]) -> list[Transition]:
    split, ended = _split_of(episode["match_id"]), episode["end_reason"] == "terminal"
    return [
        _transition(episode, step, split, ended, *followed)
        for step, *followed in zip(episode["steps"], *_what_followed(episode), strict=True)
    ]


def _whole(value: Any) -> Any:
    """A trip through a data frame turns counts into floats."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _transition(episode: dict[str, Any], step: dict[str, Any], split: str, ended: bool, *followed: Any) -> Transition:
    reward, next_obs, next_legal, done = followed
    game, player = episode["environment"], episode["seats"][step["seat"]]
    return Transition(
        obs=step["observation"],
        legal=step["legal_actions"],
        action=step["action"],
        reward=reward,
        next_obs=next_obs,
        next_legal=next_legal,
        done=done,
        terminated=done and ended,
        truncated=done and not ended,
        seat=step["seat"],
        match_id=step["match_id"],
        split=split,
        environment=game.get("id"),
        revision=_whole(game.get("revision")),
        code_hash=game.get("code_hash"),
        index=step["index"],
        turn=step["turn"],
        interface=step["interface"],
        player_type=player.get("player_type"),
        player_id=player.get("player_id"),
        model=player.get("model"),
        shared_table=player.get("shared_table"),
        seed_chosen=episode.get("seed_chosen"),
        latency_ms=_whole(step.get("latency_ms")),
        rationale=step.get("rationale"),
        confidence=_whole(step.get("confidence")),
        retries=_whole(step.get("retries")),
        fallback=step.get("fallback"),
        end_reason=episode["end_reason"],
        study=episode.get("study"),
    )


# Batches


def _needed(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as missing:
        raise ImportError(f"{purpose} needs a package that is missing: pip install {module.split('.')[0]}") from missing


@dataclass(frozen=True)
class _Batcher:
    source: Any
    selection: _Selection
    size: int
    columns: dict[str, int]
    encode: Callable[[Any], Any] | None
    shuffle: int
    seed: int | None

    @classmethod
    def of(cls, source: Any, size: int, actions: Any, encode: Any, shuffle: int, seed: Any, options: Any) -> _Batcher:
        _needed("numpy", "Making batches")
        selection = _Selection.of(**options)
        if size < 1 or shuffle < 0 or shuffle is True:
            raise ValueError("size must be at least 1, and shuffle the number of transitions to hold, such as 10000")
        source = list(source) if isinstance(source, Iterator) and not hasattr(source, "read") else source
        actions = _actions_in(source, selection) if actions is None else list(actions)
        columns = {action: column for column, action in enumerate(actions)}
        if len(columns) < len(actions):
            raise ValueError("actions lists an id twice")
        return cls(source, selection, size, columns, encode, shuffle, seed)

    def run(self) -> Iterator[Batch]:
        rows = self.selection.transitions(self.source)
        if self.shuffle:
            rows = _shuffled(rows, self.shuffle, random.Random(self.seed))
        while some := list(islice(rows, self.size)):
            yield self._batch(some)

    def _batch(self, rows: list[Transition]) -> Batch:
        import numpy as np

        batch = Batch(
            obs=self._observations(rows, "obs"),
            mask=self._masks(rows, "legal"),
            action=np.array([self._column(row, row["action"]) for row in rows], np.int64),
            reward=np.array([row["reward"] for row in rows], np.float32),
            next_obs=self._observations(rows, "next_obs"),
            next_mask=self._masks(rows, "next_legal"),
            seat=np.array([row["seat"] for row in rows], np.int64),
        )
        for name in ("done", "terminated", "truncated", "fallback"):
            batch[name] = np.array([bool(row[name]) for row in rows])
        batch.actions = list(self.columns)
        return batch

    def _observations(self, rows: list[Transition], name: str) -> Any:
        import numpy as np

        if self.encode is None:  # np.array would make lists of one length into a second axis.
            return np.fromiter((row[name] for row in rows), object, len(rows))
        # Copied one by one, since an encoder may hand back the same buffer each time.
        vectors = [np.array(self.encode(row[name]), np.float32) for row in rows]
        for row, vector in zip(rows, vectors, strict=True):
            if vector.shape != vectors[0].shape:
                shapes = f"{vectors[0].shape}, and then {vector.shape}"
                raise ValueError(f"encode must keep to one shape, but gave {shapes} for the {name} of {_place(row)}")
        return np.stack(vectors)

    def _masks(self, rows: list[Transition], name: str) -> Any:
        import numpy as np

        masks = np.zeros((len(rows), len(self.columns)), bool)
        for mask, row in zip(masks, rows, strict=True):
            mask[[self._column(row, action) for action in row[name]]] = True
        return masks

    def _column(self, row: Transition, action: str) -> int:
        try:
            return self.columns[action]
        except KeyError:
            advice = "List every id of the game, or pass environment= if the source has several games"
            raise ValueError(f"actions lacks {action!r}, which {_place(row)} has. {advice}") from None


def _place(row: Transition) -> str:
    return f"step {row['index']} of {row['environment']} match {row['match_id']}"


def _actions_in(source: Any, selection: _Selection) -> list[str]:
    """Of the chosen games, whatever the other filters, so that every split and seat gets the same columns."""
    if any(hasattr(one, "read") for one, _ in _expand(source)):
        raise ValueError("An open file can be read only once, so pass actions, or pass its path")
    games = {name: values for name, values in selection.filters.items() if name == "environment"}
    found: set[str] = set()
    with warnings.catch_warnings():
        for category in (TornWarning, RepeatWarning):  # The second reading gives them.
            warnings.simplefilter("ignore", category)
        for row in replace(selection, filters=games, unfinished=True).transitions(source):
            found.update(row["legal"], row["next_legal"])
    return sorted(found)


def _shuffled(rows: Iterator[Transition], held: int, chooser: random.Random) -> Iterator[Transition]:
    pool = list(islice(rows, held))
    for row in rows:
        place = chooser.randrange(held)
        yield pool[place]
        pool[place] = row
    chooser.shuffle(pool)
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
            self._batcher = _Batcher.of(source, size, actions, encode, shuffle, None, options)
            if any(hasattr(one, "read") for one, _ in _expand(self._batcher.source)):
                raise ValueError("Each worker and each epoch reads the source anew, so pass a path or a URL")
            self.actions = list(self._batcher.columns)

        def __iter__(self) -> Iterator[Batch]:
            worker = data.get_worker_info()
            selection = replace(self._batcher.selection, shard=(worker.id, worker.num_workers) if worker else (0, 1))
            # From PyTorch's generator, so that each epoch differs and torch.manual_seed repeats them.
            seed = int(_needed("torch", name).randint(2**62, ())) if self._batcher.shuffle else None
            return replace(self._batcher, selection=selection, seed=seed).run()

    globals()[name] = TorchBatches
    return TorchBatches


# Finding and opening files


def _is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _expand(source: Any) -> Iterator[tuple[Any, set[str] | None]]:
    """Each file. Those of a folder that has both kinds share a set, for the matches that its archives hold."""
    if hasattr(source, "read") or _is_url(source):
        yield source, None
    elif isinstance(source, (str, os.PathLike)):
        path = Path(source).expanduser()
        if not path.is_dir():
            yield path, None
            return
        archives, tables = _files_in(path)
        seen: set[str] | None = set() if archives and tables else None
        yield from ((file, seen) for file in archives + tables)
    elif isinstance(source, Iterable) and not isinstance(source, (bytes, dict)):
        for one in source:
            yield from _expand(one)
    else:
        raise TypeError(f"Expected a path, a URL, an open file or a list of them, not {type(source).__name__}")


def _files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Archives and Parquet files. Hidden ones are an unfinished export, or what macOS leaves beside copies."""
    files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
    files = [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]
    archives = [file for file in files if file.name.lower().endswith(_ARCHIVE_SUFFIXES) and not _is_chat(file)]
    copies = {file.with_name("transitions") for file in archives if file.name.startswith("episodes.jsonl")}
    tables = [file for file in files if file.suffix.lower() == ".parquet" and file.parent not in copies]
    if not archives and not tables:
        raise DatasetError(f"{folder}: the folder has no .jsonl or .jsonl.gz archive, and no .parquet file")
    return archives, tables


def _is_chat(path: Path) -> bool:
    with _opened(path) as (head, stream), _lines(head, stream) as lines:
        try:
            first = next(filter(None, (line.strip(_BLANK) for line in lines)), "")
            return "messages" in json.loads(first)
        except (ValueError, TypeError, RecursionError, *_BROKEN_STREAM):
            return False  # Reading it will say what is wrong.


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
        if not data and isinstance(self._rest, http.client.HTTPResponse) and self._rest.length:
            raise http.client.IncompleteRead(b"", self._rest.length)  # A read of so many bytes does not say so itself.
        self._head = self._head[len(data) :]
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _opened(source: Any) -> Iterator[tuple[bytes | None, Any]]:
    """The first bytes, or None if the file gives text, and a stream that begins with them."""
    with ExitStack() as opened:
        if _is_url(source):
            source = opened.enter_context(_fetch(source))
        elif isinstance(source, Path):
            source = opened.enter_context(source.open("rb", _BUFFER_BYTES))
            if source.seekable():  # Lines come faster straight from a file.
                yield source.peek(4)[:4], source
                return
        if isinstance(source.read(0), str):
            yield None, source
        else:
            head = b"".join(source.read(1) for _ in range(4))  # A pipe may give fewer bytes than are asked for.
            yield head, io.BufferedReader(_Rewound(head, source), _BUFFER_BYTES)


@contextmanager
def _lines(head: bytes | None, stream: Any) -> Iterator[Iterator[str]]:
    if head is None:
        yield iter(stream)
        return
    if head.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=stream)
    # Windows PowerShell saves redirected output as UTF-16.
    with io.TextIOWrapper(stream, "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8") as text:
        yield text


def _fetch(url: str) -> Any:
    try:
        return urllib.request.urlopen(url, timeout=_URL_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as refusal:
        with refusal:
            reason = refusal.read(500).decode(errors="replace")
        raise DatasetError(f"{_name_of(url)}: the server answered {refusal.code}: {reason}") from None


def _read(source: Any, selection: _Selection, *, whole: bool, check_returns: bool = True) -> Iterator[Any]:
    torn: list[str] = []
    for one, archived in _expand(source):
        if whole and archived is not None and one.suffix.lower() == ".parquet":
            continue
        name = _name_of(one)
        with _opened(one) as (head, stream):
            if head == b"PK\x03\x04":
                raise DatasetError(f"{name}: this is a zip. Unzip it, and pass the folder")
            if head != b"PAR1":
                with _lines(head, stream) as lines:
                    for episode in _Reader(name, selection, torn, check_returns).episodes(lines):
                        if archived is not None:
                            archived.add(episode["match_id"])
                        yield episode
            elif whole:
                raise DatasetError(f"{name}: Parquet holds transitions, and only the JSONL archive has whole matches")
            else:
                yield from _parquet_matches(name, one if isinstance(one, Path) else stream, selection, archived or ())
    if torn:
        warnings.warn(f"Left out {_count(len(torn), 'torn')}, the first at {torn[0]}.", TornWarning, 3)


# Parquet


def _parquet_matches(name: str, source: Any, selection: _Selection, archived: Collection[str]) -> Iterator[list[Any]]:
    rows = enumerate(_parquet_rows(name, source, [*_PARQUET_COLUMNS, *selection.filters]), 1)
    for match_id, group in groupby(rows, key=lambda numbered: numbered[1]["match_id"]):
        if selection.owns(match_id) and str(match_id) not in archived:
            yield [_from_parquet(row, name, number) for number, row in group]


def _from_parquet(row: dict[str, Any], name: str, number: int) -> Transition:
    """A data frame may have been through it, and have left a gap or changed a column's type."""
    for column, kinds in _PARQUET_TYPES.items():
        value = row[column]
        if type(value) not in kinds or (type(value) is float and not math.isfinite(value)):
            raise DatasetError(f"{name}: row {number}: {column} is {value!r:.40}, which no export holds")
    try:
        views = {column: _DECODER.decode(row[column]) for column in ("obs", "next_obs")}
    except (ValueError, RecursionError) as error:
        raise DatasetError(f"{name}: row {number}: obs and next_obs must be JSON text ({error})") from None
    counts = {column: _whole(row.get(column)) for column in ("seat", "latency_ms", "confidence", "retries")}
    return Transition(row, **views, **counts, study=row.get("study"))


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
            version = (file.schema_arrow.metadata or {}).get(_PARQUET_VERSION_KEY, b"1").decode("ascii", "replace")
            if version != str(_SCHEMA_VERSION):
                raise DatasetError(f"{name}: {_version_problem(int(version) if version.isdigit() else version)}")
            if absent := [column for column in columns if column not in file.schema_arrow.names]:
                raise DatasetError(f"{name}: there is no column {absent[0]}; is this a current ArenaMCP export?")
            found = 0
            for group in range(file.num_row_groups):  # A batch that spans groups of long rows could take gigabytes.
                for rows in file.iter_batches(_PARQUET_ROWS_AT_ONCE, [group], use_threads=False):
                    found += len(rows)
                    yield from rows.to_pylist()
            if found != file.metadata.num_rows:  # Arrow passes over a page whose header is damaged.
                raise DatasetError(f"{name}: the file is damaged: it gave {found} of {file.metadata.num_rows} rows")
        except (arrow.ArrowException, OSError, UnicodeError, http.client.IncompleteRead) as error:
            raise DatasetError(f"{name}: the file is damaged or cut off ({error})") from None


# The JSONL archive


def _version_problem(version: object) -> str:
    advice = "get a newer arena_dataset.py" if isinstance(version, int) and version > 1 else "export it again"
    return f"schema_version is {version!r}, and this loader reads {_SCHEMA_VERSION}: {advice}"


def _is_from_data_frame(row: dict[str, Any]) -> bool:
    """A data frame gives each row the columns of both kinds of row."""
    return "final_observations" in row and "legal_actions" in row


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _flawless_steps(texts: list[str], episode: Episode) -> list[dict[str, Any]] | None:
    """The rows, if they are the match's first steps and `_Reader._append` would take each as it is."""
    array, seats = f"[{','.join(texts)}]", len(episode["seats"])
    try:
        steps = _fast_loads(array) if _fast_loads else _DECODER.decode(array)
        kinds, ids, indices, turns, movers, _, masks, actions, rewards, routes = zip(
            *map(_STEP_VALUES, steps), strict=True
        )
    except (KeyError, RecursionError, TypeError, ValueError):
        return None
    flawless = (
        kinds.count("step") == ids.count(episode["match_id"]) == len(texts)
        and indices == tuple(range(len(texts)))
        and set(map(type, indices + turns + movers)) == {int}
        and set(movers).issubset(range(seats))
        and set(map(type, actions + routes)) == {str}
        and set(map(type, masks + rewards)) == {list}
        and set(map(len, rewards)) == {seats}
        and set(map(type, chain.from_iterable(rewards))) <= {float, int}
    )
    return steps if flawless else None


def _are_choices(steps: list[dict[str, Any]]) -> bool:
    masks = list(map(itemgetter("legal_actions"), steps))
    try:
        list(map("".join, masks))  # The quickest test that all are text.
    except TypeError:
        return False
    return all(map(contains, masks, map(itemgetter("action"), steps)))


@dataclass
class _Reader:
    """Reads one file. A match is yielded only once all of its rows have been read and agree with each other."""

    name: str
    selection: _Selection
    torn: list[str]
    cross_check: bool  # Off only where a replay follows, which can say better which row is wrong.
    line: int = field(default=0, init=False)
    _episode: Episode | None = field(default=None, init=False)
    _is_archive: bool = field(default=False, init=False)
    _retyped: bool = field(default=False, init=False)  # The latest row seems to come from a data frame.
    _passing_over: bool = field(default=False, init=False)  # the steps of another worker's match

    def episodes(self, lines: Iterator[str]) -> Iterator[Episode]:
        try:
            for text in lines:
                yield from self._take(text)
                if (episode := self._episode) is not None and not episode["steps"]:
                    yield from self._take_steps(episode, lines)
        except _BROKEN_STREAM as error:
            self.line += 1
            problem = f"the file is damaged or cut off, here or soon after ({error})"
            if not isinstance(error, EOFError):
                raise self._fault(problem) from None
            self._tear(problem)
        self._require_closed()

    def _take(self, line: str) -> Iterator[Episode]:
        self._retyped = False
        for row in self._parse(line):
            self._retyped = _is_from_data_frame(row)
            if row.get("type") == "episode":
                self._require_closed()
                self._open(row)
            elif row.get("type") == "step":
                self._append(row)
            elif "messages" in row:
                raise self._fault("this is a chat export, which has no transitions; use the JSONL archive or Parquet")
            elif isinstance(row.get("type"), dict) or "data" in row or isinstance(row.get("0"), dict):
                advice = 'from pandas, write it with orient="records" and lines=True'
                raise self._fault(
                    f"this is a whole table in one object, and an archive has a row on each line; {advice}"
                )
            else:
                raise self._fault('the row\'s type is neither "episode" nor "step"; is this an ArenaMCP export?')
            if (episode := self._episode) is not None and len(episode["steps"]) == episode["length"]:
                yield self._close(episode)

    def _take_steps(self, episode: Episode, lines: Iterator[str]) -> Iterator[Episode]:
        """Takes a match's steps in bulk. If anything is odd, its lines are read one by one."""
        texts: list[str] = []
        try:
            texts.extend(islice(lines, min(episode["length"], _MOST_LINES_AT_ONCE)))
        except _BROKEN_STREAM:
            yield from chain.from_iterable(map(self._take, texts))
            raise
        if steps := _flawless_steps(texts, episode):
            episode["steps"] = steps
            episode._lines += range(self.line + 1, self.line + 1 + len(steps))
            self.line += len(steps)
            if len(steps) == episode["length"]:
                yield self._close(episode)
        else:
            yield from chain.from_iterable(map(self._take, texts))

    def _close(self, episode: Episode) -> Episode:
        if self.cross_check:
            self._check_returns(episode)
            self._check_steps(episode)
        self._episode = None
        return episode

    def _parse(self, line: str) -> Iterator[dict[str, Any]]:
        """A line has more than one row where a file with no last newline was joined to another."""
        self.line += 1
        text = "" if self._passing_over and '"episode"' not in line else line.strip(_BLANK)
        if _fast_loads and text.startswith("{"):
            try:
                row = _fast_loads(text)
            except ValueError:
                pass  # The slower reader says what is wrong, or finds two rows.
            else:
                yield row
                return
        if text.startswith("["):
            raise self._fault(
                "this is a JSON array, and an archive has one object on each line: `jq -c '.[]'` gives that"
            )
        # A lone brace may also be all that is left of a torn row.
        if text == "{" and line.endswith("\n") and not (self._is_archive and self.selection.skip_torn):
            raise self._fault(
                "this is pretty-printed JSON, and an archive has one object on each line: `jq -c .` gives that"
            )
        while text:
            try:
                row, end = _DECODER.raw_decode(text)
            except (ValueError, RecursionError) as error:
                text = text[self._pass_bad_row(text, error, is_last=not line.endswith("\n")) :]
                continue
            if not isinstance(row, dict):
                raise self._fault("the line is not a JSON object")
            yield row
            text = text[end:].strip(_BLANK)

    def _pass_bad_row(self, text: str, error: Exception, *, is_last: bool) -> int:
        """Where the line goes on, if the row is torn and that is allowed."""
        reason = getattr(error, "msg", error)
        if not self._is_archive and _CSV_HEADER.match(text):
            raise self._fault("this is CSV, which cannot hold a match; use the JSONL archive or Parquet") from None
        if not text.startswith("{") or not isinstance(error, json.JSONDecodeError):
            raise self._fault(f"the line is not JSON ({reason})") from None
        joined = _EPISODE_START.search(text, 1)
        self._tear(
            f"the {'last line is cut off' if is_last and not joined else 'line is cut off or not JSON'} ({reason})"
        )
        return joined.start() if joined else len(text)

    def _tear(self, problem: str) -> None:
        if not self.selection.skip_torn:
            raise self._fault(problem, _TORN_ADVICE) from None
        self.torn.append(f"{self.name}:{self.line}")
        self._episode = None

    def _open(self, row: dict[str, Any]) -> None:
        if row.get("schema_version") != _SCHEMA_VERSION or row["schema_version"] is True:
            raise DatasetError(f"{self.name}:{self.line}: {_version_problem(row.get('schema_version'))}")
        self._is_archive = True
        if tuple(map(type, map(row.get, _EPISODE_FIELDS))) != _EPISODE_TYPES:
            self._require_fields(row, _EPISODE_FIELDS)
        if row["length"] < 0:
            raise self._fault(f"length is {row['length']}, which is no count of steps")
        self._require_rewards(row, "returns", len(row["seats"]))
        if len(row["final_observations"]) != len(row["seats"]) or not all(isinstance(s, dict) for s in row["seats"]):
            raise self._fault("seats and final_observations must each have one entry for each seat")
        self._require_names(row)
        self._passing_over = not self.selection.owns(row["match_id"])
        if not self._passing_over:
            self._episode = Episode(row, steps=[])
            self._episode._file, self._episode._lines = self.name, [self.line]

    def _require_names(self, row: dict[str, Any]) -> None:
        """What the filters and the split go by."""
        if not isinstance(row["environment"].get("id"), str):
            raise self._fault("environment.id must be text")
        if not row["match_id"].isprintable():
            raise self._fault(f"match_id is {row['match_id']!r:.40}, which is not printable")
        if not isinstance(row.get("study"), _TEXT_OR_NULL):
            raise self._fault("study must be text or null")
        for seat in row["seats"]:
            if not isinstance(seat.get("player_type"), _TEXT_OR_NULL):
                raise self._fault("a seat's player_type must be text or null")

    def _append(self, row: dict[str, Any]) -> None:
        if self._passing_over:
            return
        episode = self._episode
        self._require_fields(row, _STEP_FIELDS)
        if episode is None or row["match_id"] != episode["match_id"]:
            raise self._fault(f"this step of match {row['match_id']} does not belong to the episode row before it")
        if row["index"] != len(episode["steps"]):
            raise self._fault(f"expected step {len(episode['steps'])} of the match, and found step {row['index']}")
        if not 0 <= row["seat"] < len(episode["seats"]):
            raise self._fault(f"the match has no seat {row['seat']}")
        self._require_rewards(row, "rewards", len(episode["seats"]))
        episode["steps"].append(row)
        episode._lines.append(self.line)

    def _require_fields(self, row: dict[str, Any], fields: dict[str, type]) -> None:
        for name, kind in fields.items():
            if name not in row:
                raise self._fault(f"the {row['type']} row has no {name}")
            if kind is int:
                row[name] = _whole(row[name])
            if kind is not object and type(row[name]) is not kind:  # isinstance would take true for 1.
                self._retyped |= name == "action" and type(row[name]) in (float, int)
                raise self._fault(f"{name} is {row[name]!r:.40}, not of type {kind.__name__}")

    def _require_rewards(self, row: dict[str, Any], name: str, seats: int) -> None:
        if len(row[name]) != seats or not all(type(value) in (float, int) for value in row[name]):
            raise self._fault(f"{name} must be {seats} numbers, one for each seat")

    def _require_closed(self) -> None:
        if (episode := self._episode) is not None:
            found = len(episode["steps"])
            self._tear(f"match {episode['match_id']} is cut off: it has {found} of {episode['length']} steps")

    def _check_returns(self, episode: Episode) -> None:
        by_seat = list(zip(*map(itemgetter("rewards"), episode["steps"]), strict=True))
        for seat, stated in enumerate(episode["returns"]):
            rewards = by_seat[seat] if by_seat else ()
            try:
                total = sum(rewards, 0.0)
                gap = abs(total - stated)
            except OverflowError:
                gap = math.inf
            if not math.isfinite(gap):  # JSON has no infinity, but 1e999 is read as one.
                raise self._fault(f"seat {seat}'s rewards or returns are too large to be numbers")
            if gap and gap > max(1e-6, sum(abs(reward) * 1e-6 for reward in rewards)):
                raise self._fault(f"seat {seat}'s rewards sum to {total:.15g}, but the match's returns say {stated}")

    def _check_steps(self, episode: Episode) -> None:
        steps, reason = episode["steps"], episode["end_reason"]
        if not _are_choices(steps):
            line = next(line for line, step in zip(episode._lines[1:], steps, strict=True) if not _are_choices([step]))
            raise self._fault("legal_actions must be a list of text that holds the action", line=line)
        if steps and (terminal := steps[-1].get("terminal")) is not None and terminal != (reason == "terminal"):
            raise self._fault(f"terminal is {terminal!r:.40}, but the match's end_reason is {reason!r:.40}")

    def _fault(self, problem: str, advice: str = "", line: int | None = None) -> DatasetError:
        line = line or self.line
        problem += _PANDAS_ADVICE if self._retyped else ""
        message = f"{self.name}:{line}: {problem}{advice}"
        if not self._is_archive:
            return DatasetError(message)
        damage = _DamageError(message)
        damage.file, damage.line, damage.problem = self.name, line, problem
        return damage
