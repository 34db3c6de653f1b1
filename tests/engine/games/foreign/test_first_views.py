"""Matches that hold version 1 of the views. Release 0.1.0 made the files in released/, by scripted play.

The store has a short match of each game whose views have changed since, and a live one of Go fish.
"""

import json
import lzma
from pathlib import Path

import pytest

from arena_server.engine.games.foreign.libraries import openspiel_views
from tests.data.episodes.replays import replayed_positions
from tests.engine.games.foreign.support import load
from tests.promises.questions import changes, succeeds
from tests.support.exports import rows_of, run
from tests.support.server import Server

RELEASED = Path(__file__).with_name("released")


def unpacked(name, folder):
    (folder / name).write_bytes(lzma.decompress((RELEASED / f"{name}.xz").read_bytes()))
    (folder / name).chmod(0o600)
    return folder / name


@pytest.fixture
def export(tmp_path):
    return unpacked("games.jsonl", tmp_path)


def verify(rows, folder):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return run("verify", folder / "rows.jsonl", "--data", folder / "nowhere", "--json").json


def test_each_match_replays_with_the_views_that_it_logged(export):
    rows = rows_of(export)
    episodes = {row["match_id"]: row for row in rows if row["type"] == "episode"}
    games = {episode["environment"]["id"].partition(":")[2].partition("(")[0] for episode in episodes.values()}
    assert games >= {*openspiel_views._REVISED, "hanabi_v5"}
    for match_id, episode in episodes.items():
        steps = [row for row in rows if row["type"] == "step" and row["match_id"] == match_id]
        game = load(episode["environment"]["id"])
        replayed = replayed_positions(game, episode["seed"], len(episode["seats"]), steps)
        assert [replayed[step["turn"]].observations[step["seat"]] for step in steps] == [
            step["observation"] for step in steps
        ]
        assert replayed[-1].observations == episode["final_observations"]
        assert all(game.render(seen).html for seen in episode["final_observations"])


def test_the_export_verifies_and_imports_and_its_chats_hold_what_was_seen(export, tmp_path):
    data = ["--data", tmp_path / "data"]
    imported = succeeds("import", export, *data, "--json").json
    assert (imported["status"], imported["added"]) == ("verified", 21)
    succeeds("export", "-o", tmp_path / "again.jsonl", *data)
    assert list(changes(rows_of(export), rows_of(tmp_path / "again.jsonl"))) == []
    succeeds("export", export, "--format", "chat", "-o", tmp_path / "chat.jsonl", *data)
    chats = (tmp_path / "chat.jsonl").read_text()
    assert "asked -3 for" in chats
    assert "view_version" not in chats


def test_the_live_match_plays_on_without_the_leak_and_then_verifies(export, tmp_path):
    live = json.loads((RELEASED / "live.json").read_text())
    unpacked("arena.db", tmp_path)
    with Server(tmp_path) as server:
        agent = server.table()
        agent.http.headers["Authorization"] = f"Bearer {live['agent_key']}"
        assert "asked -3 for" in agent.get_observation(match_id=live["match_id"])["observation"]["text"]
        while not agent.wait_for_turn()["done"]:
            seen = agent.move()["observation"]
            assert (seen["view_version"], "-3" in seen["text"]) == (2, False)
        board = server.table().person().replay_turn(match_id=live["match_id"], seat=0, turn=1)["board"]
        assert "Your cards:" in board["html"]
    succeeds("export", "-o", tmp_path / "after.jsonl", "--data", tmp_path)
    before, after = rows_of(export), rows_of(tmp_path / "after.jsonl")
    assert list(changes(before, [row for row in after if row["match_id"] != live["match_id"]])) == []
    episode, *steps = (row for row in after if row["match_id"] == live["match_id"])
    assert verify([episode, *steps], tmp_path)["status"] == "verified"

    # Neither version may be edited, and a match cannot go back to the first.
    first_views = replayed_positions(
        load(episode["environment"]["id"]), episode["seed"], 2, [{**step, "observation": None} for step in steps]
    )
    for place, seen in (
        (0, {**steps[0]["observation"], "text": "edited"}),
        (0, {**steps[0]["observation"], "view_version": 2}),
        (-1, {**steps[-1]["observation"], "text": "edited"}),
        (-1, first_views[-2].observations[steps[-1]["seat"]]),
    ):
        altered = list(steps)
        altered[place] = {**steps[place], "observation": seen}
        assert verify([episode, *altered], tmp_path)["status"] == "differs"
