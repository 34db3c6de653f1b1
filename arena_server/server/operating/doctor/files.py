"""The data folder: whether the server can write there, and who else can read it."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from arena_server import limits
from arena_server.data.proofs import Keyring
from arena_server.data.store.urls import is_postgres, sqlite_file
from arena_server.disk import flush
from arena_server.errors import ArenaError
from arena_server.server.operating.doctor.lines import Line
from arena_server.server.operating.folder import secret_files

_LEAST_FREE_BYTES = 32 * limits.MIB
_AMPLE_FREE_BYTES = 1024 * limits.MIB
_AS_ITS_USER = "Run this as the server's user, and give the folder and all in it to that user."


def check(data: Path, database_url: str, models: Path | None) -> Iterator[Line]:
    file = None if is_postgres(database_url) else sqlite_file(database_url).absolute()
    database = [file, Path(f"{file}-wal"), Path(f"{file}-shm")] if file else []
    try:
        yield _folder(data, database)
        yield _disk(file.parent if file else data)
        yield _permissions([*secret_files(data), *filter(Path.exists, database)], models)
        yield _signing_keys(Keyring(data))
    except OSError as error:
        yield Line("data_folder", "fail", f"Cannot look at {error.filename}: {error.strerror}.", _AS_ITS_USER)


def _nearest(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _folder(data: Path, database: list[Path]) -> Line:
    place = _nearest(data)
    try:
        # The file has no name, so it cannot be left behind.
        with tempfile.TemporaryFile(dir=place, buffering=0) as probe:
            probe.write(b"probe")
            flush(probe.fileno())
    except OSError as error:
        advice = f"{_AS_ITS_USER} Or name another with --data."
        return Line("data_folder", "fail", f"Cannot write in {place}: {error.strerror}.", advice)
    if locked := [str(file) for file in database if file.exists() and not os.access(file, os.W_OK)]:
        return Line("data_folder", "fail", f"Cannot write {', '.join(locked)}.", _AS_ITS_USER)
    if place != data:
        advice = "`arena serve` will make it. If you expected one, name it with --data."
        return Line("data_folder", "warn", f"{data} does not exist.", advice)
    return Line("data_folder", "ok", f"{data} can be written.")


def _disk(folder: Path) -> Line:
    free = shutil.disk_usage(_nearest(folder)).free
    found = f"{free / limits.MIB:,.0f} MiB are free for {folder}."
    if free >= _AMPLE_FREE_BYTES:
        return Line("disk", "ok", found)
    advice = "Make room. On a full disk, every move is refused."
    return Line("disk", "warn" if free >= _LEAST_FREE_BYTES else "fail", found, advice)


def _permissions(secrets: list[Path], models: Path | None) -> Line:
    if exposed := [str(file) for file in secrets if file.stat().st_mode & 0o077]:
        found = "Other users can read or change files that hold keys or live matches' secrets."
        return Line("permissions", "fail", found, f"Run: chmod 600 {shlex.join(exposed)}")
    if models and models.exists() and models.stat().st_mode & 0o002:
        found = "Other users can change the file that says where the models' keys are sent."
        return Line("permissions", "fail", found, f"Run: chmod 600 {shlex.quote(str(models))}")
    found = f"Only their owner can read {', '.join(file.name for file in secrets)}."
    return Line("permissions", "ok", found if secrets else "There are no secrets here yet.")


def _signing_keys(keyring: Keyring) -> Line:
    if not keyring.exists():
        return Line("signing_keys", "ok", "There are none yet. Whatever signs first will make one.")
    try:
        active, *retired = keyring.jwks()["keys"]
    except ArenaError as error:
        return Line("signing_keys", "fail", "They cannot be used, so no game can be published.", error.message)
    return Line("signing_keys", "ok", f"Key {active['kid']} signs, and {len(retired)} are retired.")
