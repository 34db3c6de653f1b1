"""Transitions as Minari datasets, one for each game and split. A Minari episode is one seat's side of a match."""

import hashlib
import importlib.util
import pickle
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

from arena_server import limits
from arena_server.data.episodes.archive import Episode, Row, ascii_json
from arena_server.data.exports.code import CodeFinder
from arena_server.data.exports.progress import Progress
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game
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


class Spaces(Protocol):
    """How a dataset holds observations and actions."""

    description: str

    def encoded(self, run: Sequence[Row]) -> dict[str, Any]:
        """The `observations` and `actions` of a seat's transitions. There is one more of the first."""

    def for_storage(self) -> tuple[Any, Any, Any]:
        """The two spaces, and the `EnvSpec` if there is an environment."""


MakeSpaces = Callable[[Game, int, str], Spaces]  # From a game, its seat count and a name that suits a file.


class NotEncodedError(Exception):
    """The match does not fit the spaces, and nothing of it was written."""


@dataclass
class _TextSpaces:
    description = "Observations are JSON text."

    longest_observation: int = 1
    longest_action: int = 1
    action_characters: set[str] = field(default_factory=set)

    def encoded(self, run: Sequence[Row]) -> dict[str, Any]:
        observations = _texts([*(one["obs"] for one in run), run[-1]["next_obs"]])
        actions = [one["action"] for one in run]
        self.longest_observation = max(self.longest_observation, *map(len, observations))
        self.longest_action = max(self.longest_action, *map(len, actions))
        self.action_characters.update(*actions)
        return {"observations": observations, "actions": actions}

    def for_storage(self) -> tuple[Any, Any, None]:
        from gymnasium.spaces import Text

        actions = Text(self.longest_action, min_length=0, charset="".join(sorted(self.action_characters)))
        return Text(self.longest_observation, charset=_JSON_CHARACTERS), actions, None


@dataclass
class _Dataset:
    """Minari must be told its spaces before its first episode, so the episodes are spooled to a file."""

    environment: str
    variant: str  # Numbers differ by code and by seat count. Text does not, and has none.
    split: str
    spaces: Spaces
    spool: Path
    episodes: int = 0


class MinariWriter:
    def __init__(self, folder: Path, progress: Progress, code: CodeFinder, numeric: MakeSpaces | None) -> None:
        self._folder = folder
        self._progress = progress
        self._code = code
        self._numeric = numeric
        self._spaces: dict[str, Spaces | str] = {}  # By variant, or else why there are none.
        self._datasets: dict[tuple[str, str, str], _Dataset] = {}

    def add(self, episode: Episode, transitions: Sequence[Row]) -> None:
        code = episode["environment"]
        variant = f"-{code['code_hash'][:12]}-{len(episode['seats'])}p" if self._numeric else ""
        key = (code["id"], variant, transitions[0]["split"])
        dataset = self._datasets.get(key) or _Dataset(
            *key, self._spaces_for(episode, variant), self._folder / f".spool-{len(self._datasets)}"
        )
        with _encoding():
            runs = [(run, dataset.spaces.encoded(run)) for run in _trajectories(episode, transitions)]
        self._datasets[key] = dataset
        dataset.episodes += len(runs)
        with dataset.spool.open("ab") as file:
            for run, encoded in runs:
                metadata = {name: run[0][name] for name in _METADATA if run[0][name] is not None}
                metadata["opponents"] = [player_id or "" for player_id in metadata["opponents"]]  # HDF5 has no null.
                pickle.dump((encoded | _fields(run), metadata), file)

    def finish(self) -> list[str]:
        """Returns the datasets' ids. Only a game with several variants has them in its ids."""
        variants = Counter(game for game, _ in {key[:2] for key in self._datasets})
        names = []
        for (game, variant, split), dataset in self._datasets.items():
            names.append(f"{_safe_name(game)}{variant if variants[game] > 1 else ''}-{split}-v0")
            try:
                _write(self._folder / names[-1], dataset, self._progress)
            except ValueError as error:
                problem = f'Minari cannot hold the matches of "{game}" ({error})'
                raise ArenaError("invalid_arguments", f"{problem}. Export them as Parquet.") from None
            dataset.spool.unlink()
        return sorted(names)

    def _spaces_for(self, episode: Episode, variant: str) -> Spaces:
        if not self._numeric:
            return _TextSpaces()
        if variant not in self._spaces:
            game, name = self._code.game(episode["environment"]), _safe_name(episode["environment"]["id"])
            try:
                with _encoding():
                    self._spaces[variant] = self._numeric(game, len(episode["seats"]), name)
            except NotEncodedError as error:
                self._spaces[variant] = str(error)
        if isinstance(spaces := self._spaces[variant], str):
            raise NotEncodedError(spaces)
        return spaces


@contextmanager
def _encoding() -> Iterator[None]:
    try:
        yield
    except GameError as error:
        raise NotEncodedError(f"It {error.problem}." if error.kind == "unlisted" else f"Its {error}.") from None
    except ArenaError as error:
        if error.code != "invalid_arguments":
            raise
        raise NotEncodedError(error.message) from None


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
        "rewards": [one["reward"] for one in run],
        "terminations": [one["terminated"] for one in run],
        "truncations": [one is last and not one["terminated"] for one in run],
        # Minari wants an info for each observation. These two say what may be done there, and whether it was chosen.
        "infos": {
            "legal_actions": _texts([*(one["legal"] for one in run), last["next_legal"]]),
            "fallback": [*(bool(one["fallback"]) for one in run), False],
            **(_inputs(run) if any(one["inputs"] for one in run) else {}),
            **({} if last["state"] is None else {"state": _texts([*(one["state"] for one in run), None])}),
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
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    folder.mkdir()
    storage = MinariStorage.new(folder / "data", *dataset.spaces.for_storage(), data_format="hdf5")
    description = f"The {dataset.split} split of {dataset.environment}, from ArenaMCP. {dataset.spaces.description}"
    metadata = {"dataset_id": folder.name, "minari_version": minari.__version__, "description": description}
    storage.update_metadata(metadata)
    with dataset.spool.open("rb") as file:
        while file.peek(1):
            batch, end = [], file.tell() + _BATCH_BYTES
            while file.tell() < end and file.peek(1):
                batch.append(pickle.load(file))
            first = storage.total_episodes
            storage.update_episodes(EpisodeBuffer(**fields) for fields, _ in batch)
            storage.update_episode_metadata([metadata for _, metadata in batch], range(first, first + len(batch)))
            progress(f"Writing the episodes of {folder.name}", first + len(batch), dataset.episodes)
