import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from arena_server.data.proofs.trust import KEYS_PATH
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.errors import ArenaError
from arena_server.server.operating.backup import back_up
from tests.server.operating.support import arena_json, change, on_small_disk, spoil_a_page
from tests.support.games import game_source
from tests.support.server import Server, eventually

ENDLESS = game_source(
    {"players": 1, "max_steps": 100_000}, step="state.n++; return { state, rewards: [0], terminal: false };"
)


def backed_up(data, path, models=None):
    return back_up(sqlite_url(data / "arena.db"), data, models, path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_serving_a_backup_from_mid_play_has_every_move_acknowledged_before_it(kind, request, tmp_path):
    database = ["--database", request.getfixturevalue("postgres").new_database()] if kind == "postgres" else []
    stop, acknowledged = threading.Event(), ([], [])

    def play(agent, moves):
        view = agent.start_match(environment=agent.draft(ENDLESS), seats=["agent"])
        while not stop.wait(0.02):
            action = "ab"[len(moves) % 3 == 0]
            view = agent.take_action(action=action, expected_revision=view["revision"], rationale=str(len(moves)))
            moves.append((action, str(len(moves))))

    with Server(tmp_path / "live", *database) as live, ThreadPoolExecutor() as threads:
        agents, keys = [live.table(), live.table()], live.client().get(KEYS_PATH).json()
        playing = [threads.submit(play, *pair) for pair in zip(agents, acknowledged, strict=True)]
        try:
            eventually(lambda: min(map(len, acknowledged)) >= 5)
            before = list(map(len, acknowledged))
            made = arena_json("backup", tmp_path / "backup", "--data", live.data, *database)
            assert sum(map(len, acknowledged)) > sum(before)
        finally:
            stop.set()
        [one.result() for one in playing]
    assert made["files"] == ["arena.db", "keys/signing-keys.json", "operator-token"]

    with Server(tmp_path / "backup") as restored:
        assert restored.client().get(KEYS_PATH).json()["keys"] == keys["keys"]
        found = 0
        for agent, moves, count in zip(agents, acknowledged, before, strict=True):
            agent.http = restored.client(headers=agent.http.headers)
            held = agent.move()["observation"]["n"] - 1
            steps = restored.episode(agent.leave_match()["match_id"])[1][:-1]
            assert held >= count
            assert [(step["action"], step["rationale"]) for step in steps] == moves[:held]
            found += held
        assert made["rows"]["steps"] == found


def test_a_backup_is_private_and_has_all_that_a_restore_needs(data, tmp_path):
    (data / "mcp-table-1").write_text("a table")
    (data / "server.log").write_text("not needed")
    (models := tmp_path / "elsewhere.toml").write_text("# none")
    made = backed_up(data, backup := tmp_path / "a b?#%20", models)
    assert made.files == ["arena.db", "keys/signing-keys.json", "mcp-table-1", "models.toml", "operator-token"]
    assert (made.rows["matches"], made.rows["steps"]) == (2, 4)
    assert {path.stat().st_mode & 0o777 for path in [backup, *backup.rglob("*")]} == {0o600, 0o700}
    assert (backup / "operator-token").read_text() == (data / "operator-token").read_text()
    assert backed_up(backup, tmp_path / "again").rows == made.rows


def test_a_store_of_another_release_is_copied_as_it_is(data, tmp_path):
    change(data / "arena.db", "UPDATE alembic_version SET version_num = '0001'")
    before = (data / "arena.db").read_bytes()
    assert backed_up(data, tmp_path / "backup").rows["steps"] == 4
    assert (data / "arena.db").read_bytes() == before


def test_a_wrong_path_changes_nothing(data, tmp_path):
    backed_up(data, tmp_path / "first")
    (tmp_path / "file").touch()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if data not in (path, *path.parents)}
    for source, path, problem in [
        (data, "first", "exists"),
        (data, "file", "exists"),
        (data, "file/backup", "no folder"),
        (data, "unmounted/backup", "no folder"),
        (data, "x" * 300, "Cannot write"),
        (tmp_path / "typo", "backup", "no store"),
    ]:
        with pytest.raises(ArenaError, match=problem):
            backed_up(source, tmp_path / path)
    assert before == {
        path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if data not in (path, *path.parents)
    }


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [(spoil_a_page, "malformed"), (lambda file: change(file, "DELETE FROM steps WHERE number = 2"), "stored steps")],
)
def test_a_damaged_store_gives_no_backup(data, tmp_path, spoil, problem):
    spoil(data / "arena.db")
    with pytest.raises(ArenaError, match=problem):
        backed_up(data, tmp_path / "backup")
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_full_disk_is_named_and_left_empty(kind, request, data, tmp_path):
    database = []
    if kind == "postgres":
        database = ["--database", request.getfixturevalue("postgres").new_database()]
        Store(database[1]).close()
    (disk := tmp_path / "disk").mkdir()
    small = on_small_disk(disk, "64k", then='ls -A "$0" > "$0.left"')
    failed = arena_json("backup", disk / "backup", "--data", data, *database, status=2, before=small)
    assert "full" in failed["error"]["message"]
    assert (tmp_path / "disk.left").read_text() == ""


@pytest.mark.slow
def test_postgres_is_neither_created_nor_migrated(postgres, data, tmp_path):
    url = postgres.new_database()
    with pytest.raises(ArenaError, match="no store"):
        back_up(url, data, None, tmp_path / "backup")
    with psycopg.connect(url, autocommit=True) as connection:
        assert not connection.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").fetchall()
        Store(url).close()
        connection.execute("UPDATE alembic_version SET version_num = '0001'")
    with pytest.raises(ArenaError, match="older release"):
        back_up(url, data, None, tmp_path / "backup")
    assert list(tmp_path.iterdir()) == [data]
