"""Checks that the files at a SQLite database's path are still the ones that this process writes to.

SQLite keeps writing to files that have been deleted or replaced, and reports success. Their inodes show that. A file
that is overwritten keeps its inode, so each commit also raises a serial number in the header, which an older copy or
another store does not have.
"""

import logging
import os
import secrets
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

logger = logging.getLogger(__name__)

_SERIALS = 2**31  # They wrap around.
_MOST_COMMITS_IN_WAL = 2**24


class _Header(NamedTuple):
    serial: int
    schema: int  # VACUUM raises it, so it tells a backup from the file that it was made from.


class _Stat(NamedTuple):
    inode: tuple[int, int]
    size: int
    changed: int


def _stat(path: str) -> _Stat | None:
    try:
        found = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror) from None
    return _Stat((found.st_dev, found.st_ino), found.st_size, found.st_ctime_ns)


def _same_file(one: _Stat | None, other: _Stat | None) -> bool:
    return (one and one.inode) == (other and other.inode)


def _serial(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _header(connection: sqlite3.Connection) -> _Header:
    return _Header(_serial(connection), connection.execute("PRAGMA schema_version").fetchone()[0])


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR_SHORT_READ)
    return error.sqlite_errorcode in damage


class SqliteFiles:
    """Only `is_in_place` may be called from several threads at once."""

    def __init__(self, path: Path, writer: sqlite3.Connection) -> None:
        self._writer = writer
        self._uri = path.as_uri()
        self._paths = [str(path), f"{path.resolve()}-wal", f"{path.resolve()}-shm"]
        # Read-only, so that it neither checkpoints nor deletes anything when it is the last to close.
        self._reader = sqlite3.connect(f"{self._uri}?mode=ro", uri=True, timeout=30, check_same_thread=False)
        self._serial = _serial(self._reader)
        self._seen = [_stat(name) for name in self._paths]
        self._checkpointed = self._checkpointed_header()

    @property
    def wal_bytes(self) -> int:
        return self._seen[1].size if self._seen[1] else 0

    def is_in_place(self) -> bool:
        return _same_file(_stat(self._paths[0]), self._seen[0])

    def count_commit(self) -> int:
        """Call it inside the transaction, and give the result to `check` once that has committed."""
        serial = (self._serial + 1) % _SERIALS if self._serial else secrets.randbelow(_SERIALS)
        self._writer.execute(f"PRAGMA user_version = {serial}")
        return serial

    def check(self, committed: int | None = None) -> str | None:
        """What has happened to the files, if a restart would not find what is written now. Then stop using them."""
        found = [_stat(name) for name in self._paths]
        in_place = list(map(_same_file, found, self._seen))
        wal_untouched = committed is not None or found[1] == self._seen[1]
        if committed is not None:
            self._serial = committed
        if in_place[0] and found[0] != self._seen[0] and not self._database_is_ours():
            if in_place[1] and wal_untouched:
                self._set_wal_aside()
            return "overwritten"
        if committed is None and not self._wal_is_ours(reread=not wal_untouched):
            return "overwritten"
        if all(in_place):
            self._seen = found
            return None
        if in_place[0] and found[1] and not in_place[1]:
            return "replaced"  # That WAL would be applied on top of whatever was checkpointed now.
        # The files are still open, so this reaches the database wherever it has gone.
        with suppress(sqlite3.Error):
            self._writer.rollback()
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        if in_place[1] and not in_place[0]:
            self._set_wal_aside()
        return "deleted or moved" if None in found else "replaced"

    def close(self) -> None:
        self._reader.close()

    def _checkpointed_header(self) -> _Header:
        """Of the database file without its WAL. Closing a plain `open` of it would drop SQLite's locks."""
        with closing(sqlite3.connect(f"{self._uri}?immutable=1", uri=True)) as alone:
            alone.execute("PRAGMA writable_schema = ON")  # In mid-checkpoint the file may be shorter than it says.
            return _header(alone)

    def _database_is_ours(self) -> bool:
        """A checkpoint, by any process, leaves a header between the last one and the live one."""
        try:
            last, found, live = self._checkpointed, self._checkpointed_header(), _header(self._writer)
        except sqlite3.DatabaseError as error:
            if _is_damage(error):
                return False
            raise
        behind, was_behind = ((live.serial - header.serial) % _SERIALS for header in (found, last))
        self._checkpointed = found
        is_between = found.serial == last.serial or behind < min(was_behind, _MOST_COMMITS_IN_WAL)
        return is_between and last.schema <= found.schema <= live.schema

    def _wal_is_ours(self, *, reread: bool) -> bool:
        """Other processes' commits only raise the serial."""
        try:
            if reread:
                self._reader.execute("PRAGMA shrink_memory")  # Empties its cache.
            serial = _serial(self._reader if reread else self._writer)
        except sqlite3.DatabaseError as error:
            if _is_damage(error):
                return False
            raise
        last, self._serial = self._serial, serial
        return not last or (serial != 0 and (serial - last) % _SERIALS < _SERIALS // 2)

    def _set_wal_aside(self) -> None:
        """SQLite would apply it to whichever database is at the path, and corrupt that."""
        wal, index = map(Path, self._paths[1:])
        with suppress(FileNotFoundError):  # Another server was first.
            if wal.stat().st_size:
                kept = wal.rename(f"{wal}.{time.time_ns()}")
                logger.error("The old database's latest commits are in its WAL, which is now %s.", kept)
            else:
                wal.unlink()
            if _same_file(_stat(str(index)), self._seen[2]):
                index.unlink()
