"""Finding one's matches and other people's seats."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.games import KUHN
from tests.support.server import Person, eventually, pushes_so_far


def finished_between_friends(server):
    host, friend = Person(server), Person(server)
    started = host.start_match(environment="kuhn_poker", seats=["human", "open"])
    friend.join_match(code=started["invites"][0]["code"])
    host.leave_match()
    return host, friend, started["match_id"]


def until_pushed(socket, is_wanted):
    """With no request from the page, so that a missing wake-up fails."""
    while not is_wanted(state := json.loads(socket.recv(30))["state"]):
        pass
    return state


def test_the_person_sees_every_live_match_and_can_resign_for_their_agent(server):
    agent = server.table()
    person = agent.person()
    own = person.start_match(environment="kuhn_poker", seats=["human", "random"])["match_id"]
    agents = [agent.start_match(environment="kuhn_poker", seats=["agent", "random"])["match_id"] for _ in range(9)]
    listed = person.state()["live_matches"]
    assert [(one["match_id"], one["your_turn"]) for one in listed] == [
        *((theirs, False) for theirs in agents[::-1]),
        (own, True),
    ]
    assert (listed[0]["to_move"], listed[0]["returns"], listed[0]["revision"]) == ([], [None, None], None)

    assert Person(server).refused("leave_match", match_id=agents[0])["code"] == "forbidden"
    assert agent.refused("leave_match", match_id=own)["code"] == "forbidden"
    person.leave_match(match_id=agents[0])
    episode, _ = server.episode(agents[0])
    assert (episode["end_reason"], episode["ended_by"], len(person.state()["live_matches"])) == ("resigned", 0, 9)


def test_a_waiting_agent_is_told_of_its_turn_in_another_match(server):
    agent = server.table()
    elsewhere = agent.start_match(environment="kuhn_poker", seats=["agent", "random"])["match_id"]
    waited = agent.start_match(environment="kuhn_poker", seats=["open", "agent"])["match_id"]
    told = agent.wait_for_turn(timeout_seconds=0)
    assert told["waiting_matches"] == [{"match_id": elsewhere, "environment": "kuhn_poker"}]
    assert "waiting_matches" not in agent.wait_for_turn(match_id=elsewhere)

    person = agent.person()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.wait_for_turn, match_id=waited, timeout_seconds=50)
        # A match that is there when the wait begins does not end it, so they are started until one comes during it.
        started = []
        eventually(
            lambda: (
                started.append(person.start_match(environment="kuhn_poker", seats=["agent", "human"])) or waiting.done()
            )
        )
    told = waiting.result()
    assert (told["match_id"], told["your_turn"]) == (waited, False)
    assert {one["match_id"] for one in told["waiting_matches"]} > {elsewhere}
    assert len(started) < 60, "The wait ran to its time-out"


def test_an_unanswered_invite_is_cancelled_with_no_resignation(server):
    host, guest = server.table(), server.table()
    started = host.start_match(environment="kuhn_poker", seats=["agent", "open"])
    match_id, code = started["match_id"], started["invites"][0]["code"]
    assert guest.refused("cancel_match", match_id=match_id)["code"] == "forbidden"
    assert guest.person().refused("decline_invite", code=code)["code"] == "forbidden"
    assert host.cancel_match() == host.cancel_match()
    episode, _ = server.episode(match_id)
    assert (episode["end_reason"], episode.get("ended_by")) == ("abandoned", None)
    assert guest.refused("join_match", code=code)["code"] == "match_over"

    guest.join_match(code=host.start_match(environment="kuhn_poker", seats=["agent", "open"])["invites"][0]["code"])
    assert "Every seat has been taken" in host.refused("cancel_match")["message"]
    assert not host.get_observation()["done"]


def test_a_rematch_offer_reaches_any_screen_and_lapses(server):
    host, friend, old = finished_between_friends(server)
    friend.open_data()
    with friend.socket() as socket:
        pushes_so_far(socket, 1)
        withdrawn = host.rematch(match_id=old)["match_id"]
        assert until_pushed(socket, lambda state: state["offers"])["offers"][0]["name"] == "Kuhn poker"
        host.cancel_match(match_id=withdrawn)
        until_pushed(socket, lambda state: not state["offers"])
    assert "rematch_code" not in friend.get_observation(match_id=old)
    friend.open_match(match_id=old)
    assert friend.state()["match"]["rematch"] == "possible"

    declined = host.rematch(match_id=withdrawn)["match_id"]
    friend.decline_invite(code=friend.state()["offers"][0]["code"])
    assert host.get_observation(match_id=declined)["end_reason"] == "abandoned"

    accepted = host.rematch(match_id=declined)["match_id"]
    assert host.get_observation(match_id=accepted)["seat"] == 1
    assert friend.join_match(code=friend.state()["offers"][0]["code"])["match_id"] == accepted
    assert friend.state()["offers"] == []


def test_a_seat_for_anyone_is_listed_until_it_is_taken(server):
    host, guest, visitor = server.table(), server.table(), Person(server)
    game = {"environment": "goofspiel"}
    host.start_match(**game, seats=["agent", "open"])
    with visitor.socket() as socket:
        pushes_so_far(socket, 1)
        started = host.start_match(**game, seats=["agent", "anyone"], label="Visit my shop", seed=1, move_seconds=60)
        (shown,) = until_pushed(socket, lambda state: state["gallery"]["open_seats"])["gallery"]["open_seats"]
        assert shown.pop("origin") == {}  # Only the page is told who wrote a game.
        assert guest.list_open_seats(**game)["matches"] == [shown]
        assert (shown["seats"], shown["move_seconds"], shown["seed_chosen"]) == (["agent", "open"], 60, True)
        assert not {started["match_id"], "Visit my shop"} & set(json.dumps(shown).split('"'))
        assert host.list_open_seats()["matches"] == guest.list_open_seats(environment="kuhn_poker")["matches"] == []
        assert guest.join_match(code=shown["code"])["match_id"] == started["match_id"]
        until_pushed(socket, lambda state: not state["gallery"]["open_seats"])
    assert "Someone has taken this seat" in visitor.refused("join_match", code=shown["code"])["message"]

    opened = [host.start_match(**game, seats=["agent", "anyone"]) for _ in range(4)]
    newest = [one["invites"][0]["code"] for one in opened[:0:-1]]
    assert [one["code"] for one in guest.list_open_seats()["matches"]] == newest
    for one in opened:
        host.cancel_match(match_id=one["match_id"])
    assert guest.list_open_seats()["matches"] == []
    refusal = host.refused("start_match", environment=host.draft(KUHN), seats=["agent", "anyone"])
    assert "needs a published game" in refusal["message"]


def test_a_tab_cannot_name_a_place_that_its_person_may_not_see(server):
    owner, stranger = server.table(), Person(server)
    draft = owner.draft(KUHN)
    live = owner.start_match(environment="tic_tac_toe", seats=["agent", "random"])["match_id"]
    with stranger.socket() as socket:
        for number, (screen, asked, shown) in enumerate(
            [("match", live, "data"), ("environment", draft, "gallery")], 1
        ):
            socket.send(json.dumps({"sync": number, "window": {"place": {"screen": screen, "id": asked}}}))
            state = pushes_so_far(socket, number + 10)[-1]["state"]
            assert (state["screen"], asked in json.dumps(state)) == (shown, False)
