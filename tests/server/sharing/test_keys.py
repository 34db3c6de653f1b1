"""Renewing an agent's key, and who takes a table's link."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import httpx2 as httpx
import pytest
from mcp import StdioServerParameters

from tests.support.mcp import mcp_agent
from tests.support.monitoring import figure
from tests.support.server import ARENA, Person, Server, eventually, seat_two_agents


def renew(person):
    person.renew_agent_key()
    return person.state()["table"]["mcp_url"].rpartition("/")[2]


def test_the_old_key_fails_everywhere_and_the_seat_goes_on(server):
    host, guest, _ = seat_two_agents(server, "tic_tac_toe")
    person, old_link = guest.person(), guest.describe_dataset()["url"]
    with ThreadPoolExecutor() as threads:
        waiters = figure(server, "arena_waiters")
        waiting = threads.submit(guest.refused, "wait_for_turn", timeout_seconds=50)
        eventually(lambda: figure(server, "arena_waiters") > waiters)
        key = renew(person)
        assert waiting.result(40)["code"] == "forbidden"
    assert "renewed" in guest.refused("get_observation")["message"]
    assert guest.http.post(guest.mcp_url).status_code == server.client().get(old_link).status_code == 404
    assert guest.http.get("/api/episodes").status_code == 401
    assert server.client().get(guest.page_url).status_code == 403

    guest.http.headers["Authorization"] = f"Bearer {key}"
    host.move("4")
    assert guest.move("0")["observation"]["board"][0] == "O"
    host.leave_match()
    assert len(server.client().get(guest.describe_dataset()["url"]).text.splitlines()) == 3


def test_a_slow_body_does_not_carry_a_move_past_a_renewal(server):
    host, guest, _ = seat_two_agents(server, "tic_tac_toe")
    person, revision = host.person(), host.get_observation()["revision"]

    def body():
        yield b" "
        renew(person)
        yield json.dumps({"action": "4", "expected_revision": revision}).encode()

    assert host.http.post("/api/tools/take_action", content=body()).json()["error"]["code"] == "forbidden"
    assert not guest.get_observation()["your_turn"]


def test_only_the_person_can_renew(server):
    agent = server.table()
    assert agent.refused("renew_agent_key")["code"] == "not_found"
    assert agent.http.post("/api/page/person/renew_agent_key").status_code == 401
    assert agent.person().http.post("/api/page/tools/renew_agent_key").status_code == 404
    assert agent.list_environments()


@pytest.mark.slow
def test_a_renewal_ends_a_wait_on_another_server(postgres, tmp_path):
    options = ("--database", postgres.new_database())
    with Server(tmp_path / "one", *options) as one, Server(tmp_path / "two", *options) as two:
        _, guest, _ = seat_two_agents(one, "tic_tac_toe")
        person = Person(two, guest.page_url.removeprefix(one.url))
        with ThreadPoolExecutor() as threads:
            waiting = threads.submit(guest.refused, "wait_for_turn", timeout_seconds=50)
            eventually(lambda: figure(one, "arena_waiters"))
            renew(person)
            assert waiting.result(40)["code"] == "forbidden"


@pytest.mark.slow
def test_arena_mcp_loses_its_remembered_table_until_it_is_given_the_new_key(tmp_path):
    def stdio():
        return mcp_agent(StdioServerParameters(command=ARENA, args=["mcp", "--data", str(tmp_path)]))

    with stdio() as agent:
        started = agent.start_match(environment="tic_tac_toe", seats=["agent", "human"])
        url, _, token = started["page_url"].partition("/table/")
        own = SimpleNamespace(url=url, client=partial(httpx.Client, base_url=url, trust_env=False))
        key = renew(Person(own, f"/table/{token}"))
        assert "renewed" in agent.refused("get_observation")["message"]
    with stdio() as agent:
        assert agent.refused("get_observation", match_id=started["match_id"])["code"] == "forbidden"
    (tmp_path / "mcp-table-1").write_text(key)
    with stdio() as agent:
        assert agent.move("4")["match_id"] == started["match_id"]


@pytest.mark.parametrize(
    "headers",
    [
        {"User-Agent": "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"},
        {"User-Agent": "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)"},
        {"User-Agent": "Mozilla/5.0 (Macintosh) Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0"},
        {"User-Agent": "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5"},
        {"User-Agent": "TelegramBot (like TwitterBot)"},
        {"User-Agent": "WhatsApp/2"},
        {"Sec-Purpose": "prefetch;prerender", "Sec-Fetch-Dest": "document"},
        {"X-Purpose": "preview"},
    ],
    ids=lambda headers: next(iter(headers.values()))[-20:],
)
def test_a_preview_leaves_the_table_for_the_person(server, headers):
    agent, previewer = server.table(), server.client(follow_redirects=True)
    assert "Take this table" in previewer.get(agent.page_url, headers=headers).text
    assert not previewer.cookies
    assert agent.person().state()["table"]["mcp_url"] == agent.mcp_url


@pytest.mark.parametrize("name", ["curl/8.5.0", "Python-urllib/3.11", "node", "my-poker-bot/1.0", "Mozilla/5.0"])
def test_a_script_takes_the_table_with_one_get(server, name):
    agent, script = server.table(), server.client(headers={"User-Agent": name})
    assert script.get(agent.page_url).status_code == 303
    assert server.client().get(agent.page_url).status_code == 403
    assert script.post("/api/page/person/open_gallery").json()["ok"]
