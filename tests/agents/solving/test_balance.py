import asyncio
import random
from unittest.mock import patch

import pytest

from arena_server.agents.solving import intervals, sampled_games, search_gain
from arena_server.agents.solving.balance import _compare_seats, balance
from arena_server.agents.solving.budget import Budget
from arena_server.data.store.analyses import AnalysisStore
from arena_server.engine.games.spec import GameSpec
from arena_server.server.authoring import balance_runs
from tests.support.games import game_source
from tests.support.server import eventually

OPEN = {"visibility": {"*": "everyone"}}
# Each seat scores 1 for "a". Seat 0 also starts 1 ahead.
HEAD_START = game_source(
    {**OPEN, "actions": ["a", "b", "c"]},
    step="""const rewards = [0, 1].map((seat) => +(seat === state.n && action === 'a') + +(seat + state.n === 0));
            return { state: { ...state, n: state.n + 1 }, rewards, terminal: state.n === 1 };""",
)


@pytest.fixture
def measured(load):
    with patch.object(sampled_games, "_MOST_GAMES", 300), patch.object(search_gain, "_MOST_SEARCH_GAMES", 24):
        yield lambda source, players=2: balance(load(source), players, seconds=280)


def covers(interval, value):
    return interval["low"] <= value <= interval["high"]


def test_a_known_game_is_measured_rightly_and_alike_each_time(measured):
    report = measured(HEAD_START)
    assert covers(report["first_seat_advantage"], 0.5)
    assert covers(report["search"]["gain"], 0.5)
    assert report["search"]["gain"]["low"] > 0
    assert report["exact"]["value"] == [2, 1]
    assert report["lengths"] == {"min": 2, "median": 2, "mean": 2, "max": 2, "truncated": 0}
    assert report["never_legal"] == {"count": 1, "of": 3, "actions": ["c"]}
    assert (report["random"]["games"], report["search"]["games"], report["cut_short"]) == (300, 24, [])
    assert "seat 0 is ahead" in report["summary"]["seats"]
    assert measured(HEAD_START) == report


def one_draw(players, rewards):
    """A game of one step, whose rewards are an expression of `roll`, from 0 to 99."""
    step = f"const roll = random.int(100); return {{ state, rewards: {rewards}, terminal: true }};"
    return game_source({**OPEN, "players": players}, step=step), players


@pytest.mark.parametrize(
    ("game", "ahead", "behind", "win_more", "words"),
    [
        (one_draw(2, "roll < 85 ? [-1, 1] : [1, -1]"), [1], [0], [1], "seat 1 is ahead. Seat 1's return"),
        (one_draw(3, "roll < 85 ? [0, 1, -1] : [0, -1, 1]"), [1], [2], [1], "seat 1 is ahead, and seat 2 is behind"),
        (one_draw(2, "roll < 85 ? [-3, 3] : [17, -17]"), [], [], [1], "Seat 1 won 8"),
        (one_draw(4, "roll < 80 ? [0, 1, 0, 1] : [1, 0, 1, 0]"), [1, 3], [0, 2], [1, 3], "seats 1 and 3 are ahead"),
        (
            one_draw(5, "[0, 1, 2, 3, 4].map((seat) => +(seat === Math.floor(roll / 20)))"),
            [],
            [],
            [],
            "no seat's return is clearly",
        ),
        (one_draw(3, "[roll / 10, roll / 10, roll * 0.1]"), [], [], [], "every seat always got the same"),
    ],
)
def test_the_seats_that_are_ahead_are_named(measured, game, ahead, behind, win_more, words):
    with (
        patch("arena_server.agents.solving.balance._exact", return_value=None),
        patch.object(search_gain, "_SEARCH_WORK", 0),
    ):
        report = measured(*game)
    assert [report["seats"][key] for key in ("ahead", "behind", "win_more")] == [ahead, behind, win_more]
    assert words in report["summary"]["seats"]


def test_among_many_equal_seats_one_is_seldom_named():
    chooser = random.Random(0)
    games = [sampled_games.Played([float(seat == winner) for seat in range(8)]) for winner in range(8)]
    reports = [_compare_seats(chooser.choices(games, k=30)) for _ in range(100)]
    assert sum(bool(report["ahead"] or report["behind"]) for report in reports) <= 5


def test_each_seat_of_a_winning_team_has_won(measured):
    report = measured(*one_draw(3, "roll < 20 ? [0, 0, 0] : [0, 1, 2].map((seat) => (seat === roll % 3 ? -1 : 1))"))
    played = report["random"]
    assert 40 < played["draws"] < 80
    assert sum(played["wins"]) == 2 * (300 - played["draws"])
    assert covers(report["search"]["win_rate"], 0.8 * 2 / 3)


def test_one_seat_that_plays_luck_until_max_steps(measured):
    source = game_source(
        {**OPEN, "players": 1, "max_steps": 1}, step="return { state, rewards: [random.int(2)], terminal: false };"
    )
    report = measured(source, 1)
    assert (report["first_seat_advantage"], report["never_legal"], report["search"]["win_rate"]) == (None,) * 3
    assert report["lengths"]["truncated"] == 300
    assert "does not clearly beat" in report["summary"]["skill"]


def test_a_sample_that_was_cut_short_gives_no_verdict(load):
    """The clock here is a stand-in that loses a second at each look."""
    ticks = iter(range(10**6))
    with patch.object(Budget, "seconds_left", property(lambda self: self.seconds - next(ticks))):
        report = balance(load(HEAD_START), 2, seconds=40)
    assert {"random", "search"} <= set(report["cut_short"])
    assert report["random"]["games"] == 10
    assert "CPU time ran out" in report["summary"]["coverage"]
    assert (report["first_seat_advantage"], report["search"]["gain"], report["search"]["win_rate"]) == (None,) * 3
    assert "not compared" in report["summary"]["seats"]
    assert "not measured" in report["summary"]["skill"]


def test_a_stored_verdict_from_a_few_searched_games_is_withheld(arena, measured):
    spec = GameSpec(HEAD_START)
    stored = measured(HEAD_START) | {"cut_short": ["search"]}
    AnalysisStore(arena.store.database).put(spec.code_hash, 2, "balance", balance_runs._VERSION, stored)

    shown = asyncio.run(arena.balance_runs.look(spec, 2, 0))

    assert (shown["search"]["gain"], shown["first_seat_advantage"]) == (None, stored["first_seat_advantage"])
    assert "not measured" in shown["summary"]["skill"]


def test_the_intervals_cover_the_truth_as_often_as_they_say():
    chooser = random.Random(0)
    samples = [[float(chooser.random() < 0.3) for _ in range(60)] for _ in range(600)]
    for interval in (intervals.of_mean, lambda hits: intervals.of_share(int(sum(hits)), len(hits))):
        assert sum(covers(interval(sample), 0.3) for sample in samples) / 600 == pytest.approx(0.95, abs=0.03)


@pytest.mark.slow
def test_validating_in_full_adds_the_report(server):
    agent = server.table()
    agent.draft(HEAD_START)
    assert agent.validate_environment(depth="quick")["balance"] is None
    reply = eventually(lambda: (reply := agent.validate_environment())["balance"]["status"] == "ready" and reply)
    assert reply["report"]["ok"]
    assert reply["balance"]["never_legal"]["actions"] == ["c"]
    assert agent.validate_environment()["balance"] == reply["balance"]

    agent.draft(game_source(step="throw new Error('oops');"))
    assert agent.validate_environment()["balance"] is None


def test_a_draft_of_another_table_cannot_be_measured(server):
    draft = server.table().draft(game_source())
    assert server.table().person().call("balance", environment=draft, measure=True)["error"]["code"] == "not_found"
