"""Another program changes a SQLite store's files while it is open."""

import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest
from websockets.exceptions import ConnectionClosed

from arena_server.data.store import Store
from arena_server.data.store.backup import write_snapshot
from arena_server.data.store.urls import sqlite_url
from arena_server.errors import ArenaError
from arena_server.server.matches.tables import Tables
from arena_server.wakeups import Wakeups
from tests.support.server import Server, eventually


def shell(command, folder):
    """In another process, since closing a file in this one would drop SQLite's locks on it."""
    subprocess.run(["sh", "-ec", command], cwd=folder, check=True)


def opened(file):
    return closing(Store(sqlite_url(file)))


def add_tables(store, count):
    for _ in range(count):
        Tables(store.tables, Wakeups()).create()


def tables_in(file):
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT count(*) FROM tables").fetchone()[0]


@pytest.fixture
def store(tmp_path):
    """It has 5 tables. `copy` was made with 1 while it was closed, `backup` with 2, and `live` with 3."""
    file = tmp_path / "data" / "arena.db"
    with opened(file) as store:
        add_tables(store, 1)
    shell("cp -r data copy; mkdir backup", tmp_path)
    with opened(file) as store:
        add_tables(store, 1)
        write_snapshot(sqlite_url(file), tmp_path / "backup" / "arena.db")
        add_tables(store, 1)
        shell("cp -r data live", tmp_path)
        add_tables(store, 2)
        yield store


@pytest.mark.parametrize(
    ("command", "fate", "left"),
    [
        ("rm -r data", "deleted or moved", {}),
        ("rm data/arena.db", "deleted or moved", {}),
        ("rm data/arena.db-wal", "deleted or moved", {"data": 5}),
        ("rm data/arena.db-shm", "deleted or moved", {"data": 5}),
        ("mv data old", "deleted or moved", {"old": 5}),
        ("mkdir old; mv data/arena.db old", "deleted or moved", {"old": 5}),
        ("mv data old; mv backup data", "deleted or moved", {"old": 5, "data": 2}),
        ("mv data old; mv live data", "replaced", {"old": 5, "data": 3}),
        ("mv backup/arena.db data", "replaced", {"data": 2}),
        ("mv live/arena.db-wal data", "replaced", {"data": 3}),
        ("cp backup/arena.db data", "overwritten", {"data": 2}),
        ("cp -p copy/arena.db data", "overwritten", {"data": 1}),
        ("cp live/* data", "overwritten", {"data": 3}),
        ("cp live/arena.db-wal data", "overwritten", {"data": 3}),
    ],
)
def test_no_write_is_acknowledged_and_what_is_there_is_not_damaged(store, tmp_path, caplog, command, fate, left):
    shell(command, tmp_path)
    for _ in range(2):
        with pytest.raises(ArenaError, match=f"was {fate} while it ran"):
            add_tables(store, 1)
    with pytest.raises(ArenaError, match=fate):
        store.tables.find("agent_key", "k")
    store.close()
    assert caplog.text.count(f"Restart the server. It was at {tmp_path}/data/arena.db") == 1
    assert {name: tables_in(tmp_path / name / "arena.db") for name in left} == left
    assert "data" in left or not list(tmp_path.glob("data/*"))


def test_a_write_that_is_under_way_is_not_acknowledged(store, tmp_path):
    def write(connection):
        connection.exec_driver_sql("DELETE FROM tables")
        shell("cp backup/arena.db data", tmp_path)

    with pytest.raises(ArenaError, match="overwritten"):
        store.database.atomically(write)
    assert tables_in(tmp_path / "data" / "arena.db") == 2


def test_closing_does_not_write_into_a_restored_file(store, tmp_path):
    shell("cp backup/arena.db data", tmp_path)
    store.close()
    shell("cmp backup/arena.db data/arena.db", tmp_path)
    assert tables_in(tmp_path / "data" / "arena.db") == 2


def test_a_backup_of_this_very_moment_is_told_from_the_store(tmp_path):
    with opened(tmp_path / "arena.db") as store:
        add_tables(store, 1)
        write_snapshot(store.database.url, tmp_path / "backup.db")
        shell("cp backup.db arena.db", tmp_path)
        with pytest.raises(ArenaError, match="overwritten"):
            add_tables(store, 1)


def test_a_new_connection_makes_no_empty_database(store, tmp_path):
    shell("rm data/*", tmp_path)
    with ExitStack() as readers, pytest.raises(ArenaError):
        [readers.enter_context(store.database.reading()) for _ in range(5)]
    assert list(tmp_path.glob("data/*")) == []


def test_other_writers_checkpoints_and_maintenance_are_no_loss(store, tmp_path):
    file = tmp_path / "data" / "arena.db"
    with opened(file) as other:
        add_tables(other, 2)
    add_tables(store, 1)
    for statement in ("PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM", "PRAGMA wal_checkpoint", "ANALYZE"):
        with closing(sqlite3.connect(file)) as connection:
            connection.execute(statement).fetchall()
        store.database.check()
        shell("touch data/*; chmod 600 data/*", tmp_path)
        add_tables(store, 1)
    assert tables_in(file) == 12


def test_the_caller_the_page_healthz_and_the_log_say_why(tmp_path):
    why = "The server's database was deleted or moved while it ran, so it can save nothing. Restart the server."
    with Server(tmp_path / "data") as server:
        agent, client = server.table(), server.client()
        person, kept = agent.person(), agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
        with person.socket() as socket:
            socket.recv(30)
            server.data.rename(tmp_path / "moved")
            server.data, server.log = tmp_path / "moved", tmp_path / "moved" / "server.log"
            health = client.get("/healthz")
            with pytest.raises(ConnectionClosed):
                eventually(lambda: not socket.recv(30))
        assert (health.status_code, health.json()["error"]["message"]) == (503, why)
        assert agent.refused("start_match", environment="tic_tac_toe") == {"code": "unavailable", "message": why}
        assert client.post(agent.mcp_url, json={}).json()["error"]["message"] == why
        assert "so it can save nothing" in client.get("/", headers={"Accept": "text/html"}).text
        assert client.get("/.well-known/jwks.json").status_code == 503
        with pytest.raises(ConnectionClosed, match=why):
            person.state()
    assert why in server.log.read_text()
    assert not (tmp_path / "data").exists()
    with opened(tmp_path / "moved" / "arena.db") as store:
        assert store.matches.get(kept["match_id"])
