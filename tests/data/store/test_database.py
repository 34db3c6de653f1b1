import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from arena_server.data.store import Store, migrations, schema
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.decision import Decision
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup


def test_the_migrations_give_the_declared_schema(database_url):
    with closing(Store(database_url)) as store, store.database.transaction() as connection:
        # SQLite's rowid is a real column on PostgreSQL.
        options = {"include_name": lambda name, *_: name not in ("rowid", "matches_rowid_key")}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata) == []


def test_the_listed_versions_are_those_of_the_migrations():
    newest_first = ScriptDirectory(migrations.__path__[0]).walk_revisions()
    assert [script.revision for script in newest_first] == list(reversed(migrations.VERSIONS))


def test_a_store_that_is_up_to_date_opens_without_alembic(tmp_path):
    Store(url := sqlite_url(tmp_path / "arena.db")).close()
    script = f"import sys; from arena_server.data.store import Store; Store({url!r}); print('alembic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_sqlite_file_is_private_and_durable(tmp_path):
    path = tmp_path / "odd ?%20#" / "arena.db"
    with closing(Store(sqlite_url(path))) as store, store.database.transaction() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
    assert path.stat().st_mode & 0o077 == 0


def test_nobody_can_commit_during_a_checkpoint_and_the_wal_stays_small(tmp_path):
    """SQLite's WAL-reset bug needs a commit at the moment that a checkpoint starts."""
    could_commit = []

    def on_statement(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(tmp_path / "arena.db", timeout=0)) as other:
                try:
                    could_commit.append(bool(other.execute("BEGIN IMMEDIATE")))
                except sqlite3.OperationalError:
                    could_commit.append(False)

    with closing(Store(sqlite_url(tmp_path / "arena.db"))) as store:
        with store.database.reading() as pooled:
            pooled.connection.set_trace_callback(on_statement)
        for _ in range(20):
            with store.database.transaction() as connection:
                assert connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 0
                connection.exec_driver_sql("UPDATE identity SET id = hex(randomblob(300000))")
            assert (tmp_path / "arena.db-wal").stat().st_size < 6 * 2**20
    assert len(could_commit) > 2
    assert not any(could_commit)


def test_a_store_from_a_newer_release_is_refused(database_url):
    with closing(Store(database_url)) as store, store.database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ArenaError, match="newer release"):
        Store(database_url)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with pytest.raises(ArenaError, match="not a database"):
        Store(f"sqlite:///{tmp_path}/notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "my notes\n" * 100


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_move_that_cannot_be_stored_is_refused_whole(arena, caller):
    match = arena.seating.start(caller, arena.library.find(caller.table, "tic_tac_toe"), Setup(["agent", "random"]))
    before = arena.moves.look(caller, match.id)
    move = Decision("4", rationale="x" * 8000), before["revision"]

    def limit_pages(count):
        with arena.store.database.transaction() as connection:
            connection.exec_driver_sql(f"PRAGMA max_page_count = {count}")  # SQLite then reports a full disk.

    with arena.store.database.transaction() as connection:  # A migration can leave pages free.
        connection.exec_driver_sql("CREATE TABLE filler AS SELECT zeroblob(1000000)")
    limit_pages(1)
    with pytest.raises(ArenaError, match="Nothing changed"):
        arena.moves.act(caller, match.id, *move)
    assert arena.moves.look(caller, match.id) == before
    limit_pages(2**30)
    assert arena.moves.act(caller, match.id, *move)["duplicate"] is False


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_time_in_which_the_store_refused_moves_is_not_charged_to_the_seat(arena, caller):
    setup = Setup(["agent", "random"], move_seconds=60)
    match = arena.seating.start(caller, arena.library.find(caller.table, "tic_tac_toe"), setup)
    deadline = arena.match_service.clock.move_deadline(match)
    with pytest.raises(ArenaError), arena.store.database.transaction() as connection:
        connection.exec_driver_sql("SELECT * FROM a_table_that_is_gone")
    assert arena.match_service.clock.ending_by_time(match, deadline) is None
    assert arena.match_service.clock.ending_by_time(match, time.time() + 60).reason == "timeout"
