"""Whole episodes, to and from the JSONL archive. An episode is its episode row with its step rows as `steps`.

The loader is the one reader of files and the one definition of a transition and of a split. The server uses only its
public names and those in its `SHARED_WITH_SERVER`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

import arena_dataset
from arena_server.data.episodes import records
from arena_server.data.episodes.differences import Difference, MismatchError
from arena_server.data.episodes.rows import episode_row
from arena_server.data.store.episodes import EpisodeFilter, EpisodeStore
from arena_server.errors import ArenaError

Row = dict[str, Any]
Episode = dict[str, Any]


def ascii_json(value: Any) -> bytes:
    # ASCII, because some readers split lines on U+2028. orjson cannot escape it, so such values use the json module.
    text = orjson.dumps(value)
    return text if text.isascii() else json.dumps(value, separators=(",", ":")).encode()


def without_steps(episode: Episode) -> Row:
    return {name: value for name, value in episode.items() if name != "steps"}


def archive_lines(episodes: Iterable[Episode]) -> Iterator[bytes]:
    for episode in episodes:
        for row in (without_steps(episode), *episode["steps"]):
            yield ascii_json(row) + b"\n"


def stored_episodes(store: EpisodeStore, wanted: EpisodeFilter) -> Iterator[Episode]:
    for record, steps in store.read(wanted):
        match = records.from_record(record)
        messages = store.messages(match.id) if match.messages else []
        if len(messages) == match.last_message:  # Otherwise it has just been deleted.
            yield episode_row(match, messages) | {"steps": list(map(orjson.loads, steps))}


def decision_filter(wanted: EpisodeFilter) -> Callable[[Row], bool]:
    """Whether a transition was chosen by a player that is asked for."""
    filters: dict[str, Any] = {"interface": wanted.interface or None, **wanted.of_seats}
    return arena_dataset.select(**filters).keeps


def read_archives(sources: Sequence[Path | str], *, cross_check: bool = True) -> Iterator[Episode]:
    """Every match, however it ended. Raises MismatchError where an archive is damaged."""
    try:
        yield from arena_dataset.read_matches(sources, arena_dataset.select(), whole=True, cross_check=cross_check)
    except arena_dataset.DatasetError as error:
        problem = str(error)
        if isinstance(error, arena_dataset.RowError):
            difference = Difference(error.file, error.line, problem=error.problem)
            if error.in_archive:
                raise MismatchError(difference) from None
            problem = str(difference)  # Without the advice about the loader's own options.
        raise ArenaError("invalid_arguments", problem if problem.endswith("?") else f"{problem}.") from None
    except OSError as error:
        name = error.filename or "the export"
        raise ArenaError("not_found", f"Cannot read {name}: {error.strerror or error}.") from None


def archive_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The archives that reading these folders would open."""
    for folder in filter(Path.is_dir, paths):
        with suppress(arena_dataset.DatasetError, OSError):  # Reading it will say what is wrong.
            yield from arena_dataset.files_in(folder)[0]


def place_of(episode: Episode, step: int | None = None) -> tuple[str, int]:
    """The file and line of the episode row, or of one of its steps."""
    return arena_dataset.place_of(episode, step) if isinstance(episode, arena_dataset.Episode) else ("the store", 0)


def location_of(episode: Episode, step: int | None = None) -> str:
    return "{}:{}".format(*place_of(episode, step))


def mismatch(episode: Episode, step: int | None, field: str, found: Any, expected: Any, problem: str) -> MismatchError:
    problem += arena_dataset.pandas_advice(episode)
    return MismatchError(Difference(*place_of(episode, step), episode["match_id"], field, found, expected, problem))
