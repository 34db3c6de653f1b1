"""A run's output as a folder of files. Each is whole or absent, so what is absent is what is left to play."""

import json
import math
from pathlib import Path
from typing import Any, Literal

from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.output import write_matches
from arena_server.data.selfplay.plan import Plan
from arena_server.errors import ArenaError

ShardFormat = Literal["jsonl", "parquet"]

# Readers of a folder of Parquet pass over names that begin so.
_MANIFEST = "_run.json"
_UNFINISHED = "_unfinished"
_USUAL_COUNT = 100
_LARGEST = 5000


class Shards:
    def __init__(self, folder: Path, plan: Plan, episodes: int, kind: ShardFormat, size: int | None) -> None:
        self._folder = folder
        self._kind = kind
        self._episodes = episodes
        run = {
            "game": plan.game.id,
            "code_hash": plan.game.spec.code_hash,
            "seats": list(plan.lineups[0]),
            **{f"hash of {name}": code.code_hash for name, code in plan.policies.items()},
            "seed": plan.seed,
            "engine": plan.engine,
            "episodes": episodes,
            "format": kind,
            "shard_size": size or min(_LARGEST, math.ceil(episodes / _USUAL_COUNT)),
        }
        self._size: int = self._claim(run)["shard_size"]

    def missing(self) -> list[range]:
        everything = range(self._episodes)
        shards = (everything[start : start + self._size] for start in everything[:: self._size])
        return [numbers for numbers in shards if not self._path(numbers).exists()]

    def write(self, numbers: range, batch: Batch) -> None:
        write_matches(self._folder / _UNFINISHED, [batch], self._kind, durable=True)
        (self._folder / _UNFINISHED).replace(self._path(numbers))

    def _path(self, numbers: range) -> Path:
        return self._folder / f"{numbers.start:012}.{self._kind}"

    def _claim(self, run: dict[str, Any]) -> dict[str, Any]:
        manifest = self._folder / _MANIFEST
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not any(self._folder.iterdir()):
                manifest.write_text(json.dumps(run, indent=2) + "\n")
            begun = dict(json.loads(manifest.read_text("utf-8-sig")))
        except (OSError, TypeError, ValueError):
            problem = f"{self._folder} is neither a new folder nor that of an earlier run."
            raise ArenaError("invalid_arguments", f"{problem} Name another with -o.") from None
        for name, value in run.items():
            if begun.get(name) != value:
                problem = f"{self._folder} holds a run whose {name} is {json.dumps(begun.get(name))}."
                raise ArenaError("invalid_arguments", f"{problem} Resume it with the same, or name another folder.")
        return begun
