"""A backup is a data folder of its own, so restoring it is serving it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from arena_server.data.store.backup import write_snapshot
from arena_server.data.store.health import inspecting, require_store
from arena_server.data.store.urls import sqlite_url
from arena_server.disk import flush_path
from arena_server.errors import ArenaError, os_errors_as
from arena_server.server.operating.folder import DATABASE, MODELS, secret_files


@dataclass(frozen=True)
class Backup:
    path: str
    rows: dict[str, int]
    files: list[str]
    bytes: int


def back_up(database_url: str, data: Path, models: Path | None, path: Path) -> Backup:
    """The folder appears whole, verified and on disk, or not at all."""
    require_store(database_url)
    with os_errors_as("unavailable", f"Cannot write {path}"):
        target = path.expanduser().resolve()
        _require_free(target)
        # Beside the target, since a rename is atomic only within one file system.
        with tempfile.TemporaryDirectory(prefix=".arena-backup-", dir=target.parent) as scratch:
            (draft := Path(scratch) / "draft").mkdir(mode=0o700)
            write_snapshot(database_url, draft / DATABASE)
            # After the rows, so that the key of every proof among them is there.
            _copy_files(data, models, draft)
            rows = _verified_counts(draft / DATABASE)
            sizes = {str(file.relative_to(draft)): file.stat().st_size for file in draft.rglob("*") if file.is_file()}
            for written in [*draft.rglob("*"), draft]:
                flush_path(written)
            draft.rename(target)  # It fails if another backup has taken the name meanwhile.
        flush_path(target.parent)
    return Backup(str(target), rows, sorted(sizes), sum(sizes.values()))


def _require_free(target: Path) -> None:
    if not target.parent.is_dir():
        # The parent is not created, because it may be a disk that is not mounted.
        raise ArenaError("invalid_arguments", f"There is no folder {target.parent}. Make it, or check the path.")
    if target.exists():
        example = target / "$(date +%F)" if target.is_dir() and not (target / DATABASE).exists() else f"{target}-2"
        raise ArenaError("invalid_arguments", f"{target} exists. A backup needs a new name, such as {example}")


def _copy_files(data: Path, models: Path | None, draft: Path) -> None:
    sources = {file.relative_to(data): file for file in secret_files(data)}
    for name, source in (sources | ({Path(MODELS): models} if models else {})).items():
        with os_errors_as("unavailable", f"Cannot read {source}"):
            content = source.read_bytes()
        (draft / name).parent.mkdir(mode=0o700, exist_ok=True)
        (draft / name).touch(mode=0o600)
        (draft / name).write_bytes(content)


def _verified_counts(file: Path) -> dict[str, int]:
    with inspecting(sqlite_url(file)) as copy:
        if faults := copy.faults():
            advice = "Run `arena doctor` on the store, and keep your earlier backups."
            raise ArenaError(
                "checks_failed", f"The copy is not sound, so it was not kept: {'; '.join(faults)}. {advice}"
            )
        return copy.counts()
