"""Moves with an input, through a real server."""

import pytest

from arena_server.client import Client, ClientError
from tests.support.games import FAIR, HIDE_AND_SEEK, game_source
from tests.support.mcp import mcp_agent
from tests.support.server import seat_two_agents

OFFER = {"hats": 2, "final": False, "colour": "blue"}


@pytest.fixture(scope="module")
def table(server):
    agent = server.table()
    return agent, agent.draft(FAIR)


@pytest.fixture
def agent(table):
    agent, game = table
    agent.start_match(environment=game, seats=["agent", "human", "random"])
    yield agent
    agent.call("leave_match")


@pytest.mark.parametrize(
    ("action", "given", "message"),
    [
        ("raise", "500", 'The input must be a whole number from 101 to 20000, not the text "500".'),
        ("raise", 500.5, "The input must be a whole number from 101 to 20000, not 500.5."),
        ("raise", True, "The input must be a whole number from 101 to 20000, not true."),
        ("raise", 20_001, "The input must be a whole number from 101 to 20000, not 20001."),
        ("raise", 10**30, "The input cannot be written as JSON: Integer exceeds 64-bit range."),
        ("raise", None, "The input must be a whole number from 101 to 20000, but none was given."),
        ("shout", "🂡" * 61, "The input must be text of 1 to 60 characters, not 61."),
        ("shout", "x" * 500_000, "The input must be text of 1 to 60 characters, not 500000."),
        ("shout", "Turnips!", "Nobody may mention turnips."),
        ("show", ["sun", "sun"], 'The input must be a list of 1 to 2 different items, not ["sun","sun"].'),
        ("offer", OFFER | {"hats": 4}, "The input's hats must be a whole number from 0 to 3, not 4."),
        ("pass", 0, '"pass" takes no input. Send it without one.'),
    ],
    ids=range(12),
)
def test_a_refused_input_says_why_and_changes_nothing(agent, action, given, message):
    before = agent.get_observation()
    reply = agent.call("take_action", action=action, input=given, expected_revision=before["revision"])
    assert (reply["error"], reply["inputs"]) == ({"code": "illegal_action", "message": message}, before["inputs"])
    assert agent.get_observation() == before


def test_the_view_has_schemas_only_while_the_seat_may_move(agent):
    view = agent.get_observation()
    assert list(view["inputs"]) == ["raise", "shout", "show", "offer", "wager"]
    assert view["rules"].endswith("wins.\n\nThe ids are raise, shout, show, offer, wager and pass.")
    assert agent.move("raise", input=20_000)["inputs"] == {}
    state = agent.person().state()["match"]
    assert "raise" not in state["view"]["inputs"]
    assert state["environment"]["rules"].endswith("The last to raise wins.")


def test_a_retry_is_a_duplicate_only_with_the_same_input(agent):
    move = {"action": "offer", "expected_revision": agent.get_observation()["revision"]}
    assert not agent.take_action(**move, input=OFFER)["duplicate"]
    assert agent.take_action(**move, input={"colour": "blue", "final": False, "hats": 2.0})["duplicate"]
    for other in (OFFER | {"hats": 1}, OFFER | {"final": 0}, None):
        assert agent.refused("take_action", **move, input=other)["code"] == "stale_revision"


def test_each_kind_of_value_arrives_as_it_was_sent_over_mcp(server, table):
    agent, game = table
    moves = [("shout", "007"), ("shout", '["a"]\x00\u2028'), ("wager", 0.25), ("show", ["star", "sun"])]
    moves += [("offer", OFFER), ("raise", 20_000)]
    with mcp_agent(agent.mcp_url) as by_mcp:
        for pair in zip(moves[::2], moves[1::2], strict=True):
            match_id = by_mcp.start_match(environment=game, seats=["agent", "random", "random"], seed=3)["match_id"]
            for action, value in pair[::-1]:
                by_mcp.move(action, input=value)
            episode, steps = server.episode(match_id)
            assert [(step["action"], step["input"]) for step in steps[::3]] == list(pair[::-1])
            assert (episode["schema_version"], list(steps[0]["inputs"])) == (2, steps[0]["legal_actions"][:-1])


def test_a_match_in_which_no_input_was_played_keeps_version_1(server, agent):
    match_id = agent.move("pass")["match_id"]
    agent.leave_match()
    episode, (step,) = server.episode(match_id)
    assert (episode["schema_version"], step["input"], "messages" in episode) == (1, None, False)


def test_a_held_input_is_unseen_and_is_logged_as_pending(server):
    sealed = game_source(
        {"simultaneous": True},
        legal_actions="return ['a'];",
        action_inputs="return { a: { type: 'integer', minimum: 0, maximum: 99999 } };",
    )
    host, guest, match_id = seat_two_agents(server, sealed)
    before, move = guest.get_observation(), {"action": "a", "expected_revision": host.get_observation()["revision"]}
    host.take_action(**move, input=31337)
    assert guest.get_observation() == before
    assert host.take_action(**move, input=31337)["duplicate"]
    assert host.refused("take_action", **move, input=5)["code"] == "stale_revision"
    guest.leave_match()
    episode, _ = server.episode(match_id)
    assert (episode["schema_version"], episode["pending_actions"][0]["input"]) == (2, 31337)


def test_an_input_that_breaks_check_input_does_not_end_the_match(server):
    source = HIDE_AND_SEEK.replace("return input === 3", "if (input === 4) null.x;\n  return input === 3")
    host, _, _ = seat_two_agents(server, source)
    before = host.get_observation()
    error = host.refused("take_action", action="hide", input=4, expected_revision=before["revision"])
    assert (error["code"], "check_input (line" in error["message"]) == ("game_error", True)
    assert host.get_observation() == before


def test_a_bot_that_can_find_no_input_ends_the_match_as_the_games_fault(server):
    agent = server.table()
    game = agent.draft(HIDE_AND_SEEK.replace("input === 3", "action === 'seek'"))
    agent.start_match(environment=game, seats=["agent", "random"])
    view = agent.move("hide", input=1)
    assert (view["end_reason"], view["fault"]["function"]) == ("game_error", "check_input")


@pytest.mark.parametrize("bot", ["mcts:easy", "cfr"])
def test_search_and_the_solution_play_inputs(server, bot):
    agent = server.table()
    match_id = agent.start_match(environment=agent.draft(HIDE_AND_SEEK), seats=["agent", bot])["match_id"]
    agent.move("hide", input=2)
    while not agent.wait_for_turn()["done"]:
        pass
    step = server.episode(match_id)[1][1]
    assert (step["action"], step["input"] in (1, 2, 4), step["fallback"]) == ("seek", True, False)


def test_preview_and_trace_take_inputs(table):
    agent, game = table
    given = {"environment": game, "actions": [{"action": "raise", "input": 777}, "pass"]}
    preview = agent.preview_view(**given)
    assert (preview["observation"]["pot"], preview["inputs"]["raise"]["minimum"]) == (777, 778)
    steps = agent.trace_episode(**given)["steps"]
    assert (steps[1]["action"], steps[1]["views"][1]["inputs"], len(steps)) == (
        given["actions"][0],
        preview["inputs"],
        7,
    )
    for tool in ("preview_view", "trace_episode"):
        for move, words in [
            ("raise", '{"action": id, "input": value}'),
            ({"action": "shout", "input": "turnip"}, "Nobody"),
        ]:
            error = agent.refused(tool, environment=game, actions=[move])
            assert (error["code"], words in error["message"]) == ("illegal_action", True)


def test_the_client_plays_inputs_and_talks(table):
    agent, game = table
    with Client(agent.mcp_url) as client:
        match = client.start(game, ["agent", "random", "random"], talk=True)
        match.say("Hello")
        for turn in match.turns():
            with pytest.raises(ClientError, match="turnips"):
                turn.act("shout", "turnip")
            assert turn.messages == [{"number": 1, "seat": 0, "text": "Hello"}]
            assert len(turn.since_last_turn) == len(turn.observation["log"])
            turn.act("shout", turn.inputs["shout"]["examples"][0])
        assert match.export().count('"action":"shout","input":"Apples","inputs"') >= 2


def test_sixteen_seats(server):
    agent = server.table()
    game = agent.draft(game_source({"players": [2, 16]}).replace("state.n === 4", "state.n === 16"))
    agent.start_match(environment=game, seats=["random"] * 15 + ["agent"])
    episode, steps = server.episode(agent.move()["match_id"])
    assert (len(episode["returns"]), [step["seat"] for step in steps]) == (16, list(range(16)))
