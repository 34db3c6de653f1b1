"""A real shared server with low quotas. Each test has an address of its own, given as a proxy gives it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from itertools import count

import pytest
from websockets.exceptions import ConnectionClosed

from arena_server.agents.llm.config import load_models
from arena_server.client import Client, ClientError
from tests.support.games import game_source
from tests.support.mcp import mcp_agent
from tests.support.models import StandIn
from tests.support.server import Agent, Person, Server, eventually
from tests.support.studies import HttpParticipant, enrolled, served_study

LIMITS = {
    "address_tables_per_hour": 4,
    "address_requests_per_minute": 100,
    "address_guesses_per_minute": 3,
    "calls_per_minute": 60,
    "open_calls": 12,
    "sockets": 2,
    "drafts": 1,
    "revisions": 1,
    "live_matches": 10,
    "model_moves_per_day": 3,
}
_numbers = count(1)


@pytest.fixture(scope="module")
def model():
    with StandIn() as started:
        yield started


@pytest.fixture(scope="module")
def strict(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("strict")
    (folder / "models.toml").write_text(model.table("paid"))
    options = [word for name, value in LIMITS.items() for word in ("--limit", f"{name}={value}")]
    with Server(folder / "data", "--models", folder / "models.toml", *options, shared=True) as started:
        yield started


class Address:
    """The server as it is reached from one address."""

    def __init__(self, server, address=None):
        self._server = server
        self._headers = {"X-Forwarded-For": address or f"192.0.2.{next(_numbers)}"}

    def __getattr__(self, name):
        return getattr(self._server, name)

    def client(self, **options):
        return self._server.client(headers=self._headers, **options)

    def table(self):
        return Agent(self)


@pytest.fixture
def here(strict):
    return Address(strict)


def assert_names(reply, name):
    assert (reply["error"]["code"], reply["limit"]) == ("rate_limited", name)
    assert f"The limit is {LIMITS[name]} " in reply["error"]["message"]
    assert name in reply["error"]["message"]


def first_refusal(send):
    """A bucket refills meanwhile, so the number of tries that it takes is not fixed."""
    return next(
        reply for reply in (send() for _ in range(2000)) if reply.get("error", {}).get("code") == "rate_limited"
    )


def test_new_tables_are_counted_by_address_however_they_are_made(strict):
    one, neighbour, other = (Address(strict, f"2001:db8:0:{end}") for end in ("1::1", "1:ffff::2", "2::1"))
    agent, person = one.table(), Person(one)
    neighbour.table(), Person(neighbour)
    refused = one.client().post("/api/tables")
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) == refused.json()["retry_after"] <= 900
    assert_names(refused.json(), "address_tables_per_hour")
    visit = neighbour.client().get("/")
    assert (visit.status_code, "address_tables_per_hour" in visit.text, visit.cookies) == (429, True, {})
    assert visit.headers["Retry-After"]
    assert person.http.get("/").status_code == 200
    assert agent.person().list_environments()["ok"]
    assert other.table().key


@pytest.mark.slow
def test_agreeing_to_a_study_makes_a_table_and_counts_as_one(here):
    study, _ = served_study(here, "rock_paper_scissors")
    here.table()
    visitors = [here.client() for _ in range(4)]

    def agree(visitor):
        visitor.post(f"/api/study/{study.token}/state")
        return visitor.post(f"/api/study/{study.token}/agree").json()

    *admitted, refused = map(agree, visitors)
    assert all(reply["ok"] for reply in [*admitted, agree(visitors[0])])
    assert_names(refused, "address_tables_per_hour")
    assert len(enrolled(here, study)) == 3


def test_an_agent_past_its_rate_changes_nothing_and_leaves_its_person_and_resigning_alone(here):
    agent = here.table()
    person = agent.person()
    agent.start_match(environment="tic_tac_toe", seats=["human", "agent"])
    with mcp_agent(agent.mcp_url) as mcp:
        assert_names(first_refusal(lambda: agent.call("get_observation")), "calls_per_minute")
        assert_names(first_refusal(lambda: mcp.call("get_observation")), "calls_per_minute")
        assert person.move("0")["to_move"] == [1]
        assert mcp.leave_match()["end_reason"] == "resigned"
    assert here.table().list_environments()["ok"]


def test_a_persons_move_is_taken_when_all_else_from_the_address_is_refused(here):
    person = Person(here)
    view = person.start_match(environment="tic_tac_toe", seats=["human", "random"])
    program = here.client()
    assert_names(first_refusal(lambda: program.get("/api/ladder").json()), "address_requests_per_minute")
    assert person.http.get("/").status_code == 200
    first_refusal(lambda: person.call("get_observation"))
    assert_names(first_refusal(lambda: person.http.get("/api/page/nothing").json()), "address_requests_per_minute")
    assert person.take_action(action="0", expected_revision=view["revision"])["your_turn"]
    assert person.leave_match()["done"]
    assert [program.get(path).status_code for path in ("/healthz", "/static/app/api.js")] == [200, 200]


@pytest.mark.slow
def test_many_tables_at_one_address_share_its_rate_over_mcp_too(here):
    agents = [here.table() for _ in range(4)]
    headers = {"Accept": "application/json, text/event-stream"}
    turns = count()

    def send(method, params):
        agent = agents[next(turns) % 4]
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return agent.http.post(agent.mcp_url, json=message, headers=headers).json()

    call = ("tools/call", {"name": "get_observation"})
    assert_names(first_refusal(lambda: send(*call)["result"]["structuredContent"]), "address_requests_per_minute")
    assert_names(
        first_refusal(lambda: send("ping", {}).get("error", {}).get("data", {})), "address_requests_per_minute"
    )


@pytest.mark.slow
def test_the_client_waits_out_a_rate_and_plays_each_move_once(here):
    agent = here.table()
    with Client(agent.mcp_url) as client, Client(agent.mcp_url, retry_seconds=0) as hasty:
        match = client.start("tic_tac_toe", ["agent", "random"])
        turn = next(match.turns())
        first_refusal(lambda: agent.call("get_observation"))
        with pytest.raises(ClientError, match="calls_per_minute"):  # noqa: PT012
            for _ in range(100):
                hasty.resume()
        assert turn.act("4")
        match.resign()
    assert [step["action"] for step in Server.episode(here, match.id)[1] if step["seat"] == 0] == ["4"]


def test_guesses_are_refused_and_a_right_key_from_the_same_address_is_not(here):
    agent, guesser = here.table(), here.client()

    def guess():
        return guesser.post("/api/tools/get_observation", headers={"Authorization": "Bearer k0"})

    assert guess().status_code == 401
    assert guesser.post("/mcp/k0", json={}).status_code == 404
    assert guesser.get("/table/p0").status_code == 404
    assert_names(first_refusal(lambda: guess().json()), "address_guesses_per_minute")
    assert agent.list_environments()["ok"]


def test_live_matches_are_counted_by_every_way_in_and_the_last_is_the_persons(here):
    agent, host = here.table(), here.table()
    person = agent.person()
    game = {"environment": "tic_tac_toe"}
    finished = person.start_match(**game, seats=["human", "random"])["match_id"]
    person.leave_match()
    codes = [host.start_match(**game, seats=["agent", "open"])["invites"][0]["code"] for _ in range(2)]
    joined = agent.join_match(code=codes[0])["match_id"]
    with ThreadPoolExecutor(12) as crowd:
        replies = list(crowd.map(lambda _: agent.call("start_match", **game, seats=["agent", "open"]), range(12)))
    started = sum(reply["ok"] for reply in replies)
    assert 0 < started <= 8
    for _ in range(8 - started):
        agent.start_match(**game, seats=["agent", "open"])
    assert_names(agent.call("start_match", **game, seats=["mcts", "mcts"]), "live_matches")
    assert_names(agent.call("join_match", code=codes[1]), "live_matches")
    assert agent.join_match(code=codes[0])["match_id"] == joined
    person.start_match(**game, seats=["human", "random"])
    assert_names(person.call("rematch", match_id=finished), "live_matches")
    assert_names(person.call("join_match", code=codes[1]), "live_matches")
    agent.leave_match(match_id=joined)
    assert person.join_match(code=codes[1])["seat"] == 1


@pytest.mark.slow
def test_drafts_and_revisions_are_counted_and_a_refusal_saves_nothing(here):
    agent = here.table()
    draft = agent.draft(game_source())
    assert_names(agent.call("fork_environment", environment="tic_tac_toe"), "drafts")
    assert_names(agent.call("create_environment", source=game_source()), "drafts")
    edit = {"environment": draft, "expected_revision": 1, "source": game_source({"name": "Other"})}
    assert_names(agent.call("update_environment", **edit), "revisions")
    assert len(agent.get_environment(environment=draft)["revisions"]) == 1


def test_open_waits_are_counted_and_block_neither_a_move_nor_the_person(here):
    agent = here.table()
    person = agent.person()
    mine = agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
    awaited = agent.start_match(environment="tic_tac_toe", seats=["human", "agent"])["match_id"]
    with ThreadPoolExecutor(13) as crowd:
        waits = [crowd.submit(agent.call, "wait_for_turn", match_id=awaited, timeout_seconds=50) for _ in range(13)]
        assert_names(next(as_completed(waits)).result(), "open_calls")
        agent.take_action(match_id=mine["match_id"], action="0", expected_revision=mine["revision"])
        person.move(match_id=awaited)
        assert sum(wait.result().get("your_turn", False) for wait in waits) == 12
    assert agent.get_observation()["your_turn"]


def test_sockets_are_counted_until_they_close(here):
    person = Person(here)

    def opens():
        with person.socket() as socket:
            try:
                return "state" in json.loads(socket.recv(30))
            except ConnectionClosed as closed:
                refusals.append(closed.rcvd)

    refusals = []
    with ExitStack() as pages:
        for _ in range(2):
            pages.enter_context(person.socket()).recv(30)
        assert not opens()
    assert (refusals[0].code, "The limit is 2 open pages of one table (sockets)" in refusals[0].reason) == (1013, True)
    eventually(opens)


def test_a_model_is_asked_no_more_than_the_days_moves_and_the_person_has_their_own(strict, here, model):
    agent = here.table()
    person = agent.person()
    bots = {"environment": "tic_tac_toe", "seats": ["llm:paid", "llm:paid"]}
    match_id, reader = agent.start_match(**bots)["match_id"], Address(strict).client()
    eventually(lambda: reader.get(f"/api/episodes?match_id={match_id}").is_success)
    steps = Server.episode(here, match_id)[1]
    assert [step["fallback"] for step in steps] == [False] * 3 + [True] * (len(steps) - 3)
    assert "model_moves_per_day" in steps[3]["rationale"]
    assert len(model.requests) == 3
    assert_names(agent.call("start_match", **bots), "model_moves_per_day")
    person.start_match(environment="tic_tac_toe", seats=["llm:paid", "human"])
    assert person.wait_for_turn()["your_turn"]
    assert len(model.requests) == 4


def test_a_studys_model_waits_when_its_moves_are_spent_and_never_plays_at_random(strict, here, model):
    models = load_models(strict.data.parent / "models.toml")
    study, _ = served_study(strict, "connect_four", models, opponent="llm:paid")
    person, asked = HttpParticipant(here, study), len(model.requests)
    person.do("agree")
    reply = person.send("next", begun=0)
    for column in "0616":
        while not reply["state"]["match"]["view"]["your_turn"]:
            reply = person.send("state", seen=reply["stamp"])
        reply = person.move(reply["state"], column)
    time.sleep(1)
    view = person.do("state")["match"]["view"]
    assert (view["your_turn"], view["done"], len(model.requests) - asked) == (False, False, 3)
