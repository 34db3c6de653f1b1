"""The tests share one deployment, and the last reads the logs that all of them have left."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import MagicMock

import httpx2 as httpx
import pytest
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect, sync_playwright

from arena_server import limits
from arena_server.checks.paint.chromium import QUIET_FLAGS, find_chromium
from arena_server.server.routes.addresses import Addresses
from arena_server.server.routes.app import create_app
from arena_server.server.tools import PERSON_COMMANDS
from tests.support.browser import WebMcpAgent, click_action, headline, mcp_address, press
from tests.support.deployment import NAME, deployed
from tests.support.games import SECRET_GAME, game_source
from tests.support.mcp import mcp_agent
from tests.support.monitoring import AS_OPERATOR, log_lines
from tests.support.server import OPERATOR_TOKEN, Person, eventually, pushes_so_far, seat_two_agents

TABLES_PER_HOUR = 25


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    options = f"--log-level info --limit address_tables_per_hour={TABLES_PER_HOUR}"
    with deployed(tmp_path_factory.mktemp("site"), options) as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def longest_wait(site, request):
    """It runs beside the other tests, and is short unless its own test runs too."""
    is_tested = any(item.name == "test_the_longest_wait_is_answered_by_the_server" for item in request.session.items)
    seconds = 50 if is_tested else 1
    _, guest, _ = seat_two_agents(site, "tic_tac_toe")
    threads = ThreadPoolExecutor()
    yield threads.submit(guest.http.post, "/api/tools/wait_for_turn", json={"timeout_seconds": seconds})
    threads.shutdown(wait=False)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(site):
    verdict = subprocess.run(["systemd-analyze", "verify", site.unit], capture_output=True, text=True)
    assert verdict.returncode == 0, verdict.stderr
    assert "arena.service" not in verdict.stdout + verdict.stderr


def test_the_cookie_is_secure_and_links_are_public(site):
    response = site.client().get("/")
    assert {"Secure", "HttpOnly"} <= set(response.headers["set-cookie"].split("; "))
    assert "max-age" in response.headers["strict-transport-security"]
    assert site.table().mcp_url.startswith(f"{site.url}/mcp/")
    plain = site.client().get(f"http://{NAME}:{site.plain_port}/data")
    assert (plain.headers["location"], plain.cookies) == (f"{site.url}/data", {})
    assert "Secure" in site.client().get(f"http://127.0.0.1:{site.port}/").headers["set-cookie"]


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1:8000", "[::1]"])
def test_a_loopback_host_gains_nothing_through_the_proxy(site, host):
    for path in ("/", "/metrics", "/api/tools"):
        response = site.client().get(path, headers={"Host": host, "X-Forwarded-For": "127.0.0.1"})
        assert (response.status_code, "set-cookie" in response.headers) == (403, False)


def test_limits_count_the_real_visitor_whatever_it_claims(site):
    visitor = site.client("127.0.0.2")
    claims = [{"X-Forwarded-For": f"192.0.2.{number}"} for number in range(TABLES_PER_HOUR + 5)]
    statuses = [visitor.post("/api/tables", headers=claim).status_code for claim in claims]
    assert (statuses[0], statuses[-1]) == (200, 429)
    page = visitor.get("/")
    assert (page.status_code, "retry-after" in page.headers, page.cookies) == (429, True, {})
    assert "address_tables_per_hour" in page.text
    # Nor is it believed when it goes round the proxy.
    direct = {"Host": f"{NAME}:{site.tls_port}", "X-Forwarded-For": "192.0.2.200"}
    assert visitor.post(f"http://127.0.0.1:{site.port}/api/tables", headers=direct).status_code == 429
    assert site.client("127.0.0.3").post("/api/tables").status_code == 200


@pytest.mark.sweep("auto")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_client_plays_and_the_page_is_pushed_its_move(site, mode):
    table = site.table()
    http = httpx.AsyncClient(verify=site.tls, trust_env=False, timeout=90)
    transport = streamable_http_client(table.mcp_url, http_client=http)
    with mcp_agent(transport, mode=mode) as agent, table.person().socket(ssl=site.socket_tls) as page:
        agent.start_match(environment="tic_tac_toe", seats=["agent", "human"])
        pushes_so_far(page, 1)
        agent.move("4")
        assert json.loads(page.recv(30))["state"]["match"]["view"]["observation"]["board"][4] == "X"


def test_a_large_download_arrives_whole_and_a_large_request_gets_our_refusal(site):
    agent = site.table()
    source = game_source({"max_steps": 150}, observe="return { n: state.n, filling: 'x'.repeat(40000) };")
    agent.draft(source.replace("state.n === 4", "false"))
    match_id = agent.start_match(seats=["random", "random"])["match_id"]
    eventually(lambda: agent.call("export_episodes", match_id=match_id)["ok"])
    _, steps = site.episode(match_id)
    assert [len(step["observation"]["filling"]) for step in steps] == [40_000] * 150
    oversized = agent.http.post("/api/tools/create_environment", content=b" " * (limits.REQUEST_BYTES + 1))
    assert oversized.json()["error"]["code"] == "too_large"


@pytest.mark.slow
def test_webmcp_plays_in_chromium_and_the_person_renews_the_key(site):
    flags = [
        *QUIET_FLAGS,
        "--enable-features=WebMCP",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP {NAME} 127.0.0.1",
        f"--ignore-certificate-errors-spki-list={site.key_hash}",
    ]
    table, requests = site.table(), []
    table.start_match(environment="tic_tac_toe", seats=["agent", "human"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        # A person whose browser looks like a chat app's is asked first.
        page = browser.new_page(user_agent="Mozilla/5.0 Chrome/150 Slack/4")
        page.on("request", lambda request: requests.append(request))
        page.goto(table.page_url)
        press(page, "Take this table")
        expect(page.locator("#webmcp")).to_contain_text("WebMCP is on", timeout=30_000)
        assert page.evaluate("[isSecureContext, location.hostname]") == [True, NAME]
        assert mcp_address(page) == table.mcp_url

        agent = WebMcpAgent(page)
        agent.move("4")
        expect(headline(page)).to_have_text("Your turn", timeout=30_000)
        click_action(page, "0")
        assert agent.wait_for_turn()["observation"]["board"][0] == "O"

        page.get_by_text("Has someone else seen it?").click()
        press(page, "Renew the key")
        press(page, "Yes, renew the key")
        page.get_by_text("The key has been renewed.").wait_for()
        assert table.refused("get_observation")["code"] == "forbidden"
        table.http.headers["Authorization"] = f"Bearer {mcp_address(page).rpartition('/')[2]}"
        assert table.move("8")["observation"]["board"][8] == "X"
        assert len(requests) > 20
        assert [request.url for request in requests if request.headers.get("referer")] == []


@pytest.mark.slow
def test_the_longest_wait_is_answered_by_the_server(longest_wait):
    response = longest_wait.result(120)
    assert (response.status_code, response.json()["your_turn"]) == (200, False)
    assert response.elapsed.total_seconds() >= 50


def _try_every_route(site, templates, secrets):
    """With each secret wherever one could be put, by mistake or not."""
    visitor = Person(site).http
    for secret in secrets:
        headers = {"Authorization": f"Bearer {secret}", "Referer": f"{site.url}/table/{secret}", "User-Agent": secret}
        for template in [*templates, "/static/{file}", "/{nothing}", "/mcp/{key}/more"]:
            path = re.sub(r"\{.*?\}", secret, template)
            method = "POST" if template.startswith("/mcp") else "GET"
            for response in (
                visitor.request(method, path, params={"table": secret, "match_id": secret}, headers=headers),
                visitor.post(path, content=f'{{"method": "{secret}", "{secret}": ', headers=headers),
            ):
                assert response.headers["referrer-policy"] == "no-referrer"


def _misuse_mcp(agent, secret):
    headers = {"Accept": "application/json, text/event-stream"}
    for message in (
        {"id": 1, "method": secret},
        {"id": secret, "method": "tools/call", "params": {"name": secret}},
        {"id": 1, "method": "tools/call", "params": {"name": "take_action", "arguments": secret}},
        {"method": "notifications/cancelled", "params": {"requestId": [secret]}},
        {"id": 1, "result": {"said": secret}},
    ):
        agent.http.post(agent.mcp_url, json={"jsonrpc": "2.0", **message}, headers=headers)


def test_no_log_holds_a_secret(site, longest_wait):
    host, guest = site.table(), Person(site)
    source = SECRET_GAME.replace("state.n++;", "if (state.n++ === 4) throw new Error(state.words.join());")
    started = host.start_match(environment=host.draft(source), seats=["agent", "open", "random"], seed="PLANTED-SEED")
    match_id, invite, word = started["match_id"], started["invites"][0]["code"], started["observation"]["mine"]
    other_word = guest.join_match(code=invite)["observation"]["mine"]
    host.move(f"say {word}", rationale="PLANTED-REASON")
    assert guest.refused("take_action", action=f"say {word}", expected_revision=0)
    guest.move()
    host.move()
    assert guest.call("take_action", action="wait", expected_revision=guest.get_observation()["revision"])["done"]
    episode, _ = site.episode(match_id)
    assert episode["end_reason"] == "game_error"

    export_token = re.search(r"table=(\w+)", host.describe_dataset()["url"])[1]
    tokens = [host.key, host.page_url.rpartition("/")[2], export_token, invite, match_id, OPERATOR_TOKEN, word]
    templates = [route.path for route in create_app(MagicMock(), Addresses("127.0.0.1")).routes]
    _try_every_route(site, templates, [host.key, "-".join(tokens)])
    _misuse_mcp(host, word)
    for name in PERSON_COMMANDS:
        assert guest.refused(name, match_id=match_id, **{word: host.key})
    with guest.socket(ssl=site.socket_tls) as page:
        page.send(host.key)
    assert site.client().get("/api/episodes", headers=AS_OPERATOR, params={"match_id": match_id}).status_code == 200

    # The failures that nginx would quote.
    assert host.http.post(host.mcp_url, content=b" " * 3 * limits.MIB).status_code == 413
    assert host.http.get(f"http://{NAME}:{site.plain_port}/mcp/{host.key}").status_code == 301
    assert host.http.get(f"http://{NAME}:{site.tls_port}/mcp/{host.key}").status_code == 400
    longest_wait.result(120)
    site.stop()
    assert host.http.post(host.mcp_url).json()["error"]["code"] == "unavailable"
    eventually(lambda: '"upstream_status":"502"' in site.all_logs())

    logs = site.all_logs()
    for secret in (*tokens, other_word, episode["seed"], *guest.http.cookies.values(), "PLANTED"):
        assert secret not in logs
    # Nor any other test's, and the formatter's search had nothing to catch.
    assert re.findall(r".*(?:[0-9a-f]{32}|redacted).*", logs) == []
    assert {line["route"] for line in log_lines(site, "request")} >= set(templates)
    assert all(map(json.loads, (site.logs / "arena.log").read_text().splitlines()))
