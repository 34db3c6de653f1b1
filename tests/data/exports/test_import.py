import hashlib
import shutil
import sqlite3
from contextlib import closing

import pytest

from arena_server.data.exports import importing
from arena_server.data.store.episodes import EpisodeStore
from arena_server.errors import ArenaError
from tests.support.exports import rows_of, run, write_rows
from tests.support.games import shipped_source


def query(data, sql, *parameters):
    with closing(sqlite3.connect(data / "arena.db")) as database:
        return database.execute(sql, parameters).fetchall()


def dump(data):
    with closing(sqlite3.connect(data / "arena.db")) as database:
        return list(database.iterdump())


def test_twice_is_harmless_and_it_comes_out_as_it_went_in(night, archive, tmp_path):
    packed, store = night.export(tmp_path / "night.zip"), tmp_path / "store"
    assert run("import", packed, archive).output == "Imported 67 matches. Already there: 67.\n"
    before = dump(store)
    assert run("import", packed).output == "Imported 0 matches. Already there: 67.\n"
    assert dump(store) == before
    shutil.copytree(night.data / "keys", store / "keys")  # With the same key, even the proof is the same.
    assert run("export", "-o", tmp_path / "again").status == 0
    for path in filter(lambda path: path.is_file(), archive.parent.rglob("*")):
        assert (tmp_path / "again" / path.relative_to(archive.parent)).read_bytes() == path.read_bytes()
    of_draft = run("export", "--environment", night.draft, "--revision", 1, "-o", tmp_path / "draft.jsonl", "--json")
    assert of_draft.json["episodes"] == 2
    kinds = (
        "SELECT json_extract(document, '$.seats[0].kind', '$.seats[1].kind') FROM matches WHERE ended_at ORDER BY id"
    )
    assert query(store, kinds) == query(night.data, kinds)
    for table, columns in (("results", "*"), ("steps", "match_id, number, seat, interface, turn_reward, document")):
        sql = f"SELECT {columns} FROM {table} WHERE match_id != ? ORDER BY 1, 2"
        assert query(store, sql, night.ids["live"]) == query(night.data, sql, night.ids["live"])


def test_a_bad_file_changes_nothing(night, archive, tmp_path):
    rows = [row for row in rows_of(archive) if row["match_id"] in (night.ids["person"], night.ids["joint"])]
    good, store = write_rows(tmp_path / "good.jsonl", rows[4:]), tmp_path / "store"
    rows[-1]["rationale"] = "put in later"
    other = write_rows(tmp_path / "other.jsonl", rows)
    rows[-1]["reward"] = 3.0
    assert run("import", write_rows(tmp_path / "wrong.jsonl", rows)).status == 1
    assert run("import", good, other).status == 1
    assert run("import", write_rows(tmp_path / "no-code.jsonl", rows_of(archive))).status == 2
    assert not store.exists()
    assert run("import", good).status == 0
    before, ran = dump(store), run("import", other)
    assert (ran.status, dump(store)) == (1, before)
    assert f"other.jsonl:5: match {night.ids['joint']} has the id of a match in the store" in ran.output


def test_a_store_that_fails_midway_says_what_went_in(archive, tmp_path, monkeypatch):
    add, calls = EpisodeStore.add, []

    def fills_up(store, group):
        calls.append(len(group))
        if len(calls) == 2:
            raise ArenaError("unavailable", "The disk is full.")
        return add(store, group)

    monkeypatch.setattr(EpisodeStore, "add", fills_up)
    monkeypatch.setattr(importing, "_ROWS_PER_TRANSACTION", 100)
    failed = run("import", archive, "--json")
    assert (failed.status, failed.json["added"]) == (2, calls[0])
    assert query(tmp_path / "store", "SELECT count(*) FROM matches") == [(calls[0],)]
    assert run("import", archive, "--json").json["added"] == 67 - calls[0]


@pytest.mark.parametrize("revision", [2, 3])
def test_other_code_under_a_local_id_replays_and_is_neither_published_nor_rated(
    night, archive, server, tmp_path, revision
):
    source = shipped_source("kuhn_poker") + f"// revision {revision} of another server\n"
    (tmp_path / "theirs.js").write_text(source)
    match_id = f"mtheirs{revision}"
    rows = [row | {"match_id": match_id} for row in rows_of(archive) if row["match_id"] == night.ids["person"]]
    rows[0]["environment"] |= {"code_hash": hashlib.sha256(source.encode()).hexdigest(), "revision": revision}
    agent = server.table()
    local = agent.get_environment(environment="kuhn_poker")
    assert run("import", write_rows(tmp_path / "a.jsonl", rows), "--data", server.data).status == 0

    assert server.episode(match_id) == (rows[0], rows[1:])
    assert rows[0]["environment"]["validated"]
    assert query(server.data, "SELECT validated FROM results WHERE match_id = ?", match_id) == [(0,), (0,)]
    assert agent.get_environment(environment="kuhn_poker") == local
    assert query(server.data, "SELECT revision FROM revisions WHERE environment_id = 'kuhn_poker'") == [(1,), (2,)]
    ((kept_as,),) = query(server.data, "SELECT environment_id FROM matches WHERE id = ?", match_id)
    assert agent.refused("start_match", environment=kept_as)["code"] == "not_found"
    assert kept_as not in [one["id"] for one in agent.list_environments(query="kuhn")["environments"]]

    here, there = agent.person(), night.person
    here.open_match(match_id=match_id)
    assert here.state()["match"]["rows"] == rows[1:]
    for turn in range(4):
        shown = there.replay_turn(match_id=night.ids["person"], seat=1, turn=turn)
        assert here.replay_turn(match_id=match_id, seat=1, turn=turn) == shown


@pytest.mark.parametrize("game", ["openspiel:kuhn_poker", "pettingzoo:tictactoe_v3"])
def test_self_play_of_another_librarys_game_verifies_and_imports(tmp_path, game):
    path = tmp_path / "games.jsonl"
    assert run("selfplay", game, "--episodes", 3, "--workers", 1, "-o", path).status == 0
    assert run("import", path).status == 0
    assert run("export", "--environment", game, "-o", tmp_path / "again.jsonl").status == 0
    assert (tmp_path / "again.jsonl").read_bytes() == path.read_bytes()
    rows = rows_of(path)
    rows[2]["observation"] = rows[1]["observation"]
    assert run("verify", write_rows(path, rows), "--json").json["difference"]["line"] == 3
