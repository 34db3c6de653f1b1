"""Games whose fault needs a thirteen-digit coincidence, so that no check finds it before a match does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from arena_server.engine import seeds
from tests.support.games import game_source
from tests.support.server import Server, seat_two_agents

UNLUCKY = seeds.init_argument(seeds.chosen_seed("unlucky"))
INIT = f"return {{ n: 0, players: 2, cursed: seed === {UNLUCKY} }};"
STEP = "state.n++; return { state, rewards: [1, -1], terminal: state.n === 4 };"
FAULTS = {
    "loops": ("for (;;) {}", "step ran for more than 1 s"),
    "hoards": ("const all = []; for (;;) all.push(Array(1e5).fill(0));", "ran out of memory"),
    "recurses": ("step(state, action);", "step (line 5) recursed too deeply"),
    "throws": ("throw new Error('no chips');", "step (line 5) threw Error: no chips"),
    "nan": ("return { state, rewards: [NaN, 0], terminal: true };", "[NaN, 0] as rewards"),
    "three_rewards": ("return { state, rewards: [0, 0, 0], terminal: true };", "3 rewards for 2 seats"),
    "stalls": ("state.players = 0; return { state, rewards: [5, 5], terminal: false };", "gave no seat a move"),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    sources = {
        name: game_source(init=INIT, step=f"if (state.cursed && state.n === 1) {{ {body} }} {STEP}")
        for name, (body, _) in FAULTS.items()
    }
    sources["bad_deal"] = game_source(init=f"if (seed === {UNLUCKY}) null.x; {INIT}")
    sources["bad_board"] = game_source(
        init=INIT, observe="return state;", render="observation.cursed && null.x; return { html: 'x' };"
    )
    for name, source in sources.items():
        (folder / f"{name}.js").write_text(source)
    with Server(tmp_path_factory.mktemp("data"), "--watch", folder) as started:
        yield started


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_ends_its_own_match_and_no_other(server, name):
    first, second, match_id = seat_two_agents(server, name, seed="unlucky")
    bystander, _, _ = seat_two_agents(server, name)
    first.move("a")
    fatal = {"action": "b", "expected_revision": second.get_observation()["revision"]}
    with ThreadPoolExecutor() as threads:
        failing = threads.submit(second.refused, "take_action", **fatal)
        assert bystander.move()["returns"] == [1, None]
    error = failing.result()
    assert error["code"] == "game_error"
    assert FAULTS[name][1] in error["message"]
    assert second.refused("take_action", **fatal) == error
    view = first.get_observation()
    assert (view["end_reason"], view["returns"]) == ("game_error", [1, -1])
    assert view["fault"]["function"] == ("legal_actions" if name == "stalls" else "step")
    episode, steps = server.episode(match_id)
    assert ([step["action"] for step in steps], episode["pending_actions"][0]["action"]) == (["a"], "b")


def test_a_fault_on_a_bots_move_keeps_the_callers_move(server):
    agent = server.table()
    agent.start_match(environment="throws", seats=["agent", "random"], seed="unlucky")
    view = agent.move("a")
    assert (view["end_reason"], view["fault"]["function"], view["returns"]) == ("game_error", "step", [1, -1])


def test_a_fault_in_the_deal(server):
    agent = server.table()
    reply = agent.call("start_match", environment="bad_deal", seed="unlucky")
    assert (reply["error"]["code"], reply["fault"]["function"]) == ("game_error", "init")
    assert server.episode(reply["match_id"])[0]["length"] == 0
    assert agent.person().state()["match"]["board"] is None


def test_a_board_that_cannot_be_drawn_for_a_person_ends_the_match(server):
    agent = server.table()
    agent.start_match(environment="bad_board", seed="unlucky")
    assert agent.refused("inspect_view")["code"] == "game_error"
    assert not agent.get_observation()["done"]
    assert agent.person().state()["match"]["view"]["fault"]["function"] == "render"
    assert agent.get_observation()["end_reason"] == "game_error"
