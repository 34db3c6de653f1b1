import time

from arena_server.engine.match import HeldDecision, Match, Seat
from arena_server.engine.state import Position
from arena_server.server.matches.clock import Clock
from tests.support.server import Server, seat_two_agents


def match_at(turn_started_at, move_seconds, seats, legal=(["a"], [])):
    position = Position("null", 0, [None, None], list(legal), [0.0, 0.0], terminal=False)
    return Match("m", None, "t", "s", False, move_seconds, seats, position, 0, turn_started_at)


def test_the_clock_starts_when_the_last_seat_is_taken():
    clock = Clock(abandon_after_seconds=1000, running_since=lambda: 0)
    assert clock.ending_by_time(match_at(100, 10, [Seat("agent"), Seat("open")]), 500) is None
    joined = match_at(100, 10, [Seat("agent"), Seat("agent", seated_at=500)])
    assert clock.ending_by_time(joined, 509.9) is None
    assert (clock.ending_by_time(joined, 510).reason, clock.ending_by_time(joined, 510).by) == ("timeout", 0)


def test_downtime_is_charged_to_nobody():
    match = match_at(100, 10, [Seat("agent"), Seat("agent")])
    assert Clock(1000, running_since=lambda: 5000).expiry(match) == 5010


def test_only_a_seat_that_alone_is_late_is_blamed():
    clock, both = Clock(1000, lambda: 0), (["a"], ["a"])
    chosen = Seat("agent", held=HeldDecision("a", revision=1, interface="http", latency_ms=0))
    assert clock.ending_by_time(match_at(0, 10, [chosen, Seat("agent")], both), 11).by == 1
    assert clock.ending_by_time(match_at(0, 10, [Seat("agent"), Seat("agent")], both), 11).by is None


def test_running_out_of_time_wakes_the_other_seat(server):
    late, waiting, match_id = seat_two_agents(server, "tic_tac_toe", move_seconds=1)
    view = waiting.wait_for_turn(timeout_seconds=50)
    assert (view["end_reason"], view["ended_by"], view["returns"]) == ("timeout", 0, [0, 0])
    assert late.refused("take_action", action="0", expected_revision=1)["code"] == "match_over"
    assert server.episode(match_id)[0]["ended_by"] == 0


def test_the_seat_to_move_is_told_its_time_and_its_latency_is_logged(server):
    x, o, match_id = seat_two_agents(server, "tic_tac_toe", move_seconds=600)
    assert 0 < x.get_observation()["seconds_left"] <= 600
    assert "seconds_left" not in o.get_observation()
    time.sleep(0.2)
    x.move()
    x.leave_match()
    assert server.episode(match_id)[1][0]["latency_ms"] >= 200


def test_an_abandoned_match_expires(tmp_path):
    with Server(tmp_path, "--abandon-after", 1) as server:
        agent = server.table()
        started = agent.start_match(environment="kuhn_poker", seats=["open", "agent"])
        assert agent.wait_for_turn(timeout_seconds=50)["end_reason"] == "abandoned"
        assert server.table().refused("join_match", code=started["invites"][0]["code"])["code"] == "match_over"
        assert server.episode(started["match_id"])[0]["ended_by"] is None
