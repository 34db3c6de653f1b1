"""Opens a SQLite file for reading, also where nothing may be written."""

import os
import sqlite3
from pathlib import Path


def read_only_sqlite(path: Path) -> sqlite3.Connection:
    """`mode=ro` alone leaves a -wal and a -shm file beside a database in WAL mode, or fails if it cannot."""
    path = path.resolve()  # SQLite keeps those files beside a link's target.
    wal, shm, journal = (Path(f"{path}-{suffix}").exists() for suffix in ("wal", "shm", "journal"))
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    # A copy that has commits in its log, and no shared index of them. One connection can keep the index in memory.
    private_index = wal and not shm and not writable
    if private_index:
        options = "mode=ro&vfs=unix-none"
    elif wal or journal:
        options = "mode=ro"
    elif writable:
        options = "mode=rw"  # So that closing removes the two files again.
    else:
        options = "mode=ro&immutable=1"  # With no log, no server has it open.
    connection = sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=30, check_same_thread=False)
    if private_index:
        connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    return connection
