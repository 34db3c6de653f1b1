"""Commands that only read a store change nothing in it, and work where nothing can be written."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from arena_server.data.store import Store
from arena_server.data.store.reading import reading_store
from arena_server.data.store.urls import sqlite_url
from tests.support.exports import run

ROOT = Path(__file__).parents[3]
RELEASE = ROOT / "tests" / "promises" / "releases" / "0.1.0"
RUN_ALL = """import functools, json, sys, typer.testing
from tests.support.exports import run
typer.testing._get_command = functools.cache(typer.main.get_command)  # Building it takes longer than most commands.
print(json.dumps([[ran.status, ran.output] for ran in (run(*command) for command in json.loads(sys.argv[1]))]))"""


def released_backup(folder):
    folder.mkdir(parents=True)
    (folder / "arena.db").write_bytes(gzip.decompress((RELEASE / "data" / "arena.db.gz").read_bytes()))
    with closing(sqlite3.connect(folder / "arena.db")) as database:
        database.execute("PRAGMA journal_mode=DELETE")
    return folder


def backups(folder):
    """One of 0.1.0, one of this release, and one that has been served, which leaves it in WAL mode."""
    Store(sqlite_url((served := released_backup(folder / "served")) / "arena.db")).close()
    current = released_backup(folder / "current")
    Store(sqlite_url(current / "arena.db")).close()
    with closing(sqlite3.connect(current / "arena.db")) as database:
        database.execute("PRAGMA journal_mode=DELETE")
    return [released_backup(folder / "released"), current, served]


def reading_commands(data, output):
    alone = shutil.copy(RELEASE / "games.jsonl", output.parent / "alone.jsonl")  # Its code is only in the store.
    commands = [
        ["export", "-o", output / "games.jsonl"],
        ["verify", alone],
        ["study", "list"],
        ["gallery"],
        ["ladder", "kuhn_poker"],
        ["verify", RELEASE / "game.proof.json", "--trust", RELEASE / "keys.json"],
        ["verify", RELEASE / "export.zip", "--game", "kuhn_poker@1"],
        ["copy-store", sqlite_url(output / "copy.db")],
        ["backup", output / "backup"],
    ]
    return [[*map(str, command), "--data", str(data)] for command in commands]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_backup_is_left_as_it_was(tmp_path):
    for data in backups(tmp_path / "backups"):
        before = contents(data)
        for command in reading_commands(data, tmp_path / data.name):
            ran = run(*command)
            assert (ran.status, contents(data)) == (0, before), ran.output
        assert (tmp_path / data.name / "games.jsonl").read_bytes() == (RELEASE / "games.jsonl").read_bytes()


def test_a_store_of_an_older_schema_is_read_from_an_upgraded_copy(tmp_path):
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import create_engine

    engine = create_engine(url := sqlite_url(tmp_path / "arena.db"))
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "arena_server.data.store:migrations")
        command.upgrade(config, "0001")
    engine.dispose()
    before = contents(tmp_path)
    assert run("study", "list", "--database", url, "--json").json["studies"] == []  # That schema has no studies.
    assert contents(tmp_path) == before


def test_a_store_that_is_only_read_has_every_part_and_takes_no_write(tmp_path):
    with closing(Store(url := sqlite_url(tmp_path / "arena.db"))) as usual, reading_store(url) as store:
        assert vars(store).keys() == vars(usual).keys()
        with pytest.raises(RuntimeError, match="only for reading"):
            store.database.transaction()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The read-only mount is bubblewrap's.")
def test_backups_on_a_read_only_mount(tmp_path):
    folders = backups(mounted := tmp_path / "mounted")
    with closing(sqlite3.connect(released_backup(tmp_path / "live") / "arena.db", isolation_level=None)) as live:
        live.execute("PRAGMA journal_mode=WAL")
        live.execute("ALTER TABLE steps RENAME TO away")
        live.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        live.execute("ALTER TABLE away RENAME TO steps")  # So a reader that misses the log finds no steps.
        for name, left_out in (("crashed", "none"), ("without-index", "*-shm")):
            folders.append(shutil.copytree(tmp_path / "live", mounted / name, ignore=shutil.ignore_patterns(left_out)))
    commands = [command for data in folders for command in reading_commands(data, tmp_path / data.name)]
    commands.append(["export", "-o", str(tmp_path / "unsigned"), "--data", str(folders[0])])
    mount = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", mounted, mounted]
    results = json.loads(
        subprocess.check_output([*mount, sys.executable, "-c", RUN_ALL, json.dumps(commands)], cwd=ROOT)
    )
    assert [(command, output) for command, (status, output) in zip(commands, results, strict=True) if status] == []
    for data in folders:
        assert (tmp_path / data.name / "games.jsonl").read_bytes() == (RELEASE / "games.jsonl").read_bytes()
    assert f"It has no proof.json: {folders[0]} is read-only" in results[-1][1]
    assert "proof.json" not in (tmp_path / "unsigned" / "README.md").read_text()
