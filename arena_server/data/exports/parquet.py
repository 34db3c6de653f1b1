"""Flat transitions as Parquet. Observations, inputs and states are JSON text, since no column type fits them."""

from collections.abc import Iterable
from typing import IO, Any, Self

import orjson
import pyarrow as pa
import pyarrow.json as pj
import pyarrow.parquet as pq

from arena_dataset import PARQUET_VERSION_KEY, transitions_of
from arena_server import limits
from arena_server.data.episodes.archive import Episode, Row
from arena_server.data.episodes.rows import SCHEMA_VERSION, SCHEMA_VERSION_WITH_INPUT

_GROUP_BYTES = 4 * limits.MIB
_LONG_ROW_BYTES = 256 * limits.KIB  # Arrow's JSON reader fails on a row of about 1 MB, whatever its block size.

_ACTIONS = pa.list_(pa.string())
_REQUIRED = {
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
_NULLABLE = {
    "player_type": pa.string(),
    "player_id": pa.string(),
    "model": pa.string(),
    "latency_ms": pa.int64(),
    "rationale": pa.string(),
    "confidence": pa.int32(),
    "retries": pa.int32(),
    "fallback": pa.bool_(),
    "study": pa.string(),
    "input": pa.string(),
    "inputs": pa.string(),
    "next_inputs": pa.string(),
    "policy": pa.string(),
    "talk": pa.bool_(),
    "opponents": pa.list_(pa.string()),
    "condition": pa.string(),
    "seat_return": pa.float64(),
    "think_ms": pa.int64(),
    "state": pa.string(),
}
SCHEMA = pa.schema([pa.field(name, kind, nullable=name in _NULLABLE) for name, kind in (_REQUIRED | _NULLABLE).items()])
_PARSING = pj.ParseOptions(explicit_schema=SCHEMA, unexpected_field_behavior="ignore")


class TransitionWriter:
    """Holds one row group at a time. It never seeks, so the file may be a pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._writer: Any = None
        self._lines = bytearray()
        self._has_long_row = False
        self._version = SCHEMA_VERSION

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self._flush()
                self._writer.add_key_value_metadata({PARQUET_VERSION_KEY: str(self._version)})
        finally:
            if self._writer:
                self._writer.close()

    def add(self, transitions: Iterable[Row]) -> None:
        for one in transitions:
            texts = {name: orjson.dumps(one[name]).decode() for name in ("obs", "next_obs")}
            for name in ("input", "inputs", "next_inputs", "state"):
                texts |= {} if one[name] is None else {name: orjson.dumps(one[name]).decode()}
            self._version = self._version if one["input"] is None else SCHEMA_VERSION_WITH_INPUT
            line = orjson.dumps(one | texts, option=orjson.OPT_APPEND_NEWLINE)
            self._lines += line
            self._has_long_row |= len(line) > _LONG_ROW_BYTES
            if len(self._lines) >= _GROUP_BYTES:
                self._flush()

    def _flush(self) -> None:
        # A stored Arrow schema would hide the version, which is known only at the end. These types do not need one.
        options = {"compression": "zstd", "write_page_checksum": True, "store_schema": False}
        self._writer = self._writer or pq.ParquetWriter(
            self._file, SCHEMA, memory_pool=pa.system_memory_pool(), **options
        )
        if self._lines:
            self._writer.write_table(self._table())
        self._lines, self._has_long_row = bytearray(), False

    def _table(self) -> Any:
        if self._has_long_row:  # Only then, since converting Python objects is slower and imports pandas: 60 MB.
            return pa.Table.from_pylist(list(map(orjson.loads, self._lines.splitlines())), SCHEMA)
        reading = pj.ReadOptions(use_threads=False, block_size=len(self._lines))
        table = pj.read_json(pa.BufferReader(self._lines), reading, _PARSING, pa.system_memory_pool())
        return pa.Table.from_arrays(table.columns, schema=SCHEMA)


def write_parquet(episodes: Iterable[Episode], file: IO[bytes]) -> None:
    """Every transition of every episode."""
    with TransitionWriter(file) as writer:
        for episode in episodes:
            writer.add(transitions_of(episode))
