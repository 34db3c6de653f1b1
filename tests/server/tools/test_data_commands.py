import json
import sqlite3
from contextlib import closing

import pytest

from arena_server.data.store import deletion
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup
from arena_server.server.tools import TOOLS, data_commands
from tests.support.games import SECRET_GAME
from tests.support.server import pushes_so_far, seat_two_agents

PARTS = {"matches": "id", "steps": "match_id", "results": "match_id", "invites": "match_id", "attendance": "match_id"}


def bots_play(caller, game="kuhn_poker"):
    return caller.start_match(environment=game, seats=["random", "random"])["match_id"]


def listed(person, **arguments):
    return [match["match_id"] for match in person.list_finished_matches(**arguments)["matches"]]


def stored(folder, match_id):
    with closing(sqlite3.connect(folder / "arena.db")) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        count = "SELECT count(*) FROM {} WHERE {} = ?"
        return {
            name: database.execute(count.format(name, key), [match_id]).fetchone()[0] for name, key in PARTS.items()
        }


def two_tables_finish(server):
    host, guest, match_id = seat_two_agents(server, "kuhn_poker")
    host.move("bet")
    guest.move("bet")
    return host, guest, match_id


def test_a_table_filters_by_its_own_players_and_learns_of_no_others(server):
    agent, stranger = server.table(), server.table()
    seat = agent.submit_policy(environment="kuhn_poker", name="meek", source="const act = () => 'pass';")["seat"]
    agent.start_match(environment="kuhn_poker", seats=["agent", seat])
    agent.leave_match()
    bots_play(agent)
    bots_play(stranger)
    reply = agent.export_episodes(policy=["meek"])
    assert (reply["episodes"], agent.http.get(reply["url"]).text.count('"type":"episode"')) == (1, 1)
    assert agent.person().list_played()["players"]["policy"] == [["meek", "meek"]]
    assert stranger.person().list_played()["players"] == {"player_id": [["bot:random"] * 2], "model": [], "policy": []}
    refusal = stranger.call("export_episodes", policy="meek")["error"]
    assert (refusal["code"], refusal["message"].endswith("They have none.")) == ("not_found", True)


def test_the_list_the_count_the_plots_and_the_download_agree(server):
    agent = server.table()
    person = agent.person()
    played = [bots_play(agent), bots_play(agent, "tic_tac_toe"), bots_play(agent)]
    played.append(agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])["match_id"])
    agent.move()
    agent.leave_match()
    bots_play(server.table())
    link = person.state()["table"]["export_url"]
    for filters, expected in [
        ({}, [0, 1, 2, 3]),
        ({"environment": "kuhn_poker", "revision": "2"}, [0, 2]),
        ({"environment": "kuhn_poker", "revision": "1"}, []),
        ({"interface": "http"}, [3]),
        ({"player_type": "bot", "end_reason": "terminal"}, [0, 1, 2]),
        ({"player_id": server.episode(played[3])[0]["seats"][0]["player_id"]}, [3]),
        ({"until": "2001-01-01"}, []),
    ]:
        ids = [played[place] for place in expected]
        rows = map(json.loads, person.http.get(link + "".join(f"&{k}={v}" for k, v in filters.items())).iter_lines())
        assert [row["match_id"] for row in rows if row["type"] == "episode"] == ids
        assert listed(person, filters=filters) == ids[::-1]
        assert person.count_matches(filters=filters)["total"] == len(ids)
        bins = person.plot_matches(filters=filters, returns_in="kuhn_poker")["lengths"]
        assert sum(one["matches"] for one in bins) == len(ids)
    assert listed(person, offset=1, limit=2) == [played[2], played[1]]
    assert [game["name"] for game in person.list_played()["games"]] == ["Kuhn poker", "Tic-tac-toe"]
    assert "colour is not a filter" in person.refused("list_finished_matches", filters={"colour": "red"})["message"]


def test_a_live_match_leaves_no_trace_and_its_moves_send_nothing(server):
    agent = server.table()
    person = agent.person()
    bots_play(agent)

    def everything():
        plotted = [person.plot_matches(returns_in=game) for game in ("kuhn_poker", draft)]
        return [
            person.list_played(),
            person.count_matches(),
            listed(person),
            plotted,
            person.get_ladder(environment=draft),
        ]

    draft = agent.draft(SECRET_GAME)
    before = everything()
    agent.start_match(environment=draft, seats=["agent", "random", "random"])
    person.open_data()
    with person.socket() as socket:
        assert pushes_so_far(socket, 1)[-1]["state"]["screen"] == "data"
        agent.move(rationale="A secret")
        assert everything() == before
        assert len(pushes_so_far(socket, 2)) == 1


def test_no_agent_reaches_these_commands(server):
    agent = server.table()
    person, match_id = agent.person(), bots_play(agent)
    assert not {command.name for command in data_commands.COMMANDS} & set(TOOLS)
    assert agent.refused("delete_match", match_id=match_id)["code"] == "not_found"
    assert person.http.post("/api/page/tools/delete_match", json={"match_id": match_id}).status_code == 404
    assert agent.http.post("/api/page/person/delete_match", json={"match_id": match_id}).status_code == 401
    assert listed(person) == [match_id]


def test_a_live_match_and_a_strangers_are_not_deleted(server):
    agent, stranger = server.table(), server.table()
    person, theirs = agent.person(), bots_play(stranger)
    live = agent.start_match(environment="kuhn_poker")["match_id"]
    person.open_match(match_id=theirs)
    for match_id in (live, theirs):
        assert person.refused("delete_match", match_id=match_id)["code"] == "forbidden"
    assert person.refused("delete_matches", latest=1e12, filters={"table_id": "t"})["code"] == "invalid_arguments"
    assert person.delete_matches(latest=1e12)["deleted"] == person.delete_match(match_id="")["deleted"] == 0
    assert stored(server.data, live)["matches"] == stored(server.data, theirs)["matches"] == 1


def test_a_deleted_match_is_gone_for_everyone(server):
    host, guest, match_id = two_tables_finish(server)
    deleter, other, watcher = guest.person(), host.person(), server.table().person()
    watcher.open_match(match_id=match_id)
    assert all(stored(server.data, match_id).values())
    assert deleter.list_finished_matches()["matches"][0]["shared"]
    assert deleter.preview_deletion(latest=1e12)["shared"] == 1
    assert any(row["own"] for row in other.get_ladder(environment="kuhn_poker")["rows"])
    with other.socket() as first, watcher.socket() as second:
        assert [json.loads(socket.recv(30))["state"]["screen"] for socket in (first, second)] == ["match"] * 2
        assert deleter.delete_match(match_id=match_id)["deleted"] == 1
        for socket in (first, second):
            assert json.loads(socket.recv(30))["state"]["data"] == {"attended": 0}
    assert not any(stored(server.data, match_id).values())
    assert deleter.delete_match(match_id=match_id)["deleted"] == 0
    assert not any(row["own"] for row in other.get_ladder(environment="kuhn_poker")["rows"])
    assert server.client().get("/api/episodes", params={"match_id": match_id}).status_code == 404
    assert other.refused("rematch", match_id=match_id)["code"] == "not_found"
    assert "deleted" in host.refused("wait_for_turn")["message"]
    assert host.start_match(environment="kuhn_poker", seats=["agent", "random"])["your_turn"]


def test_an_agent_is_not_told_another_matchs_result_in_place_of_its_own(server):
    agent = server.table()
    person = agent.person()
    ended = []
    for _ in range(2):
        agent.start_match(environment="kuhn_poker", seats=["agent", "random"])
        ended.append(agent.leave_match()["match_id"])
    person.open_match(match_id=ended[0])
    person.delete_match(match_id=ended[1])
    assert agent.refused("wait_for_turn")["code"] == "not_found"
    assert person.state()["match"]["view"]["match_id"] == ended[0]
    assert agent.export_episodes()["sample"][0]["match_id"] == ended[0]


def test_a_rematch_can_follow_one_that_was_deleted(server):
    host, guest, match_id = two_tables_finish(server)
    person = host.person()
    first = person.rematch(match_id=match_id)["match_id"]
    code = guest.get_observation()["rematch_code"]
    host.leave_match()
    person.delete_match(match_id=first)
    assert guest.refused("join_match", code=code)["code"] == "not_found"
    second = person.rematch(match_id=match_id)["match_id"]
    person.delete_match(match_id=match_id)
    assert host.get_observation()["match_id"] == second != first


def test_deleting_many_keeps_to_the_filters_and_to_what_the_person_saw(server):
    agent = server.table()
    person, filters = agent.person(), {"environment": "kuhn_poker"}
    _, other_game, _ = bots_play(agent), bots_play(agent, "tic_tac_toe"), bots_play(agent)
    latest = person.count_matches(filters=filters)["latest"]
    meanwhile = bots_play(agent)
    assert person.preview_deletion(filters=filters, latest=latest)["shared"] == 0
    assert person.delete_matches(filters=filters, latest=latest)["deleted"] == 2
    assert listed(person) == [meanwhile, other_game]


@pytest.fixture
def three_matches(arena, caller, monkeypatch):
    monkeypatch.setattr(deletion, "_MATCHES_AT_ONCE", 1)
    edition = arena.library.find(caller.table, "kuhn_poker")
    return sorted(arena.seating.start(caller, edition, Setup(["random", "random"])).id for _ in range(3))


def test_a_failure_part_way_leaves_each_match_whole_or_gone(arena, caller, three_matches, tmp_path):
    before = stored(tmp_path, three_matches[1])
    with closing(sqlite3.connect(tmp_path / "arena.db")) as database:  # The overflow stands in for a full disk.
        fail = "BEGIN SELECT abs(-9223372036854775808); END"
        database.execute(f"CREATE TRIGGER fail BEFORE DELETE ON matches WHEN old.id = '{three_matches[1]}' {fail}")
    with pytest.raises(ArenaError, match="after deleting 1 of them"):
        data_commands.delete_matches(arena, caller, data_commands.Selection(latest=1e12))
    assert not any(stored(tmp_path, three_matches[0]).values())
    assert stored(tmp_path, three_matches[1]) == before


def test_an_export_that_is_under_way_holds_no_half_match(arena, caller, three_matches, monkeypatch):
    monkeypatch.setattr("arena_server.data.store.episodes._STEP_CHARS_A_PAGE", 1)
    reading = arena.store.episodes.read(EpisodeFilter())
    first, steps = next(reading)
    assert data_commands.delete_matches(arena, caller, data_commands.Selection(latest=1e12)) == {"deleted": 3}
    assert (len(steps), list(reading)) == (first.length, [])
