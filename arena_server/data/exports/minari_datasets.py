"""Transitions as Minari datasets, one for each game and split. A Minari episode is one seat's side of a match."""

import hashlib
import importlib.util
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson

from arena_server import limits
from arena_server.data.episodes.archive import Episode, Row, ascii_json
from arena_server.data.exports.progress import Progress
from arena_server.errors import ArenaError, missing_extra

_BATCH_BYTES = 256 * limits.KIB
_JSON_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \x7f"
_METADATA = (
    "match_id",
    "seat",
    "revision",
    "code_hash",
    "player_type",
    "player_id",
    "model",
    "policy",
    "opponents",
    "condition",
    "seat_return",
    "end_reason",
    "talk",
)


def require_minari() -> None:
    if not all(map(importlib.util.find_spec, ("minari", "h5py", "PIL"))):
        raise missing_extra("A Minari export", "minari")


@dataclass
class _Dataset:
    """Minari must be told its spaces before its first episode, so the episodes are spooled to a file."""

    environment: str
    split: str
    spool: Path
    episodes: int = 0
    longest_observation: int = 1
    longest_action: int = 1
    action_characters: set[str] = field(default_factory=set)


class MinariWriter:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder = folder
        self._progress = progress
        self._datasets: dict[str, _Dataset] = {}

    def add(self, episode: Episode, transitions: Sequence[Row]) -> None:
        game, split = transitions[0]["environment"], transitions[0]["split"]
        name = f"{_safe_name(game)}-{split}-v0"
        dataset = self._datasets.setdefault(name, _Dataset(game, split, self._folder / f".{name}"))
        with dataset.spool.open("ab") as file:
            for run in _trajectories(episode, transitions):
                fields = _fields(run)
                dataset.episodes += 1
                dataset.longest_observation = max(dataset.longest_observation, *map(len, fields["observations"]))
                dataset.longest_action = max(dataset.longest_action, *map(len, fields["actions"]))
                dataset.action_characters.update(*fields["actions"])
                metadata = {key: run[0][key] for key in _METADATA if run[0][key] is not None}
                metadata["opponents"] = [player_id or "" for player_id in metadata["opponents"]]  # HDF5 has no null.
                file.write(orjson.dumps([fields, metadata]) + b"\n")

    def finish(self) -> list[str]:
        """Returns the datasets' ids."""
        for name, dataset in self._datasets.items():
            try:
                _write(self._folder / name, dataset, self._progress)
            except ValueError as error:
                problem = f'Minari cannot hold the matches of "{dataset.environment}" ({error})'
                raise ArenaError("invalid_arguments", f"{problem}. Export them as Parquet.") from None
            dataset.spool.unlink()
        return sorted(self._datasets)


def _safe_name(environment_id: str) -> str:
    """Two ids never get the same name, even where file names ignore case."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", environment_id.lower()).strip("_")[:60]
    return plain if plain == environment_id else f"{plain}-{hashlib.sha256(environment_id.encode()).hexdigest()[:8]}"


def _trajectories(episode: Episode, transitions: Sequence[Row]) -> Iterator[list[Row]]:
    """Each seat's transitions, broken wherever a filter has taken one out."""
    kept = {one["index"]: one for one in transitions}
    for seat in range(len(episode["seats"])):
        own = (step["index"] for step in episode["steps"] if step["seat"] == seat)
        yield from ([kept[index] for index in run] for is_kept, run in groupby(own, kept.__contains__) if is_kept)


def _fields(run: list[Row]) -> dict[str, Any]:
    last = run[-1]
    return {
        "observations": _texts([*(one["obs"] for one in run), last["next_obs"]]),
        "actions": [one["action"] for one in run],
        "rewards": [one["reward"] for one in run],
        "terminations": [one["terminated"] for one in run],
        "truncations": [one is last and not one["terminated"] for one in run],
        # Minari wants an info for each observation. These two say what may be done there, and whether it was chosen.
        "infos": {
            "legal_actions": _texts([*(one["legal"] for one in run), last["next_legal"]]),
            "fallback": [*(bool(one["fallback"]) for one in run), False],
            **(_inputs(run) if any(one["inputs"] for one in run) else {}),
        },
    }


def _inputs(run: list[Row]) -> dict[str, list[str]]:
    """The schemas at each observation, and the input that went with the action there."""
    return {
        "inputs": _texts([*(one["inputs"] for one in run), run[-1]["next_inputs"]]),
        "input": _texts([*(one["input"] for one in run), None]),
    }


def _texts(values: list[Any]) -> list[str]:
    return [ascii_json(value).decode() for value in values]


def _write(folder: Path, dataset: _Dataset, progress: Progress) -> None:
    import minari
    from gymnasium.spaces import Text
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    folder.mkdir()
    observations = Text(dataset.longest_observation, charset=_JSON_CHARACTERS)
    actions = Text(dataset.longest_action, min_length=0, charset="".join(sorted(dataset.action_characters)))
    storage = MinariStorage.new(folder / "data", observations, actions, data_format="hdf5")
    description = f"The {dataset.split} split of {dataset.environment}, from ArenaMCP. Observations are JSON text."
    metadata = {"dataset_id": folder.name, "minari_version": minari.__version__, "description": description}
    storage.update_metadata(metadata)
    with dataset.spool.open("rb") as file:
        while batch := list(map(orjson.loads, file.readlines(_BATCH_BYTES))):
            first = storage.total_episodes
            storage.update_episodes(EpisodeBuffer(**fields) for fields, _ in batch)
            storage.update_episode_metadata([metadata for _, metadata in batch], range(first, first + len(batch)))
            progress(f"Writing the episodes of {folder.name}", first + len(batch), dataset.episodes)
