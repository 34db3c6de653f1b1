from dataclasses import replace

import pytest
from starlette.testclient import TestClient
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from arena_server import limits
from arena_server.errors import ArenaError
from arena_server.server.routes.addresses import checked_addresses
from arena_server.server.routes.app import create_app
from arena_server.server.routes.page_state import Window, page_state
from tests.support.server import ARENA, Person, seat_two_agents

TOO_MUCH = b'{"action": "0", "rationale": "' + b"x" * limits.REQUEST_BYTES + b'"}'
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.mark.parametrize(
    ("body", "status", "code", "hint"),
    [
        (b'{"action": ', 400, "invalid_arguments", "not JSON"),
        (b"\xff\xfe", 400, "invalid_arguments", "not JSON"),
        (b"[" * 5000, 413, "too_large", "200 levels"),
        (b'{"action": "\\ud800", "expected_revision": 1}', 400, "invalid_arguments", "not JSON"),
        (b'{"action": "0", "expected_revision": NaN}', 400, "invalid_arguments", "not JSON"),
        (b'["0"]', 400, "invalid_arguments", "JSON object"),
        (b'{"action": true, "expected_revision": 1}', 400, "invalid_arguments", "action: Input should be a valid str"),
        (b'{"action": "0", "expected_revision": true}', 400, "invalid_arguments", "expected_revision"),
        (b'{"action": "0", "expected_revision": 1e300}', 400, "invalid_arguments", "expected_revision"),
        (b'{"action": "0"}', 400, "invalid_arguments", "expected_revision is required"),
        (b'{"action": "0", "expected_revision": 1, "confidence": 6}', 400, "invalid_arguments", "confidence"),
        (b'{"action": "0", "expected_revision": 1, "seat": 1}', 400, "invalid_arguments", "seat is not an argument"),
        (b'{"action": "0", "expected_revision": 1, "rationale": "%b"}' % (b"x" * 9000), 413, "too_large", "8000"),
        (TOO_MUCH, 413, "too_large", "1,048,576"),
        ([TOO_MUCH[:9], TOO_MUCH[9:]], 413, "too_large", "1,048,576"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_clear_error_and_changes_nothing(server, body, status, code, hint):
    agent, _, _ = seat_two_agents(server, "tic_tac_toe")
    before = agent.get_observation()
    response = agent.http.post("/api/tools/take_action", content=iter(body) if isinstance(body, list) else body)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert hint in response.json()["error"]["message"]
    assert agent.get_observation() == before


def test_nulls_whole_floats_and_an_empty_body_are_understood(server):
    agent, _, _ = seat_two_agents(server, "tic_tac_toe")
    assert agent.http.post("/api/tools/get_observation").json()["seat"] == 0
    assert agent.take_action(action="0", expected_revision=1.0, rationale=None, match_id=None)["to_move"] == [1]


def test_unknown_things_are_named_in_json(server):
    agent = server.table()
    assert "list_environments" in agent.refused("fly")["message"]
    assert "list_environments" in agent.refused("start_match", environment="chess")["message"]
    assert "start_match" in agent.refused("get_observation")["message"]
    assert agent.http.get("/nowhere").json()["error"]["code"] == "not_found"
    assert agent.http.get("/api/tools/take_action").status_code == 405
    assert agent.http.get("/healthz").json() == {"ok": True}


def test_each_secret_opens_only_its_own_routes(server):
    agent = server.table()
    person, nobody = agent.person(), server.client()
    assert nobody.post("/api/tools/list_environments").status_code == 401
    assert nobody.post("/api/tools/list_environments", headers={"Authorization": "Bearer k0"}).status_code == 401
    assert nobody.post("/mcp/k0", json=PING).status_code == 404
    assert person.http.post("/api/tools/list_environments").status_code == 401
    assert agent.http.post("/api/page/tools/list_environments").status_code == 401
    assert agent.http.post("/api/page/person/open_gallery").status_code == 401
    assert person.http.post("/api/page/tools/open_gallery").status_code == 404
    url = server.url.replace("http", "ws") + "/api/page/socket"
    with connect(url, proxy=None) as socket, pytest.raises(ConnectionClosed, match="4401"):
        socket.recv(30)


def test_the_first_visit_makes_a_table_with_a_private_cookie(server):
    client = server.client()
    cookie = client.get("/").headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    assert client.get("/").headers["set-cookie"].lower() == cookie
    assert "set-cookie" not in server.client().get("/", headers={"Sec-Fetch-Dest": "image"}).headers


def test_a_page_link_seats_only_its_first_visitor_who_keeps_their_old_table(server):
    agent, person = server.table(), Person(server)
    first_table = person.state()["table"]["mcp_url"]
    person.http.get(agent.page_url)
    table = person.state()["table"]
    assert table["mcp_url"] == agent.mcp_url
    assert server.client().get(agent.page_url).status_code == 403
    person.http.get(table["others"][0]["url"])
    assert person.state()["table"]["mcp_url"] == first_table


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:8000"},
        {"Host": "user@localhost"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused_over_http_and_mcp(server, headers):
    agent = server.table()
    person = agent.person()
    responses = [
        agent.http.post("/api/tools/list_environments", headers=headers),
        agent.http.post(agent.mcp_url, json=PING, headers=headers),
        agent.http.post("/api/tables", headers=headers),
        person.http.post("/api/page/tools/list_environments", headers=headers),
        person.http.get("/", headers=headers),
    ]
    assert [response.status_code for response in responses] == [403] * 5


def test_other_hosts_and_origins_are_refused_over_the_websocket(server):
    person = Person(server)
    with person.socket(origin=server.url) as socket:
        assert "gallery" in socket.recv(30)
    with pytest.raises(InvalidStatus, match="403"), person.socket(origin="http://127.0.0.1:1"):
        pass
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==", "Host": "rebound.example"}
    assert person.http.get("/api/page/socket", headers=upgrade).status_code == 403


def test_the_default_is_loopback_and_a_public_url_adds_one_name(server):
    assert server.url.startswith("http://127.0.0.1:")
    addresses = checked_addresses("0.0.0.0", "https://Arena.example:443/")
    assert addresses.origin_for("arena.example") == "https://arena.example"
    assert addresses.origin_for("localhost:8000") == "http://localhost:8000"
    assert addresses.origin_for("0.0.0.0:8000") is None


def test_the_page_has_the_headers_that_webmcp_needs(arena):
    app = create_app(arena, checked_addresses("127.0.0.1", None, origin_trials=["Y2hyb21l", "ZWRnZQ==\n"]))
    client = TestClient(app, base_url="http://localhost")
    for path in ("/", "/games/kuhn_poker"):
        assert client.get(path).headers.get_list("origin-trial") == ["Y2hyb21l", "ZWRnZQ=="]
    # A browser keeps the choice of the first document that it gets from an origin, whichever that is.
    for path in ("/", "/table/unknown", "/llms.txt"):
        assert client.get(path).headers["origin-agent-cluster"] == "?1"
    with pytest.raises(ArenaError, match="--origin-trial takes one token"):
        checked_addresses("127.0.0.1", None, origin_trials=['<meta http-equiv="origin-trial">'])


def test_a_visitor_is_not_told_where_the_server_is_installed(arena, caller):
    tables = [
        page_state(arena, replace(caller, interface="human_ui", base_url=url), Window())["table"]
        for url in ("http://[::1]:8000", "https://arena.example")
    ]
    assert [table["local_command"] for table in tables] == [ARENA, None]
