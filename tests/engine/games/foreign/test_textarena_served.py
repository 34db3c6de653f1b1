"""TextArena's games on a real server, and on the command line."""

import pytest

from tests.support.exports import rows_of, run, write_rows
from tests.support.server import seat_two_agents

GAME = "textarena:TicTacToe-v0"


def test_a_match_is_played_exported_verified_imported_and_replayed(server, tmp_path):
    host, guest, match_id = seat_two_agents(server, GAME)
    revision = host.get_observation()["revision"]
    refusal = host.refused("take_action", action="reply", input=4, expected_revision=revision)
    assert (refusal["code"], "must be text" in refusal["message"]) == ("illegal_action", True)
    host.move(input="I take the corner. [0]")
    (missed,) = guest.get_observation()["since_last_turn"]
    assert missed["append"]["observation/transcript"][0] == {"from": 0, "text": "I take the corner. [0]"}
    for agent, text in ((guest, ""), (guest, "[3]"), (host, "1"), (guest, "[4]"), (host, "[2]")):
        ending = agent.move(input=text)
    assert (ending["done"], ending["returns"]) == (True, [1, -1])
    assert "I take the corner." in host.person().replay_turn(match_id=match_id, seat=1, turn=1)["board"]["html"]

    file, elsewhere = tmp_path / "games.jsonl", ("--data", tmp_path / "elsewhere")
    file.write_text(host.http.get(host.export_episodes(environment=GAME)["url"]).text)
    rows = rows_of(file)
    assert run("verify", file, *elsewhere).status == 0
    assert run("import", file, *elsewhere).status == 0
    assert match_id in run("export", "-o", "-", *elsewhere).stdout
    next(row for row in rows if row.get("input") == "[3]")["input"] = "[5]"
    assert run("verify", write_rows(tmp_path / "changed.jsonl", rows), *elsewhere).status == 1


def test_an_agent_plays_among_random_seats_and_is_not_told_whose_turn_it_is(server):
    agent = server.table()
    agent.start_match(environment="textarena:SecretMafia-v0", seats=["agent", *["random"] * 5])
    while not (view := agent.wait_for_turn())["done"]:
        assert view["to_move"] in ([], [0])
        if view["your_turn"]:
            agent.move(input=view["inputs"]["reply"]["examples"][0])
    assert set(view["returns"]) == {1, -1}


@pytest.mark.parametrize(("bot", "reason"), [("mcts", "free text"), ("cfr", "JavaScript")])
def test_a_bot_that_needs_a_list_of_moves_is_refused(server, bot, reason):
    refusal = server.table().refused("start_match", environment=GAME, seats=["agent", bot])
    assert (refusal["code"], reason in refusal["message"]) == ("invalid_arguments", True)


def test_a_family_is_listed_once_and_traced(server):
    agent = server.table()
    assert [game["id"] for game in agent.list_environments(query="textarena nim")["environments"]] == [
        "textarena:Nim-v0"
    ]
    assert "-medium, -large" in agent.get_environment(environment="textarena:Nim-v0")["meta"]["agent_notes"]
    traced = agent.trace_episode(environment=GAME, actions=[{"action": "reply", "input": "[4]"}])
    assert (traced["end"], traced["fault"]) == ("terminal", None)
