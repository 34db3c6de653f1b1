import json

import pytest

from arena_server import limits
from arena_server.engine.differences import applied
from tests.support.games import FAIR, GUESSING_GAME, game_source
from tests.support.server import seat_two_agents


def seen(view):
    return {"observation": view["observation"], "to_move": view["to_move"]}


@pytest.mark.parametrize(
    ("game", "players"), [("card_duel", 2), ("oh_hell", 4), (FAIR, 3)], ids=["duel", "oh_hell", "fair"]
)
def test_the_differences_lead_from_the_last_turn_to_this_one(server, game, players):
    agent = server.table()
    game = agent.draft(game) if game == FAIR else game
    view = agent.start_match(environment=game, seats=["agent"] + ["random"] * (players - 1), seed=1)
    entries, whole = [], 0
    while not view["done"]:
        rebuilt, earned, view = seen(view), view["returns"][0], agent.move(view["legal_actions"][-1])
        for entry in view["since_last_turn"]:
            rebuilt, earned = applied(rebuilt, entry), earned + entry.get("reward", 0)
            whole += len(json.dumps(rebuilt))
        assert (rebuilt, earned) == (seen(view), view["returns"][0])
        entries += view["since_last_turn"]
    assert not any("moves" in entry for entry in entries)
    assert len(json.dumps(entries)) < 0.75 * whole


def test_an_open_game_names_each_move_also_to_a_seat_that_joins_late(server):
    host, guest = server.table(), server.table()
    started = host.start_match(environment="tic_tac_toe", seats=["agent", "open"])
    host.move("4")
    assert [entry["moves"] for entry in guest.join_match(code=started["invites"][0]["code"])["since_last_turn"]] == [
        [{"seat": 0, "action": "4"}]
    ]
    guest.move("0")
    assert [entry["moves"][0]["action"] for entry in host.get_observation()["since_last_turn"]] == ["4", "0"]


def test_moves_that_a_seat_cannot_see_leave_no_trace(server):
    views = []
    for fiddles in (0, 2):
        host, guest, _ = seat_two_agents(server, GUESSING_GAME)
        for action in ["fiddle"] * fiddles + ["heads" if fiddles else "tails"]:
            host.move(action)
        views.append(guest.get_observation()["since_last_turn"])
    assert views == [[{"set": {"to_move": [1]}}]] * 2


def test_a_long_wait_is_cut_and_says_so(server):
    agent = server.table()
    source = game_source(
        legal_actions="return player === (state.n < 100 ? 1 : 0) ? ['a'] : [];",
        observe="return { text: String(state.n % 10).repeat(1000) };",
    ).replace("state.n === 4", "state.n === 101")
    agent.start_match(environment=agent.draft(source), seats=["agent", "random"])
    while not (view := agent.wait_for_turn())["your_turn"]:
        pass
    cut, *kept = view["since_last_turn"]
    assert (cut, len(kept)) == ({"cut": 85}, 15)
    assert len(json.dumps(view["since_last_turn"], separators=(",", ":"))) <= limits.SINCE_LAST_TURN_BYTES


def test_list_matches_gives_the_tables_live_ones_and_hides_hidden_turns(server):
    host, guest, hidden = seat_two_agents(server, GUESSING_GAME)
    over = guest.start_match(environment="tic_tac_toe")["match_id"]
    guest.leave_match(match_id=over)
    mine = guest.start_match(environment="tic_tac_toe", seats=["agent", "random"], label="Ada")["match_id"]
    listed = [
        (one["match_id"], one["your_turn"], one["to_move"], one["seats"]) for one in guest.list_matches()["matches"]
    ]
    assert listed == [(mine, True, [0], ["Ada", "random"]), (hidden, False, [], ["agent", "agent"])]
    assert [one["match_id"] for one in host.list_matches()["matches"]] == [hidden]
