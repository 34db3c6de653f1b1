from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.games import game_source
from tests.support.server import Person, seat_two_agents


@pytest.fixture(scope="module")
def any_size(server):
    agent = server.table()
    source = game_source(
        {"players": [1, 8]},
        step="state.n++; return { state, rewards: Array(state.players).fill(1), terminal: state.n === 16 };",
    )
    return agent, agent.draft(source)


@pytest.mark.parametrize("players", range(1, 9))
def test_one_to_eight_seats(server, any_size, players):
    agent, environment = any_size
    view = agent.start_match(environment=environment, seats=["random"] * (players - 1) + ["agent"])
    while not view["done"]:
        view = agent.move()
    assert view["returns"] == [16] * players
    assert [step["seat"] for step in server.episode(view["match_id"])[1]] == [n % players for n in range(16)]


def test_the_default_seats_are_the_person_and_then_the_agent(server):
    agent = server.table()
    started = agent.start_match(environment="kuhn_poker", label="model-a")
    assert (started["seat"], started["invites"]) == (1, [])
    assert "antes" in started["rules"]
    agent.person().move("bet")
    agent.move("pass")
    seats = server.episode(started["match_id"])[0]["seats"]
    assert [(s["player_type"], s["interface"], s["label"], s["shared_table"]) for s in seats] == [
        ("human", "human_ui", None, True),
        ("agent", "http", "model-a", True),
    ]
    assert len({seat["player_id"] for seat in seats} - {None}) == 2


@pytest.mark.parametrize(
    ("seats", "problem"),
    [
        (["agent"], "takes 2 seats, not 1"),
        ([], "not 0"),
        (["agent", "agent"], "one agent"),
        (["agent", "wizard"], "human, agent, open, anyone, random"),
    ],
)
def test_bad_seats_are_explained(server, seats, problem):
    error = server.table().refused("start_match", environment="kuhn_poker", seats=seats)
    assert error["code"] == "invalid_arguments"
    assert problem in error["message"]


def test_an_invite_seats_one_player_once(server):
    host, guests = server.table(), [server.table() for _ in range(6)]
    invite = host.start_match(environment="kuhn_poker", seats=["agent", "open"])["invites"][0]
    assert host.refused("join_match", code=invite["code"])["code"] == "forbidden"
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda guest: guest.call("join_match", code=invite["url"]), guests))
    assert sorted(reply["ok"] for reply in replies) == [False] * 5 + [True]
    winner, first = next(pair for pair in zip(guests, replies, strict=True) if pair[1]["ok"])
    assert winner.join_match(code=invite["code"]) == first
    assert host.refused("join_match", code="nonsense")["code"] == "not_found"


def test_a_caller_with_no_seat_gets_no_view(server):
    agent, stranger = server.table(), server.table()
    started = agent.start_match(environment="kuhn_poker", seats=["human", "random"])
    assert (started["seat"], started["observation"], started["returns"]) == (None, None, [None, None])
    for caller in (agent, stranger):
        for tool in ("get_observation", "wait_for_turn", "leave_match", "inspect_view", "export_episodes"):
            assert caller.refused(tool, match_id=started["match_id"])["code"] == "forbidden"


def test_the_persons_own_match_does_not_pull_the_agent_out_of_its_own(server):
    agent, _, match_id = seat_two_agents(server, "kuhn_poker")
    agent.person().start_match(environment="tic_tac_toe", seats=["human", "random"])
    assert agent.get_observation()["match_id"] == match_id


def test_an_exported_seed_gives_the_same_deal(server):
    agent = server.table()
    source = game_source(init="return { n: 0, players: 2, deal: random.int(2 ** 32) };", observe="return state;")
    first = agent.start_match(environment=agent.draft(source), seats=["agent", "random"])
    agent.leave_match()
    seed = server.episode(first["match_id"])[0]["seed"]
    again = agent.start_match(seats=["agent", "random"], seed=seed)
    assert (first["seed_chosen"], again["seed_chosen"], seed[0]) == (False, True, "s")
    assert again["observation"] == first["observation"]
    deals = [
        agent.start_match(seats=["agent", "random"], seed=n)["observation"] for n in (2**70, 2**70 + 1, str(2**70))
    ]
    assert deals[0] == deals[2] != deals[1]


def test_a_rematch_swaps_seats_and_is_offered_to_the_guest(server):
    host, guest = Person(server), Person(server)
    started = host.start_match(environment="tic_tac_toe", seats=["human", "open"])
    guest.join_match(code=started["invites"][0]["code"])
    assert guest.refused("rematch", match_id=started["match_id"])["code"] == "forbidden"
    guest.leave_match()
    offered = host.rematch(match_id=started["match_id"])
    assert guest.state()["match"]["rematch"] == "offered"
    assert guest.rematch(match_id=started["match_id"]) == offered
    assert (guest.get_observation()["seat"], host.get_observation()["seat"]) == (0, 1)
    assert Person(server).refused("rematch", match_id=started["match_id"])["code"] == "forbidden"


def test_a_repeated_rematch_leads_to_the_same_match_and_a_taken_seat_to_a_new_one(server):
    host, guest = Person(server), Person(server)
    old = host.start_match(environment="tic_tac_toe", seats=["human", "open"])
    guest.join_match(code=old["invites"][0]["code"])
    guest.leave_match()
    again = {"match_id": old["match_id"]}
    offered = host.rematch(**again)
    assert host.rematch(**again) == offered
    server.table().join_match(code=host.state()["match"]["invites"][0]["code"])
    own = guest.rematch(**again)
    assert own != offered
    assert guest.rematch(**again) == own


def test_the_persons_going_back_leaves_the_agent_in_the_rematch(server):
    agent = server.table()
    person = agent.person()
    old = agent.start_match(environment="kuhn_poker", label="model-a")["match_id"]
    person.leave_match()
    new = person.rematch(match_id=old)["match_id"]
    person.open_match(match_id=old)
    assert agent.move()["match_id"] == new
    agent.leave_match()
    assert new in agent.export_episodes()["url"]
    assert server.episode(new)[0]["seats"][0]["label"] == "model-a"


def test_a_second_table_gives_a_person_no_second_seat(server):
    script, person = server.table(), Person(server)
    started = script.start_match(environment="kuhn_poker", seats=["human", "open"])
    person.join_match(code=started["invites"][0]["code"])
    assert person.http.get(script.page_url).status_code == 403


def test_playing_the_agent_of_ones_other_table_is_marked_as_shared(server):
    script, person = server.table(), Person(server)
    started = script.start_match(environment="kuhn_poker", seats=["open", "agent"])
    person.join_match(code=started["invites"][0]["code"])
    person.move("bet")
    person.http.get(script.page_url)
    script.move("pass")
    assert [seat["shared_table"] for seat in server.episode(started["match_id"])[0]["seats"]] == [True, True]
