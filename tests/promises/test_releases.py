"""What each release stored opens whole. A failure is mended in the product or by a migration, never in releases/."""

import gzip
import json
from contextlib import closing
from dataclasses import replace

import pytest

from arena_server.checks.depth import DEPTHS
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.resolver import find_game, stored_edition
from arena_server.data.exports.code import CodeFinder
from arena_server.data.ratings.ladder import Ladders
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from tests.promises import record
from tests.promises.questions import RELEASES, THIS_RELEASE, answer, changes, row_counts, succeeds, unpack
from tests.support.exports import rows_of
from tests.support.games import released_source
from tests.support.server import Server

VERSIONS = sorted(path.name for path in RELEASES.iterdir())


@pytest.fixture(params=VERSIONS)
def release(request, tmp_path):
    return unpack(RELEASES / request.param, tmp_path / "release")


def ask_again(release, topic, server=None):
    questions = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))[topic]
    assert questions
    for question in questions:
        then = question.pop("answer")
        assert list(changes(then, answer(question, release, server))) == [], question


def assert_exports_the_archive(release, *store):
    succeeds("export", "-o", release / "again.jsonl", "--force", "--data", release / "data", *store)
    assert list(changes(rows_of(release / "games.jsonl"), rows_of(release / "again.jsonl"))) == []


def test_the_store_opens_whole_ten_years_on_and_its_live_match_plays_on(release, tmp_path, monkeypatch):
    """The server's clock is put forward, so that whatever would expire as the fixture ages does so today."""
    (tmp_path / "sitecustomize.py").write_text("import time\nnow = time.time\ntime.time = lambda: now() + 3.2e8\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    before = row_counts(release / "data" / "arena.db")
    assert_exports_the_archive(release)
    with Server(release / "data") as server:
        ask_again(release, "store", server)
    succeeds("export", "-o", release / "after.jsonl", "--data", release / "data")
    *_, played_on = (row for row in rows_of(release / "after.jsonl") if row["type"] == "episode")
    assert int(played_on["ended_at"][:4]) >= int(played_on["started_at"][:4]) + 10
    after = row_counts(release / "data" / "arena.db")
    assert [name for name, count in before.items() if after.get(name, 0) < count] == []


def copy_to_postgres(release, postgres):
    url = postgres.new_database()
    copied = succeeds("copy-store", url, "--data", release / "data", "--json").json["rows"]
    stored = row_counts(release / "data" / "arena.db")
    assert {"alembic_version": 1, **copied} == dict.fromkeys(copied, 0) | stored  # Later tables are empty.
    return url


def test_the_store_copies_into_postgres(release, postgres):
    assert_exports_the_archive(release, "--database", copy_to_postgres(release, postgres))


@pytest.mark.slow
def test_the_copy_in_postgres_plays_on(release, postgres, monkeypatch):
    monkeypatch.setenv("ARENA_DATABASE", copy_to_postgres(release, postgres))
    (release / "data" / "arena.db").unlink()
    with Server(release / "data") as server:
        ask_again(release, "store", server)


def test_exports_load_to_the_same_transitions(release):
    ask_again(release, "loader")


def test_exports_verify_and_import(release):
    ask_again(release, "exports")
    assert_exports_the_archive(release, "--database", f"sqlite:///{release}/elsewhere/arena.db")


def test_old_matches_of_a_shipped_game_keep_their_ladder_in_an_upgraded_store_and_in_a_new_one(release, worker):
    upgraded, new = (sqlite_url(release / name / "arena.db") for name in ("data", "new"))
    with closing(Store(upgraded)) as store:
        before = Ladders(store).of("kuhn_poker")
        install_shipped_games(store.environments, worker)
    succeeds("import", release / "export.zip", "--data", release / "new")
    shipped = find_game("kuhn_poker")

    assert before["rows"]
    for url in (upgraded, new):
        with closing(Store(url)) as store:
            edition = stored_edition(store, "kuhn_poker")
            assert (edition.number, edition.spec) == (shipped.revision, shipped.spec)
            assert stored_edition(store, "kuhn_poker@1").spec.source == released_source("kuhn_poker")
            ladder = Ladders(store).of("kuhn_poker")
            assert (ladder["rows"], ladder["shared_table"]) == (before["rows"], before["shared_table"])


def test_the_code_of_every_released_shipped_game_is_found_without_a_store():
    """A JSONL export names a shipped game by its hash alone. Before editing one, keep its released source findable."""
    released = json.loads((RELEASES.parent / "shipped_code.json").read_text())
    with closing(CodeFinder(None)) as finder:
        for game, hashes in released.items():
            assert [finder.spec({"id": game, "revision": 1, "code_hash": one}).code_hash for one in hashes] == hashes


def test_proofs_give_the_same_verdicts_and_the_receipt_the_same_tape(release):
    ask_again(release, "proofs")
    tape = succeeds("tape", release / "receipt.json").json
    assert list(changes(json.loads((release / "tape.json").read_text()), tape)) == []


def test_the_game_plays_the_same(release, monkeypatch):
    monkeypatch.setenv("ARENA_DATA", str(release / "elsewhere"))
    ask_again(release, "game")
    options = ["--seats", "mcts:easy,random", "--episodes", 1, "--seed", 0, "--workers", 1, "--json"]
    played = succeeds("selfplay", release / "game.js", *options, "-o", release / "search.jsonl").json
    assert (played["by_end_reason"], played["fallbacks"]) == ({"terminal": 1}, {})


@pytest.mark.sweep(f"{VERSIONS[0]}-quick")
@pytest.mark.parametrize("depth", ["quick", "full"])
def test_the_game_passes_the_checks(release, depth):
    succeeds("validate", release / "game.js", "--data", release / "elsewhere", *["--quick"] * (depth == "quick"))


def test_no_row_passes_for_a_persons_play_and_no_file_names_a_local_path(release):
    labels = [
        row["environment"]["name"] if row["study"] else seat["label"]  # A participant's seat takes no label.
        for row in rows_of(release / "games.jsonl")
        for seat in row.get("seats", ())
        if seat["player_type"] == "human"
    ]
    assert labels
    assert all(label.startswith("Scripted fixture") for label in labels)
    assert list(record.local_paths(release)) == []


def test_this_version_is_recorded_with_every_table_and_is_not_overwritten(tmp_path):
    assert THIS_RELEASE.exists(), "Run: python -m tests.promises.record"
    with pytest.raises(SystemExit, match="--replace"):
        record.main([])
    current = unpack(THIS_RELEASE, tmp_path / "release")
    assert list(record.gaps(current / "data" / "arena.db", current / "games.jsonl")) == []


def test_the_recorder_names_what_was_left_out(tmp_path):
    succeeds("import", RELEASES / VERSIONS[0] / "export.zip", "--data", tmp_path)
    (tmp_path / "few.jsonl").write_text(f'{{"end_reason": "terminal", "label": "{RELEASES}"}}\n')
    missing = list(record.gaps(tmp_path / "arena.db", tmp_path / "few.jsonl"))
    assert {"The table `audits` is empty.", "No match ended by `timeout`."} <= set(missing)
    assert any(line.startswith("few.jsonl names") for line in record.local_paths(tmp_path))


@pytest.mark.parametrize(
    ("now", "said"),
    [
        ({"a": [1, {"b": None, "new": 0}], "new": 0}, []),
        ({"a": [1, {}]}, ["the answer.a[1].b is missing"]),
        ({"a": [True, {"b": None}]}, ["the answer.a[0] was 1, and is True"]),
        ({"a": [1]}, ["the answer.a was [1, {'b': None}], and is [1]"]),
    ],
)
def test_an_answer_may_gain_keys_and_lose_nothing(now, said):
    assert list(changes({"a": [1, {"b": None}]}, now)) == said


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_recorder_still_works(tmp_path, monkeypatch):
    """Here its game is published on a small sample, since the recorder is under test and the checks are not."""
    monkeypatch.setitem(DEPTHS, "full", replace(DEPTHS["quick"], cpu_seconds=DEPTHS["full"].cpu_seconds))
    record.record(tmp_path / "new")
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == sorted(
        path.name for path in THIS_RELEASE.iterdir()
    )
