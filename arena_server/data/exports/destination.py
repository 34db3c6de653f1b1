"""Where `arena export` writes. The write is atomic, and never goes into a folder that holds other data."""

import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arena_server.data.exports.formats import Container, Format, parse_format
from arena_server.data.exports.writing import Export
from arena_server.disk import flush_path
from arena_server.errors import ArenaError, os_errors_as

STANDARD_OUTPUT = Path("-")

_CONTAINERS: dict[str, Container] = {
    ".jsonl": "file",
    ".ndjson": "file",
    ".json": "file",
    ".parquet": "file",
    ".gz": "gzip",
    ".zip": "zip",
}
_UNSUPPORTED_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".h5", ".hdf5", ".npz", ".tar", ".db")
_SUGGESTED_NAMES = {
    "jsonl": "NAME.jsonl or NAME.jsonl.gz",
    "chat": "NAME.jsonl or NAME.jsonl.gz",
    "completions": "NAME.jsonl or NAME.jsonl.gz",
    "parquet": "NAME.parquet",
}


def format_and_container(path: Path, format_name: str | None) -> tuple[Format, Container]:
    """A name with no known suffix is a folder."""
    suffix = path.suffix.lower()
    is_parquet = ".parquet" in map(str.lower, path.suffixes[-2:]) and suffix != ".zip"
    chosen = parse_format(format_name or ("parquet" if is_parquet else "jsonl"))
    if path == STANDARD_OUTPUT:
        return chosen, "zip" if chosen == "minari" else "file"
    container = _CONTAINERS.get(suffix, "folder")
    fits = suffix == ".parquet" if chosen == "parquet" else chosen != "minari" and not is_parquet
    if suffix in _UNSUPPORTED_SUFFIXES or (container in ("file", "gzip") and not fits):
        names = "".join(f"{name}, " for name in [_SUGGESTED_NAMES.get(chosen)] if name)
        raise ArenaError(
            "invalid_arguments", f"{path} is no name for a {chosen} export. Use {names}NAME.zip or a folder."
        )
    return chosen, container


def require_other_than(path: Path, inputs: Iterable[Path]) -> None:
    """By identity, so that a link counts, and so does standard output that a shell has sent to an input."""
    try:
        output = os.fstat(sys.stdout.fileno()) if path == STANDARD_OUTPUT else path.stat()
    except OSError:
        return
    for one in inputs:
        with suppress(OSError):
            if os.path.samestat(output, one.stat()):
                raise ArenaError("invalid_arguments", f"{one} is also being read. Choose another name for the output.")


def write_export(export: Export, path: Path, *, force: bool) -> None:
    """`force` replaces a file. A folder that holds anything is never touched."""
    with os_errors_as("unavailable", f"Cannot write {path}"):
        if path == STANDARD_OUTPUT:
            _write_to_standard_output(export)
            return
        is_folder = export.spec.container == "folder"
        _require_free(path, is_folder=is_folder, force=force)
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, since a rename is atomic only within one file system. Hidden, so that readers skip it.
        with tempfile.TemporaryDirectory(prefix=".arena-export-", dir=target.parent) as scratch:
            partial = Path(scratch) / "partial"
            if is_folder:
                export.to_folder(partial)
            else:
                with partial.open("wb") as file:
                    export.to_stream(file, Path(scratch))
            for written in [*partial.rglob("*"), partial]:
                flush_path(written)
            _require_free(path, is_folder=is_folder, force=force)
            partial.replace(target)
        flush_path(target.parent)


def _write_to_standard_output(export: Export) -> None:
    if sys.stdout.isatty() and export.spec.format in ("parquet", "minari"):
        raise ArenaError("invalid_arguments", "This format is not text. Name a file with -o, or use a pipe.")
    with tempfile.TemporaryDirectory(prefix="arena-export-") as scratch:
        export.to_stream(sys.stdout.buffer, Path(scratch))
    sys.stdout.buffer.flush()


def _require_free(path: Path, *, is_folder: bool, force: bool) -> None:
    if not path.exists():
        return
    if path.is_dir():
        if not is_folder or any(path.iterdir()):
            raise ArenaError("invalid_arguments", f"{path} is a folder that is in use. Choose a new name.")
        if path.samefile(Path.cwd()):
            raise ArenaError("invalid_arguments", "An export cannot take the current folder's place. Name a new one.")
    elif is_folder or not path.is_file():
        raise ArenaError("invalid_arguments", f"{path} exists. Choose another name, or - for standard output.")
    elif not force:
        raise ArenaError("invalid_arguments", f"{path} exists. Choose another name, or pass --force to replace it.")
