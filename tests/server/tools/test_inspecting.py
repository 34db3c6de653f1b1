import json

import pytest

from tests.support.games import PICKING_GAME, SECRET_GAME, questions_on
from tests.support.server import Server, pushes_so_far


def test_with_no_page_open_headless_chromium_paints(server):
    view = server.table().preview_view(environment="connect_four", actions=["3"])
    assert (view["painted"], view["seat"], view["warnings"]) == (True, 1, [])
    assert [control["action"] for control in view["controls"]] == list("0123456")
    assert "#e5483a" in json.dumps(view["colours"])


def check_picks(agent, *, painted):
    agent.draft(PICKING_GAME)
    for picks, shown in [
        (["knight"], ["Where?"]),
        (["knight", "left"], ["Where?", "Sure?"]),
        ([], []),
        (["knight", "left", "pawn"], ["Forward?"]),
        (["knight", "left", "left"], ["Where?"]),
    ]:
        view = agent.preview_view(picks=picks)
        assert (view["painted"], questions_on(view)) == (painted, shown)


def test_headless_chromium_paints_the_board_after_picks(server):
    check_picks(server.table(), painted=True)


def test_a_pick_that_is_not_on_offer_is_refused_with_those_that_are(server):
    agent = server.table()
    agent.draft(PICKING_GAME)
    for arguments, message in [
        ({"picks": ["left"]}, 'picks[0]: "left" is not on offer. The picks on offer are: "knight", "pawn".'),
        (
            {"picks": ["knight", "rook"]},
            'picks[1]: "rook" is not on offer. The picks on offer are: "knight", "pawn", "left".',
        ),
        ({"picks": [7]}, 'picks[0]: "7" is not on offer'),
        ({"picks": ["knight"], "seat": 1}, "no data-pick that leads to a legal action"),
    ]:
        error = agent.refused("preview_view", **arguments)
        assert error["code"] == "invalid_arguments"
        assert message in error["message"]


def test_with_no_browser_the_markup_is_described(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CHROMIUM", str(tmp_path / "none"))
    with Server(tmp_path) as server:
        view = server.table().preview_view(environment="kuhn_poker")
        check_picks(server.table(), painted=False)
    assert (view["painted"], [control["label"] for control in view["controls"]]) == (False, ["Check", "Bet 1"])


def test_a_live_board_with_secrets_is_never_sent_to_the_page(server):
    agent = server.table()
    with agent.person().socket() as socket:
        secret = agent.start_match(environment=agent.draft(SECRET_GAME))["observation"]["mine"]
        assert secret in "".join(agent.inspect_view()["grid"])
        messages = pushes_so_far(socket, 1)
    assert not any("paint" in message for message in messages)
    assert secret not in json.dumps(messages)


@pytest.mark.parametrize(
    ("arguments", "code", "hint"),
    [
        ({"environment": "kuhn_poker", "actions": ["fold"]}, "illegal_action", '"pass", "bet"'),
        ({"environment": "kuhn_poker", "actions": ["bet", "bet", "bet"]}, "illegal_action", "actions[2]"),
        ({"environment": "kuhn_poker", "seat": 2}, "invalid_arguments", "0 to 1"),
        ({"environment": "kuhn_poker", "players": 3}, "invalid_arguments", "players"),
        ({"environment": "rock_paper_scissors", "actions": ["rock"]}, "illegal_action", "a list by seat"),
    ],
)
def test_a_position_that_cannot_be_reached_is_explained(server, arguments, code, hint):
    error = server.table().refused("preview_view", **arguments)
    assert error["code"] == code
    assert hint in error["message"]


def test_a_preview_a_trace_and_a_match_agree_on_a_seed(server):
    agent = server.table()
    environment = agent.draft(SECRET_GAME)
    dealt = agent.start_match(environment=environment, seed=5)["observation"]
    assert agent.preview_view(seed=5, seat=1)["observation"] == dealt
    assert agent.trace_episode(seed=5)["steps"][0]["views"][1]["observation"] == dealt


def test_a_trace_takes_draws_in_place_of_the_seeds(server):
    agent = server.table()
    agent.draft(SECRET_GAME)
    dealt = agent.trace_episode()["steps"][0]["state"]["words"]
    for draws in ([[0, 0, 7], [0, 1, 8]], "[[0, 0, 7], [0, 1, 8]]"):
        assert agent.trace_episode(draws=draws)["steps"][0]["state"]["words"] == ["w7x8", *dealt[1:]]


def test_draws_that_cannot_be_used_are_explained(server):
    agent = server.table()
    for draws, hint in [
        ([[0, 1]], "draws[0] is not three whole numbers"),
        ([0, 1, 2], "draws[0]"),
        ([[0, 0, 0], [0, 10**9, 0]], "place of draws[1] must be from 0 to 99,999"),
        ([[0, 0, -1]], "value of draws[0]"),
        ([[0, 0, 0]] * 2001, "at most 2000"),
    ]:
        assert hint in agent.refused("trace_episode", environment="kuhn_poker", draws=draws)["message"]
    foreign = agent.refused("trace_episode", environment="openspiel:kuhn_poker", draws=[[0, 0, 0]])
    assert "takes no draws" in foreign["message"]
