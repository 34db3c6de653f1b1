from concurrent.futures import ThreadPoolExecutor

from tests.support.games import KUHN, LEAKY_KUHN, game_source
from tests.support.server import Person

GAME = game_source({"name": "Publishable", "visibility": {"*": "everyone"}})


def requested(server):
    agent = server.table()
    agent.draft(GAME, checked=True)
    reply = agent.publish_environment()
    assert reply["status"] == "awaiting_confirmation"
    return agent, agent.person(), {"environment": reply["environment"], "code_hash": reply["code_hash"]}


def test_a_failed_check_blocks_publishing(server):
    agent = server.table()
    created = agent.create_environment(source=LEAKY_KUHN)
    reply = agent.ask_to_publish()
    assert (reply["error"]["code"], [check["id"] for check in reply["checks"]]) == ("checks_failed", ["V5"])
    confirmation = {name: created[name] for name in ("environment", "code_hash")}
    assert agent.person().refused("confirm_publication", **confirmation)["code"] == "stale_revision"


def test_only_the_tables_person_confirms_and_only_once(server):
    agent, person, confirmation = requested(server)
    for caller, route in [(agent, "tools"), (agent, "page/person"), (agent, "page/tools"), (person, "page/tools")]:
        assert caller.http.post(f"/api/{route}/confirm_publication", json=confirmation).status_code in (401, 404)
    assert Person(server).refused("confirm_publication", **confirmation)["code"] == "not_found"
    assert person.refused("confirm_publication", **{**confirmation, "code_hash": "0" * 64})["code"] == "stale_revision"
    assert agent.get_environment()["status"] == "draft"
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: person.call("confirm_publication", **confirmation), range(4)))
    assert sum(reply["ok"] for reply in replies) == 1
    assert agent.publish_environment()["status"] == "published"
    played = server.table().start_match(environment=confirmation["environment"], seats=["random", "random"])
    assert server.episode(played["match_id"])[0]["environment"]["validated"] is True


def test_an_edit_voids_the_request_even_if_it_is_undone(server):
    agent, person, confirmation = requested(server)
    agent.update_environment(expected_revision=1, source=GAME + "// edited")
    assert agent.update_environment(expected_revision=2, source=GAME)["code_hash"] == confirmation["code_hash"]
    assert person.refused("confirm_publication", **confirmation)["code"] == "stale_revision"
    assert not person.state()["environment"]["awaiting_confirmation"]


def test_others_get_what_was_confirmed_until_it_is_withdrawn(server):
    agent, person, confirmation = requested(server)
    person.confirm_publication(**confirmation)
    environment, other = confirmation["environment"], server.table()
    agent.update_environment(expected_revision=1, source=KUHN)
    assert other.get_environment(environment=environment)["source"] == GAME
    assert other.refused("get_environment", environment=environment, revision=2)["code"] == "not_found"
    assert [one["revision"] for one in other.get_environment(environment=environment)["revisions"]] == [1]
    assert {"id": environment, "name": "Publishable", "players": 2, "status": "published"} in other.list_environments(
        query="publishable"
    )["environments"]
    assert other.fork_environment(environment=environment)["code_hash"] == confirmation["code_hash"]
    live = other.start_match(environment=environment, seats=["agent", "random"])

    guest = other.person()
    assert guest.refused("withdraw_environment", environment=environment)["code"] == "forbidden"
    person.withdraw_environment(environment=environment)
    assert other.refused("start_match", environment=environment)["code"] == "not_found"
    other.move()
    assert other.move()["done"]
    assert "<p>1</p>" in guest.replay_turn(match_id=live["match_id"], seat=0, turn=1)["board"]["html"]


def test_asking_again_neither_moves_the_page_nor_undoes_a_no(server):
    agent, person, confirmation = requested(server)
    person.open_gallery()
    assert agent.publish_environment()["status"] == "awaiting_confirmation"
    person.decline_publication()
    assert agent.publish_environment()["status"] == "declined"
    assert person.state()["screen"] == "gallery"
    assert person.refused("confirm_publication", **confirmation)["code"] == "stale_revision"
    assert person.publish_environment()["status"] == "awaiting_confirmation"


def test_a_withdrawn_revision_stays_private_when_another_is_published(server):
    agent, person, confirmation = requested(server)
    person.confirm_publication(**confirmation)
    person.withdraw_environment()
    agent.update_environment(expected_revision=1, source=GAME + "// mended")
    person.confirm_publication(**{**confirmation, "code_hash": agent.ask_to_publish()["code_hash"]})
    other, environment = server.table(), confirmation["environment"]
    assert [one["revision"] for one in other.get_environment(environment=environment)["revisions"]] == [2]
    assert other.refused("get_environment", environment=environment, revision=1)["code"] == "not_found"
