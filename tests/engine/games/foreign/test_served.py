"""Games of other libraries on a real server, and on the command line."""

from dataclasses import replace

import pytest

import arena_dataset
from arena_server.engine.games.foreign import names, offers
from tests.data.episodes.replays import replayed_positions
from tests.engine.games.foreign.support import OPENSPIEL, PETTINGZOO, TEXTARENA, load
from tests.support.exports import run
from tests.support.server import Server, eventually, seat_two_agents

GOOFSPIEL = "openspiel:goofspiel(imp_info=True,num_cards=3)"


def play_out(*agents):
    while not (views := [agent.get_observation() for agent in agents])[0]["done"]:
        next(agent for agent, view in zip(agents, views, strict=True) if view["your_turn"]).move()
    return views[0]


@pytest.mark.parametrize("name", [GOOFSPIEL, "openspiel:leduc_poker", "pettingzoo:texas_holdem_v4"])
def test_a_match_is_logged_loaded_and_replayed(server, tmp_path, name):
    host, guest, match_id = seat_two_agents(server, name)
    ending = play_out(host, guest)
    episode, steps = server.episode(match_id)
    assert (episode["environment"]["id"], episode["environment"]["validated"]) == (name, False)
    assert (episode["engine"], episode["end_reason"]) == (load(name).engine, "terminal")

    replayed = replayed_positions(load(name), episode["seed"], 2, steps)
    assert all(step["observation"] == replayed[step["turn"]].observations[step["seat"]] for step in steps)
    assert (replayed[-1].observations, replayed[-1].rewards) == (episode["final_observations"], ending["returns"])
    assert "You are seat 1" in host.person().replay_turn(match_id=match_id, seat=1, turn=1)["board"]["html"]

    file = tmp_path / "games.jsonl"
    file.write_text(host.http.get(host.export_episodes(environment=name)["url"]).text)
    assert sum(one.reward for one in arena_dataset.transitions(file, seat=0)) == ending["returns"][0]


def test_a_held_choice_is_unseen_and_an_illegal_one_changes_nothing(server):
    host, guest, _ = seat_two_agents(server, "pettingzoo:rps_v2")
    before = guest.get_observation()
    host.move("paper")
    assert guest.get_observation() == before
    assert guest.refused("take_action", action="7", expected_revision=before["revision"])["code"] == "illegal_action"
    assert guest.move("scissors")["returns"] == [None, 1]


def test_matches_go_on_after_the_server_is_killed(tmp_path):
    with Server(tmp_path) as own:
        names = ("openspiel:backgammon", "pettingzoo:hanabi_v5")
        pairs = [seat_two_agents(own, name, seed=1)[:2] for name in names]
        for pair in pairs:
            next(agent for agent in pair if agent.get_observation()["your_turn"]).move()
        seen = [agent.get_observation() for pair in pairs for agent in pair]
        own.kill()
        own.start()
        assert [agent.get_observation() for pair in pairs for agent in pair] == seen
        for name, pair in zip(names, pairs, strict=True):
            moved = next(agent for agent in pair if agent.get_observation()["your_turn"]).move()
            pair[0].leave_match()
            episode, steps = own.episode(moved["match_id"])
            *_, last = replayed_positions(load(name), episode["seed"], 2, steps)
            assert (last.turn, last.observations[moved["seat"]]) == (2, moved["observation"])


def test_a_search_finds_them_after_the_servers_own_games(server):
    agent = server.table()
    plain = agent.list_environments()
    assert not any(":" in game["id"] for game in plain["environments"])
    assert "openspiel" in plain["message"]
    found = [game["id"] for game in agent.list_environments(query="Kuhn")["environments"]]
    assert (found[0], *found[-2:]) == ("kuhn_poker", "openspiel:kuhn_poker", "textarena:KuhnPoker-v0")

    listed, cursor = [], "0"
    while cursor:
        page = agent.list_environments(query="o", cursor=cursor)
        listed, cursor = listed + page["environments"], page["next_cursor"]
    ids = [game["id"] for game in listed]
    assert len(set(ids)) == len(ids)
    hosted = OPENSPIEL + PETTINGZOO + [name for name in TEXTARENA if "o" in names.parse(name).offer.name.lower() + name]
    assert sorted(ids[-len(hosted) :]) == sorted(hosted)
    assert "othello" in ids


def test_looking_stores_nothing_and_playing_lists_nothing(arena, caller):
    listed = arena.library.summaries(caller.table, "nim", 0, 50)
    edition = arena.library.find(caller.table, "openspiel:nim(pile_sizes=2;2)")
    assert arena.library.pinned(edition.id, 1).spec == edition.spec
    assert arena.store.environments.from_origin("foreign") == []
    arena.library.playable(edition)
    assert [stored.id for stored in arena.store.environments.from_origin("foreign")] == [edition.id]
    assert arena.library.summaries(caller.table, "nim", 0, 50) == listed
    assert arena.library.find(caller.table, "openspiel:nim").summary() in listed[0]
    assert all(offer.players for offer in offers.search(""))


def test_a_stored_description_follows_the_installed_library(arena, caller):
    edition = arena.library.find(caller.table, "openspiel:pig")
    older = edition.meta.model_copy(update={"max_steps": 5}).model_dump_json()
    arena.store.environments.add(edition.environment, replace(edition.revision, meta=older))
    assert arena.library.playable(edition).meta == edition.meta


def test_the_tools_that_read_a_game_work(server):
    agent = server.table()
    opened = agent.open_environment(environment="openspiel:goofspiel(num_cards=3, imp_info=true)")
    assert (opened["environment"], opened["status"]) == (GOOFSPIEL, "external")
    read = agent.get_environment()
    assert (read["source"], read["report"], read["meta"]["simultaneous"]) == (None, None, True)
    assert "num_cards: 2 to 20" in read["meta"]["agent_notes"]
    assert agent.person().http.get(read["url"]).status_code == 200
    preview = agent.preview_view(actions=[["Bid: 1", "Bid: 2"]], seat=1)
    assert [control["action"] for control in preview["controls"]] == preview["legal_actions"] == ["Bid: 1", "Bid: 3"]
    assert agent.describe_dataset()["sample"][0]["environment"]["id"] == GOOFSPIEL
    traced = agent.trace_episode(actions=[["Bid: 1", "Bid: 2"]])
    assert (traced["end"], traced["steps"][1]["views"][1]["observation"]) == ("terminal", preview["observation"])

    agent.start_match(environment="pettingzoo:chess_v6", seats=["agent", "random"])
    inspected = agent.inspect_view()
    assert "e2e4" in [control.get("action") for control in inspected["controls"]]
    assert "".join(inspected["grid"]).count("♟") == "".join(inspected["grid"]).count("♙") == 8
    agent.move("e2e4")
    assert eventually(lambda: agent.wait_for_turn()["your_turn"])


def test_a_long_trace_comes_in_pages(server):
    agent, turns, cursor = server.table(), [], 0
    while cursor is not None:
        page = agent.trace_episode(environment="openspiel:othello", cursor=cursor)
        turns, cursor = turns + [step["turn"] for step in page["steps"]], page["next_cursor"]
    assert (turns, page["end"]) == (list(range(len(turns))), "terminal")
    assert len(page["steps"]) < len(turns)


@pytest.mark.parametrize("tool", ["validate", "fork", "update", "publish"])
def test_the_tools_that_need_a_source_refuse_and_say_why(server, tool):
    edit = {"expected_revision": 1, "source": "x"} if tool == "update" else {}
    error = server.table().refused(f"{tool}_environment", environment="openspiel:nim", **edit)
    assert error["code"] == "invalid_arguments"
    assert "V5 does not cover" in error["message"]


def test_the_command_line_traces_and_does_not_validate(tmp_path):
    def arena(*words):
        done = run(*words, "--json", "--data", tmp_path)
        return done.status, done.json

    status, traced = arena("trace", "openspiel:tic_tac_toe", "--actions", "x(0,0),o(1,1)")
    assert (status, traced["end"], traced["steps"][2]["action"]) == (0, "terminal", "o(1,1)")
    status, refusal = arena("validate", "openspiel:tic_tac_toe")
    assert status == 2
    assert "V5 does not cover" in refusal["error"]["message"]
