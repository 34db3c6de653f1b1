import io
import json
import time
from collections import defaultdict
from itertools import pairwise
from statistics import mean
from unittest.mock import patch

import pytest

import arena_dataset
from arena_server import assets
from arena_server.data.episodes import rows
from arena_server.data.episodes.archive import archive_lines, stored_episodes
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.server.matches.seating import Setup
from tests.data.episodes.replays import replayed_positions
from tests.support.server import seat_two_agents

NEVER_BELOW_ZERO = {"fireworks", "haggle", "oh_hell"}
PAYS_AFTER_EACH_HAND = {"holdem"}
MAY_END_BEFORE_A_SEAT_MOVES = {"word_scouts"}


def bot_matches(arena, caller, environment, count):
    edition = arena.library.find(caller.table, environment)
    seats = ["random"] * edition.meta.usual_seat_count
    for seed in range(count):
        arena.seating.start(caller, edition, Setup(seats, seed))
    return b"".join(archive_lines(stored_episodes(arena.store.episodes, EpisodeFilter(environment))))


@pytest.mark.parametrize("environment", sorted(path.stem for path in assets.ENVIRONMENTS.glob("*.js")))
@pytest.mark.sweep("goofspiel", "leduc_poker", "tic_tac_toe")
def test_the_loader_gives_each_seat_its_own_transitions(arena, caller, environment):
    archive = bot_matches(arena, caller, environment, 40)
    by_seat = defaultdict(list)
    for transition in arena_dataset.transitions(io.BytesIO(archive)):
        by_seat[transition.match_id, transition.seat].append(transition)
    losers = 0
    for episode in arena_dataset.episodes(io.BytesIO(archive)):
        game = arena.library.game(environment, episode.environment["revision"])
        positions = replayed_positions(game, episode.seed, len(episode.seats), episode.steps)
        for seat, total in enumerate(episode.returns):
            own = by_seat[episode.match_id, seat]
            views = [one.observations[seat] for one in positions if seat in one.movers or one.terminal]
            assert [(one.obs, one.next_obs) for one in own] == list(pairwise(views))
            if not own:
                assert environment in MAY_END_BEFORE_A_SEAT_MOVES
                continue
            assert sum(one.reward for one in own) == total
            assert [one.done for one in own] == [False] * (len(own) - 1) + [True]
            if total < 0:
                losers += 1
                assert any(one.reward < 0 for one in (own if environment in PAYS_AFTER_EACH_HAND else own[-1:]))
    assert any(transition.reward for own in by_seat.values() for transition in own)
    assert (losers == 0) == (environment in NEVER_BELOW_ZERO)


@pytest.mark.slow
def test_random_tic_tac_toe_has_the_known_mean_returns(arena, caller):
    archive = bot_matches(arena, caller, "tic_tac_toe", 2000)
    episodes = list(arena_dataset.episodes(io.BytesIO(archive)))
    assert len({episode.match_id for episode in episodes}) == 2000
    for seat, expected in enumerate([0.297, -0.297]):
        from_loader = sum(reward for _, _, _, reward, _, _ in arena_dataset.load(io.BytesIO(archive), seat=seat)) / 2000
        assert from_loader == mean(episode.returns[seat] for episode in episodes)
        assert from_loader == pytest.approx(expected, abs=0.06)  # Three standard errors.


def test_rows_have_every_key_and_are_ascii(server):
    first, second, match_id = seat_two_agents(server, "kuhn_poker")
    first.move("bet", rationale="naïve\u2028🂡", confidence=2)
    second.move("pass", label="late name")
    body = first.http.get(first.export_episodes()["url"]).content
    episode, *steps = map(json.loads, body.decode("ascii").splitlines())
    assert set(episode) == set(rows.SCHEMA["episode"])
    assert all(set(step) == set(rows.SCHEMA["step"]) for step in steps)
    assert (steps[0]["rationale"], steps[0]["confidence"], steps[1]["rationale"]) == ("naïve\u2028🂡", 2, None)
    assert b'"returns":[1.0,-1.0]' in body
    assert [(seat["label"], seat["shared_table"]) for seat in episode["seats"]] == [(None, False), ("late name", False)]
    assert (episode["match_id"], episode["environment"]["validated"], episode["engine"]) == (match_id, True, "quickjs")


def test_a_table_exports_its_own_finished_matches(server):
    agent, other = server.table(), server.table()
    other.start_match(environment="kuhn_poker", seats=["random", "random"])
    own = [agent.start_match(environment="kuhn_poker", seats=["random", "random"])["match_id"] for _ in range(3)]
    agent.start_match(environment="tic_tac_toe", seats=["random", "random"])
    live = agent.start_match(environment="kuhn_poker")["match_id"]
    export = agent.export_episodes(environment="kuhn_poker")
    assert agent.key not in export["url"]
    assert [episode.match_id for episode in arena_dataset.episodes(export["url"])] == own
    assert (export["episodes"], [row["type"] for row in export["sample"]]) == (3, ["episode", "step"])
    assert len(agent.http.get("/api/episodes").text.split('"type":"episode"')) - 1 == 4
    counts = agent.describe_dataset()["counts"]
    assert (counts["episodes"], counts["by_end_reason"]) == (3, {"terminal": 3})
    assert counts["by_interface"] == {"bot": len(list(arena_dataset.load(agent.describe_dataset()["url"])))}
    with pytest.raises(arena_dataset.DatasetError, match=r"403.*live"):
        list(arena_dataset.load(f"{server.url}/api/episodes?match_id={live}"))


def test_an_unplayed_game_is_described_by_a_match_that_is_not_kept(server):
    agent = server.table()
    described = agent.describe_dataset(environment="kuhn_poker")
    assert (described["sample_is_recorded"], described["counts"]["episodes"]) == (False, 0)
    assert described["sample"][1]["legal_actions"] == ["pass", "bet"]
    assert agent.refused("export_episodes", match_id=described["sample"][0]["match_id"])["code"] == "not_found"


@pytest.mark.parametrize(
    ("query", "status"), [("", 400), ("match_id=m0", 404), ("table=x0", 404), ("format=xml", 400), ("seat=0", 400)]
)
def test_bad_downloads_are_refused(server, query, status):
    assert server.client().get(f"/api/episodes?{query}").status_code == status


def test_the_latest_match_is_the_later_one_even_if_the_clock_was_set_back(server):
    agent = server.table()
    person = agent.person()
    agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
    agent.leave_match()
    with patch("arena_server.engine.referee.time", wraps=time) as clock:
        clock.time.return_value = time.time() - 3600
        later = person.start_match(environment="tic_tac_toe", seats=["human", "random"])["match_id"]
    person.leave_match()

    assert agent.export_episodes()["sample"][0]["match_id"] == later
