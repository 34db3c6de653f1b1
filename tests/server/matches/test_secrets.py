import json

import pytest

from arena_server.server.tools import PERSON_COMMANDS, TOOLS
from tests.support.games import SECRET_GAME, game_source
from tests.support.server import Person, pushes_so_far

ENDS_OR_LEAVES = {"leave_match", "start_match", "fork_environment", "create_environment", "rematch"}


def everything_reachable(caller, names, match_id):
    """Every reply that a caller can get about a match, with good arguments and bad."""
    attempts = [
        {},
        {"match_id": match_id},
        {"match_id": match_id, "seat": 0},
        {"match_id": match_id, "seat": 0, "turn": 0},
    ]
    replies = [
        caller.call(name, **arguments, **({"timeout_seconds": 0} if name == "wait_for_turn" else {}))
        for name in names
        if name not in ENDS_OR_LEAVES
        for arguments in attempts
    ]
    revision = caller.call("get_observation", match_id=match_id).get("revision") or 0
    for action, expected in [("nonsense", revision), ("a", revision + 7), ("a", 1)][: 3 if revision != 1 else 2]:
        replies.append(caller.call("take_action", match_id=match_id, action=action, expected_revision=expected))
    downloads = [{"match_id": match_id}, {}]
    return json.dumps(replies) + "".join(caller.http.get("/api/episodes", params=one).text for one in downloads)


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_planted_secret_reaches_no_other_table_before_the_end(server, simultaneous):
    host, rival, onlooker = server.table(), server.table(), server.table()
    source = SECRET_GAME.replace("simultaneous: false", f"simultaneous: {json.dumps(simultaneous)}")
    started = host.start_match(environment=host.draft(source), seats=["agent", "open", "open"])
    match_id, secret = started["match_id"], started["observation"]["mine"]
    guest = Person(server)
    rival.join_match(code=started["invites"][0]["code"])
    guest.join_match(code=started["invites"][1]["code"])
    with guest.socket() as guest_socket, rival.person().socket() as rival_socket:
        host.move(f"say {secret}", rationale="PLANTED-REASON", confidence=4)
        seen = json.dumps(pushes_so_far(guest_socket, 1) + pushes_so_far(rival_socket, 1))
    seen += everything_reachable(rival, TOOLS, match_id)
    seen += everything_reachable(onlooker, TOOLS, match_id)
    seen += everything_reachable(guest, PERSON_COMMANDS, match_id)
    assert not host.get_observation()["done"]
    assert guest.get_observation(match_id=match_id)["observation"]["mine"] in seen

    host.leave_match()
    episode, steps = server.episode(match_id)
    assert secret in json.dumps([episode, steps])
    for planted in (secret, "PLANTED-REASON", episode["seed"], host.key):
        assert planted not in seen
        assert planted not in server.log.read_text()


def test_a_hidden_move_causes_no_push(server):
    host, guest = server.table(), Person(server)
    source = game_source(legal_actions="return player ? [] : ['a'];", observe="return {};")
    started = host.start_match(environment=host.draft(source), seats=["agent", "open"], move_seconds=600)
    guest.join_match(code=started["invites"][0]["code"])
    with guest.socket() as socket:
        before = pushes_so_far(socket, 1)[-1]["state"]
        host.move(label="named with a move")
        host.move()
        assert [message["state"] for message in pushes_so_far(socket, 2)] == [before]


def test_an_open_game_shows_completed_moves_but_not_reasons(server):
    agent = server.table()
    person = agent.person()
    agent.start_match(environment="tic_tac_toe", seats=["agent", "human"])
    agent.move("4", rationale="PLANTED-REASON")
    state = person.state()
    assert [(row["seat"], row["action"]) for row in state["match"]["rows"]] == [(0, "4")]
    assert "PLANTED-REASON" not in json.dumps(state)
    agent.leave_match()
    assert person.state()["match"]["rows"][0]["rationale"] == "PLANTED-REASON"


def test_a_guest_is_not_handed_the_other_invites(server):
    host, guest = server.table(), Person(server)
    started = host.start_match(environment=host.draft(SECRET_GAME), seats=["agent", "open", "open"])
    seen = [guest.join_match(code=started["invites"][0]["code"]), guest.state()]
    assert started["invites"][1]["code"] not in json.dumps(seen)
