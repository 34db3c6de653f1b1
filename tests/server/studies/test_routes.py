import json
import re
from concurrent.futures import ThreadPoolExecutor

from arena_server.server.routes.operator_token import operator_token
from tests.support.exports import run
from tests.support.server import Person
from tests.support.studies import SURVEY, HttpParticipant, enrolled, served_study


def test_nothing_is_recorded_before_the_person_agrees(server):
    study, link = served_study(server, "kuhn_poker")
    preview = server.client().get(link)
    assert (preview.status_code, "set-cookie" in preview.headers) == (200, False)
    assert server.client().get(link[:-1]).status_code == 404
    assert server.client().get(f"/study/{study.id}").status_code == 404

    person = HttpParticipant(server, study)
    assert "Allow cookies" in server.client().post(f"{person.prefix}/agree").json()["error"]["message"]
    assert person.http.post(f"{person.prefix}/agree", headers={"Origin": "http://other.example"}).status_code == 403
    assert person.http.get(f"{person.prefix}/agree").status_code == 405
    assert enrolled(server, study) == []
    assert [person.do("agree")["player_id"]] == [one.player_id for one in enrolled(server, study)]


def test_neither_their_agent_nor_their_other_page_can_reach_a_study_match(server):
    study, _ = served_study(server, "kuhn_poker")
    agent = server.table()
    ordinary = Person(server, agent.page_url)
    person = HttpParticipant(server, study, ordinary.http)  # The same browser.
    person.do("agree")
    finished, live = person.play_match(), person.start()
    old, view = finished["match"]["view"]["match_id"], live["match"]["view"]
    move = {"action": view["legal_actions"][0], "expected_revision": view["revision"]}

    for caller in (agent, ordinary):
        for name, more in (
            ("get_observation", {}),
            ("take_action", move),
            ("leave_match", {}),
            ("export_episodes", {}),
        ):
            assert caller.refused(name, match_id=view["match_id"], **more)["code"] == "forbidden"
        assert caller.refused("agree")["code"] == "not_found"
        assert caller.export_episodes(environment="kuhn_poker")["episodes"] == 0
    for name in ("delete_match", "rematch", "open_match", "export_episodes", "get_observation", "inspect_view"):
        assert ordinary.refused(name, match_id=old)["code"] == "forbidden"
    assert ordinary.refused("review_match", match_id=old)["code"] == "forbidden"
    assert ordinary.refused("replay_turn", match_id=old, seat=1, turn=0)["code"] == "forbidden"
    assert ordinary.http.get(f"/api/episodes?match_id={old}").status_code == 403
    assert ordinary.delete_matches(latest=4e9)["deleted"] == 0
    assert person.send("leave_match", match_id=view["match_id"])["error"]["code"] == "not_found"
    stranger = HttpParticipant(server, study)
    stranger.do("agree")
    assert stranger.move(live)["error"]["code"] == "forbidden"
    assert person.do("state") == live
    assert "random" not in json.dumps({**live, "game": None, "match": live["match"]["view"]})

    own = ordinary.start_match(environment="kuhn_poker", seats=["human", "random"])["match_id"]
    ordinary.leave_match(match_id=own)
    assert server.episode(own)[0]["seats"][0]["player_id"] != live["player_id"]


def test_only_the_operator_downloads_a_study(server):
    study, _ = served_study(server, "rock_paper_scissors")
    last = HttpParticipant(server, study).finish()["match"]["view"]["match_id"]
    wanted = f"/api/episodes?study={study.id}"
    assert server.client().get(wanted).status_code == 400
    assert server.table().http.get(wanted).status_code == 403
    operator = server.client(headers={"Authorization": f"Bearer {operator_token(server.data)}"})
    rows = map(json.loads, operator.get(wanted).text.splitlines())
    assert [row["study"] for row in rows if row["type"] == "episode"] == [study.id] * 2
    assert operator.get(f"/api/episodes?match_id={last}").status_code == 200
    assert operator.get("/api/episodes?study=s0").status_code == 404


def test_a_waiting_page_hears_of_a_change_and_of_a_lapsed_clock(server):
    person = HttpParticipant(server, served_study(server, "tic_tac_toe", move_seconds=1)[0])
    person.do("agree")
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(person.do, "state", seen=person.send("state")["stamp"])
        reply = person.send("next", begun=0)
        assert waiting.result()["begun"] == 1
    assert person.do("state", seen=reply["stamp"])["match"]["view"]["end_reason"] == "timeout"


def test_a_sites_id_is_one_participant_on_any_device_and_only_the_operator_sees_it(server):
    site_id, back = "5f3a9c0de1b2a40017c4d8e6", "https://site.example/done?cc=C0DE&who={participant}&code={code}"
    study, link = served_study(server, "kuhn_poker", participant_param="PID", completion_url=back, survey=SURVEY)
    for query in ("", "?PID=", "?pid=1", "?PID={{%PROLIFIC_PID%}}", "?PID=1&PID=2"):
        refused = server.client().get(link + query)
        assert (refused.status_code, "does not say who you are" in refused.text) == (400, True)
        assert server.client().post(f"/api/study/{study.token}/agree{query}").status_code == 400
    assert server.client().get(f"{link}?PID={{{{%PROLIFIC_PID%}}}}&PID={site_id}").status_code == 200

    phone, laptop = (HttpParticipant(server, study, site_id=site_id) for _ in range(2))
    phone.do("agree")
    live = phone.start()
    assert laptop.do("agree") == live
    assert HttpParticipant(server, study, phone.http, "another").do("state")["stage"] == "consent"
    ended = laptop.finish()
    assert ended["return_url"] == back.format(participant=site_id, code=ended["code"])
    assert (len(enrolled(server, study)), dict(laptop.http.cookies)) == (1, {})

    store = ["--database", server.database_url, "--data", server.data]
    assert re.search(f"{ended['player_id']} +{site_id} ", run("study", "show", f"{link}?PID=x", *store).output)
    exports = [["export", "--study", study.id, "-o", "-"], ["study", "answers", study.id]]
    for text in (run(*words, *store).stdout for words in exports):
        assert (ended["player_id"] in text, site_id in text) == (True, False)
    assert site_id not in server.log.read_text()
