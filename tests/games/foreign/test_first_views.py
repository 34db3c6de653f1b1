"""Matches that hold version 1 of the views. Release 0.1.0 made the files in released/, by scripted play.

The store has a short match of each game whose views have changed since, and a live one of Go fish.
"""

import lzma
from pathlib import Path

import pytest

from arena_server.episodes import replay
from arena_server.games.foreign.engines import openspiel_views
from tests.games.foreign.support import load
from tests.support.exports import rows_of

RELEASED = Path(__file__).with_name("released")


def unpacked(name, folder):
    (folder / name).write_bytes(lzma.decompress((RELEASED / f"{name}.xz").read_bytes()))
    (folder / name).chmod(0o600)
    return folder / name


@pytest.fixture
def export(tmp_path):
    return unpacked("games.jsonl", tmp_path)


def test_each_match_replays_with_the_views_that_it_logged(export):
    rows = rows_of(export)
    episodes = {row["match_id"]: row for row in rows if row["type"] == "episode"}
    games = {episode["environment"]["id"].partition(":")[2].partition("(")[0] for episode in episodes.values()}
    assert games >= {*openspiel_views._REVISED, "hanabi_v5"}
    for match_id, episode in episodes.items():
        steps = [row for row in rows if row["type"] == "step" and row["match_id"] == match_id]
        game = load(episode["environment"]["id"])
        replayed = list(replay.positions(game, episode["seed"], len(episode["seats"]), steps))
        assert [replayed[step["turn"]].observations[step["seat"]] for step in steps] == [
            step["observation"] for step in steps
        ]
        assert replayed[-1].observations == episode["final_observations"]
        assert all(game.render(seen).html for seen in episode["final_observations"])
