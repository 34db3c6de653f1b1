import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.server import ARENA


def arena_json(*words, status=0, before=(), **options):
    """`before` is a command that ends by running the rest."""
    done = subprocess.run([*before, ARENA, *map(str, words), "--json"], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def on_small_disk(folder, size, then=":"):
    """A real file system of that size on `folder`, which only the command sees. `then` runs before it is gone."""
    script = f'mount -t tmpfs -o size={size} small "$0" || exit; "$@"; status=$?; {then}; exit $status'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]
    if not shutil.which("unshare") or subprocess.run([*command[:5], script.partition(";")[0], folder]).returncode:
        pytest.skip("This system lets no process mount a file system of its own")
    return command


def without_privileges():
    """Root could write anywhere."""
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def change(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(statement)


def spoil_a_page(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        ((page,),) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'revisions'")
        ((size,),) = connection.execute("PRAGMA page_size")
    with file.open("r+b") as opened:
        opened.seek((page - 1) * size)
        opened.write(b"\xff" * size)
