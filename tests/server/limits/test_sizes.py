"""Each size at its limit and one past it, by every route that can bring it."""

import gzip
import json
import socket
from dataclasses import fields
from pathlib import Path

import pytest
from mcp import MCPError
from websockets.exceptions import ConnectionClosed

from arena_server import limits
from arena_server.server.limits.quotas import SHARED
from tests.support.games import game_source
from tests.support.mcp import mcp_agent
from tests.support.server import Person, pushes_so_far

MANUAL = (Path(__file__).parents[3] / "docs" / "limits.md").read_text()
ROUTES = ("http", "mcp", "webmcp", "person")

# Each action names a part, which then has exactly as many characters or levels as the action says.
SIZES = {
    "state": limits.STATE_CHARS,
    "observation": limits.OBSERVATION_CHARS,
    "markup": limits.MARKUP_CHARS,
    "state_nesting": limits.NESTING,
    "observation_nesting": limits.NESTING,
}
SWELLING = game_source(
    {"players": 1},
    f"const actions = {json.dumps([f'{part} {size + over}' for part, size in SIZES.items() for over in (0, 1)])};"
    """const nested = (levels) => (levels ? [nested(levels - 1)] : 0);
    function swollen(name, { part, size }) {
      const value = { part, size, pad: "" };
      if (part === name) value.pad = "x".repeat(size - JSON.stringify(value).length);
      if (part === name + "_nesting") value.pad = nested(size - 1);
      return value;
    }""",
    init="return { part: '', size: 0 };",
    legal_actions="return actions;",
    observe="return swollen('observation', state);",
    step="""const [part, size] = action.split(" ");
        return { state: swollen("state", { part, size: +size }), rewards: [0], terminal: true };""",
    render="return { html: observation.part === 'markup' ? 'x'.repeat(observation.size) : '' };",
)


@pytest.fixture(scope="module")
def callers(server):
    """One table, by each route."""
    agent = server.table()
    person = agent.person()
    webmcp = Person(server)
    webmcp.http, webmcp.prefix = person.http, "/api/page/tools"
    agent.swelling = agent.draft(SWELLING)
    with mcp_agent(agent.mcp_url) as mcp:
        yield {"http": agent, "mcp": mcp, "webmcp": webmcp, "person": person}


def start(callers, route, **arguments):
    seats = ["human" if route == "person" else "agent"]
    return callers[route].call("start_match", environment=callers["http"].swelling, seats=seats, **arguments)


def moving(part):
    def bring(callers, route, size):
        revision = start(callers, route)["revision"]
        return callers[route].call("take_action", action=f"{part} {size}", expected_revision=revision)

    return bring


def markup(callers, route, size):
    # A board that fits is asked for as the page does, since describing it would start a browser.
    caller, tool = (callers[route], "preview_view") if size > SIZES["markup"] else (callers["person"], "try_board")
    return caller.call(tool, environment=callers["http"].swelling, actions=[f"markup {size}"])


def rationale(callers, route, size):
    move = {"action": f"state_nesting {limits.NESTING}", "expected_revision": start(callers, route)["revision"]}
    return callers[route].call("take_action", **move, rationale="é" * size)


def source(callers, route, size):
    """Counted in bytes. One that fits is saved and checked, which takes seconds: that is a test of its own."""
    text = game_source() + "//" + "é" * 1000
    text += " " * (size - len(text.encode()) - 2) + ".\n"
    return callers[route].call("create_environment", source=text)


CASES = {
    "Source": (source, limits.SOURCE_BYTES, "too_large", "source"),
    "State": (moving("state"), limits.STATE_CHARS, "game_error", "state"),
    "Observation": (moving("observation"), limits.OBSERVATION_CHARS, "game_error", "observation"),
    "Nesting of a state": (moving("state_nesting"), limits.NESTING, "game_error", "nesting"),
    "Nesting of an observation": (moving("observation_nesting"), limits.NESTING, "game_error", "nesting"),
    "Board": (markup, limits.MARKUP_CHARS, "game_error", "markup"),
    "Rationale": (rationale, limits.RATIONALE_CHARS, "too_large", "rationale"),
    "Label": (lambda *at: start(*at[:2], label="x" * at[2]), limits.LABEL_CHARS, "too_large", "label"),
    "Seed": (lambda *at: start(*at[:2], seed="x" * at[2]), limits.SEED_CHARS, "too_large", "seed"),
}


@pytest.mark.sweep(*(f"{case}-http" for case in CASES))
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("case", CASES)
def test_a_size_is_taken_at_its_limit_and_refused_by_name_past_it(callers, case, route):
    bring, limit, code, name = CASES[case]
    error = bring(callers, route, limit + 1)["error"]
    assert error["code"] == code
    assert name in error["message"]
    assert str(limit) in error["message"].replace(",", "")
    if bring is not source:
        assert bring(callers, route, limit)["ok"]


@pytest.mark.slow
def test_a_source_at_the_limit_is_saved_and_no_edit_takes_it_past(callers):
    assert source(callers, "mcp", limits.SOURCE_BYTES)["report"]
    edit = {"function": "more", "code": "function more() {}", "expected_revision": 1}
    assert f"{limits.SOURCE_BYTES:,}" in callers["mcp"].refused("update_environment", **edit)["message"]


def post(callers, route, arguments=b"{}", padding=0, **headers):
    """The status and text of a call of get_authoring_guide, whose body is padded to `padding` bytes."""
    caller = callers["http" if route == "mcp" else route]
    url, body = f"{caller.prefix}/get_authoring_guide", arguments
    if route == "mcp":
        call = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_authoring_guide","arguments":%b}}'
        url, body = caller.mcp_url, call % arguments
    body = body.ljust(padding)
    body = gzip.compress(body) if "Content-Encoding" in headers else body
    headers |= {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    response = caller.http.post(url, content=iter([body]) if headers.pop("chunked", 0) else body, headers=headers)
    return response.status_code, response.text


@pytest.mark.sweep("http", "mcp")
@pytest.mark.parametrize("route", ROUTES)
def test_a_request_is_bounded_in_bytes_and_depth_and_never_inflated(callers, route):
    for chunked in (False, True):
        assert post(callers, route, padding=limits.REQUEST_BYTES, chunked=chunked)[0] == 200
        status, text = post(callers, route, padding=limits.REQUEST_BYTES + 1, chunked=chunked)
        assert (status, f"limit of {limits.REQUEST_BYTES:,} bytes" in text) == (413, True)

    def nested(levels):
        levels -= 3 if route == "mcp" else 1
        return b'{"x":%b0%b}' % (b"[" * levels, b"]" * levels)

    assert "x is not an argument" in post(callers, route, nested(limits.REQUEST_NESTING))[1]
    for levels in (limits.REQUEST_NESTING + 1, 400_000):
        status, text = post(callers, route, nested(levels))
        assert (status, f"limit of {limits.REQUEST_NESTING} levels" in text) == (413, True)
    status, text = post(callers, route, padding=2 * limits.REQUEST_BYTES, **{"Content-Encoding": "gzip"})
    assert (status, "no compressed requests" in text) == (400, True)


@pytest.mark.parametrize(
    "path", ["/api/tools/take_action", "/api/page/person/take_action", "/mcp/k", "/api/study/x/state"]
)
def test_a_huge_length_is_refused_before_a_byte_of_the_body(server, path):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**12}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_an_mcp_client_is_told_the_limit_of_a_request_and_carries_on(callers):
    with pytest.raises(MCPError, match=f"{limits.REQUEST_BYTES:,} bytes"):
        callers["mcp"].call("create_environment", source="x" * limits.REQUEST_BYTES)
    assert callers["mcp"].list_environments()["environments"]


def too_long(page):
    """Only a frame's header. With its body unread, the connection could be reset before the reason arrived."""
    page.socket.sendall(b"\x81\xff" + (limits.REQUEST_BYTES + 1).to_bytes(8) + bytes(4))


@pytest.mark.parametrize(
    ("send", "code", "limit"),
    [
        (too_long, 1009, limits.REQUEST_BYTES),
        (lambda page: page.send("{}".ljust(limits.REQUEST_BYTES + 1)), 1009, limits.REQUEST_BYTES),
        (lambda page: page.send('{"paint":' + "[" * 5000 + "]" * 5000 + "}"), 1008, limits.REQUEST_NESTING),
    ],
    ids=["long", "long once inflated", "deep"],
)
def test_the_pages_socket_is_bounded_alike(callers, send, code, limit):
    with callers["person"].socket(max_size=None) as page:
        page.send("{}".ljust(limits.REQUEST_BYTES))
        pushes_so_far(page, 1)
        send(page)
        with pytest.raises(ConnectionClosed) as closed:
            page.recv(60)
    assert closed.value.rcvd.code == code
    assert str(limit) in closed.value.rcvd.reason


def stated(start):
    (row,) = (line for line in MANUAL.partition("## Fair shares")[0].splitlines() if line.startswith(f"| {start} |"))
    return row.split("|")[2].replace(";", "").split()


def test_the_manual_gives_the_codes_values():
    values = {name: case[1] for name, case in CASES.items()} | {
        "Request, or message on the page's socket": limits.REQUEST_BYTES,
        "Nesting of a request": limits.REQUEST_NESTING,
        "Legal actions": limits.LEGAL_ACTIONS,
        "Action": limits.ACTION_CHARS,
        "`meta`": limits.META_CHARS,
        "Seats": limits.SEATS,
        "`max_steps`": limits.MAX_STEPS,
        "Name": limits.NAME_CHARS,
        "Rules": limits.RULES_CHARS,
        "Queued checks, balance reports or reviews": limits.JOBS_QUEUED,
    }
    values |= {f"`{quota.name}`": getattr(SHARED, quota.name) for quota in fields(SHARED)}
    assert {name: stated(name)[0] for name in values} == {name: f"{value:,}" for name, value in values.items()}
    heap, seconds = limits.HEAP_BYTES // limits.MIB, limits.CALL_CPU_SECONDS
    assert f"{seconds:g} s of CPU, {heap} MiB of heap, {limits.DRAWS_PER_CALL:,} draws" in MANUAL
