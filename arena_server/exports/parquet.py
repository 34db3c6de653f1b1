"""Flat transitions as Parquet. Observations are JSON text, since no column type fits a free-form value."""

from collections.abc import Iterable
from typing import IO, Any, Self

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from arena_server import limits
from arena_server.episodes.archive import PARQUET_VERSION_KEY, Episode, Row, transitions_of
from arena_server.episodes.rows import SCHEMA_VERSION

_GROUP_ROWS = 8192
_GROUP_CHARS = 8 * limits.MIB

_ACTIONS = pa.list_(pa.string())
_ALWAYS = {
    "obs": pa.string(),
    "legal": _ACTIONS,
    "action": pa.string(),
    "reward": pa.float64(),
    "next_obs": pa.string(),
    "next_legal": _ACTIONS,
    "done": pa.bool_(),
    "terminated": pa.bool_(),
    "truncated": pa.bool_(),
    "seat": pa.int32(),
    "match_id": pa.string(),
    "split": pa.string(),
    "environment": pa.string(),
    "revision": pa.int32(),
    "code_hash": pa.string(),
    "index": pa.int32(),
    "turn": pa.int32(),
    "interface": pa.string(),
    "shared_table": pa.bool_(),
    "seed_chosen": pa.bool_(),
    "end_reason": pa.string(),
}
_SOMETIMES = {
    "player_type": pa.string(),
    "player_id": pa.string(),
    "model": pa.string(),
    "latency_ms": pa.int64(),
    "rationale": pa.string(),
    "confidence": pa.int32(),
    "retries": pa.int32(),
    "fallback": pa.bool_(),
}
SCHEMA = pa.schema(
    [pa.field(name, kind, nullable=name in _SOMETIMES) for name, kind in (_ALWAYS | _SOMETIMES).items()],
    metadata={PARQUET_VERSION_KEY: str(SCHEMA_VERSION)},
)


class TransitionWriter:
    """Holds one row group at a time. It never seeks, so the file may be a pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._writer: Any = None
        self._rows: list[Row] = []
        self._chars = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._flush()
        if self._writer:
            self._writer.close()

    def add(self, transitions: Iterable[Row]) -> None:
        for one in transitions:
            obs, next_obs = orjson.dumps(one["obs"]), orjson.dumps(one["next_obs"])
            self._rows.append({**one, "obs": obs, "next_obs": next_obs})
            self._chars += len(obs) + len(next_obs) + len(one["rationale"] or "") + 64 * len(one["legal"])
            if len(self._rows) >= _GROUP_ROWS or self._chars >= _GROUP_CHARS:
                self._flush()

    def _flush(self) -> None:
        self._writer = self._writer or pq.ParquetWriter(self._file, SCHEMA, compression="zstd")
        if self._rows:
            self._writer.write_table(pa.Table.from_pylist(self._rows, SCHEMA))
        self._rows, self._chars = [], 0


def write_parquet(episodes: Iterable[Episode], file: IO[bytes]) -> None:
    """Every transition of every episode."""
    with TransitionWriter(file) as writer:
        for episode in episodes:
            writer.add(transitions_of(episode))
