"""Writes matches as they are played, so that a run which is cut short leaves a file that loads."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from arena_server.data.selfplay.batch import Batch
from arena_server.disk import flush
from arena_server.errors import ArenaError, os_errors_as


def check_free(path: Path, *, replace: bool) -> None:
    if path.is_dir():
        raise ArenaError("invalid_arguments", f"{path} is a folder. Name a file, such as {path / 'games.jsonl'}.")
    if path.is_file() and path.stat().st_size and not replace:
        raise ArenaError("invalid_arguments", f"{path} exists. Choose another name, or pass --force to replace it.")


def write_matches(path: Path, batches: Iterable[Batch], kind: str | None = None, *, durable: bool = False) -> None:
    """`kind`, or else the name's suffix, decides the format: Parquet transitions, or the archive, gzipped or plain."""
    kind = kind or path.suffix.lower().removeprefix(".")
    failures: list[Exception] = []
    blocks = _until_failure(batches, failures)
    with os_errors_as("unavailable", f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            if kind == "parquet":
                from arena_server.data.exports.parquet import write_parquet

                write_parquet(_episodes(blocks), file)
            elif kind == "gz":
                with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=5) as packed:
                    packed.writelines(blocks)
            else:
                file.writelines(blocks)
            if durable:
                file.flush()
                flush(file.fileno())
    if failures:
        raise failures[0]


def _until_failure(batches: Iterable[Batch], failures: list[Exception]) -> Iterator[bytes]:
    """So that the file is finished with the matches before it."""
    try:
        for batch in batches:
            yield from batch.blocks
    except Exception as failure:
        failures.append(failure)


def _episodes(blocks: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    rows = (orjson.loads(line) for block in blocks for line in block.splitlines())
    for episode in rows:
        yield episode | {"steps": list(islice(rows, episode["length"]))}
