from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.games import game_source
from tests.support.server import seat_two_agents

VIEW_KEYS = {
    *("ok", "match_id", "seat", "revision", "observation", "legal_actions", "your_turn", "to_move", "done"),
    *("returns", "end_reason", "seed_chosen", "inputs", "since_last_turn"),
}


def test_a_match_between_two_tables(server):
    x, o, match_id = seat_two_agents(server, "tic_tac_toe")
    waiting = o.wait_for_turn(timeout_seconds=0)
    assert set(waiting) == VIEW_KEYS
    assert (waiting["your_turn"], waiting["legal_actions"], waiting["to_move"]) == (False, [], [0])
    assert waiting["returns"] == [None, 0]
    for player, square in zip([x, o, x, o, x], "03142", strict=True):
        last = player.move(square)
    assert (last["done"], last["returns"], last["end_reason"], last["to_move"]) == (True, [1, -1], "terminal", [])
    assert o.wait_for_turn()["returns"] == [1, -1]
    assert [step["action"] for step in server.episode(match_id)[1]] == list("03142")


def test_waiting_ends_when_the_other_seat_moves(server):
    x, o, _ = seat_two_agents(server, "tic_tac_toe")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(o.wait_for_turn, timeout_seconds=50)
        assert not x.wait_for_turn()["done"]
        x.move("4")
        assert waiting.result(30)["observation"]["board"][4] == "X"


def test_refusals_change_nothing(server):
    x, o, _ = seat_two_agents(server, "tic_tac_toe")
    before = [x.get_observation(), o.get_observation()]
    mine, theirs = (view["revision"] for view in before)
    illegal = x.refused("take_action", action="9", expected_revision=mine)
    assert illegal["code"] == "illegal_action"
    assert '"0", "1", "2"' in illegal["message"]
    assert x.refused("take_action", action="0", expected_revision=mine + 1)["code"] == "stale_revision"
    assert o.refused("take_action", action="0", expected_revision=theirs)["code"] == "not_your_turn"
    assert [x.get_observation(), o.get_observation()] == before


def test_a_resent_move_is_applied_once_however_late(server):
    x, o, match_id = seat_two_agents(server, "tic_tac_toe")
    first = {"action": "0", "expected_revision": x.get_observation()["revision"]}
    assert x.take_action(**first)["duplicate"] is False
    assert x.take_action(**first)["duplicate"] is True
    for player, square in zip([o, x, o], "314", strict=True):
        player.move(square)
    assert x.take_action(**first)["duplicate"] is True
    assert x.refused("take_action", **{**first, "action": "8"})["code"] == "stale_revision"
    last = {"action": "2", "expected_revision": x.get_observation()["revision"]}
    assert x.take_action(**last)["done"]
    assert x.take_action(**last)["duplicate"] is True
    assert x.refused("take_action", **{**last, "action": "8"})["code"] == "match_over"
    assert server.episode(match_id)[0]["length"] == 5


def test_a_late_retry_cannot_land_in_the_rematch(server):
    agent = server.table()
    old = agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
    agent.leave_match()
    new = agent.start_match(seats=["agent", "random"])
    assert agent.refused("take_action", action="0", expected_revision=old["revision"])["code"] == "stale_revision"
    assert agent.get_observation()["observation"] == new["observation"]


@pytest.mark.parametrize("squares", ["01234567", "44444444"], ids=["different moves", "the same move"])
def test_racing_moves_apply_once(server, squares):
    x, o, match_id = seat_two_agents(server, "tic_tac_toe")
    revision = x.get_observation()["revision"]
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda one: x.call("take_action", action=one, expected_revision=revision), squares))
    outcomes = sorted(reply["error"]["code"] if not reply["ok"] else str(reply["duplicate"]) for reply in replies)
    assert outcomes == ["False"] + ["True" if squares[0] == "4" else "stale_revision"] * 7
    o.leave_match()
    assert server.episode(match_id)[0]["length"] == 1


def test_simultaneous_choices_are_held_unseen_and_make_nobody_stale(server):
    first, second, match_id = seat_two_agents(server, "rock_paper_scissors")
    before = second.get_observation()
    choice = {"action": "rock", "expected_revision": first.get_observation()["revision"]}
    held = first.take_action(**choice)
    assert (held["your_turn"], held["legal_actions"], held["to_move"]) == (False, [], [1])
    assert first.take_action(**choice)["duplicate"] is True
    assert first.refused("take_action", action="paper", expected_revision=held["revision"])["code"] == "not_your_turn"
    assert second.get_observation() == before
    assert second.take_action(action="paper", expected_revision=before["revision"])["returns"] == [-1, 1]
    rows = [(s["turn"], s["seat"], s["reward"], s["rewards"], s["terminal"]) for s in server.episode(match_id)[1]]
    assert rows == [(0, 0, 0, [0, 0], False), (0, 1, 1, [-1, 1], True)]


def test_a_simultaneous_step_gets_null_for_a_seat_with_no_move(server):
    source = game_source(
        {"players": 3, "simultaneous": True},
        legal_actions="return player === 1 ? [] : ['a'];",
        observe="return state;",
        step="return { state: { got: action }, rewards: [0, 0, 0], terminal: true };",
    )
    agent = server.table()
    agent.start_match(environment=agent.draft(source), seats=["agent", "random", "random"])
    assert agent.move()["observation"] == {"got": ["a", None, "a"]}


def test_hidden_turns_show_neither_who_moves_nor_how_often(server):
    source = game_source({"hidden_turns": True}, legal_actions="return player ? [] : ['a'];", observe="return {};")
    mover, other, _ = seat_two_agents(server, source)
    before = other.get_observation()
    assert before["to_move"] == []
    assert mover.move()["to_move"] == [0]
    mover.move()
    assert other.get_observation() == before


def test_a_match_is_cut_off_at_max_steps(server):
    agent = server.table()
    started = agent.start_match(environment=agent.draft(game_source({"max_steps": 3})), seats=["random", "random"])
    episode, steps = server.episode(started["match_id"])
    assert (episode["end_reason"], episode["length"], steps[-1]["terminal"]) == ("max_steps", 3, False)


def test_resigning_invents_no_reward_and_keeps_held_choices(server):
    first, second, match_id = seat_two_agents(server, "rock_paper_scissors")
    first.move("rock", rationale="sturdy")
    assert second.leave_match()["end_reason"] == "resigned"
    assert second.leave_match()["ended_by"] == 1
    assert first.refused("leave_match")["code"] == "match_over"
    episode, steps = server.episode(match_id)
    assert (episode["returns"], episode["ended_by"], steps) == ([0, 0], 1, [])
    assert [(one["seat"], one["action"], one["rationale"]) for one in episode["pending_actions"]] == [
        (0, "rock", "sturdy")
    ]


def test_a_resent_last_move_is_recognised_after_the_rematch_has_begun(server):
    agent = server.table()
    person = agent.person()
    old = agent.start_match(environment="rock_paper_scissors")
    person.move("rock")
    last = {"action": "paper", "expected_revision": old["revision"]}
    agent.take_action(**last)
    person.rematch(match_id=old["match_id"])
    resent = agent.take_action(**last)
    assert (resent["duplicate"], resent["match_id"]) == (True, old["match_id"])
    assert agent.get_observation()["your_turn"]


def test_a_live_row_has_the_seats_reward_for_the_whole_joint_move(server):
    source = game_source(
        {"simultaneous": True},
        legal_actions="return ['a', 'b'];",
        step="state.n++; return { state, rewards: [3, 5], terminal: state.n === 2 };",
    )
    agent = server.table()
    agent.start_match(environment=agent.draft(source), seats=["human", "random"])
    person = agent.person()
    person.move()
    assert [row["reward"] for row in person.state()["match"]["rows"]] == [3]
