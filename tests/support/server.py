"""A real `arena serve` process, and clients for it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from socket import create_server

import httpx2 as httpx
from websockets.sync.client import connect

from arena_server.checks.validate import validate
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.sandbox.worker import Worker
from arena_server.server.authoring.check_runs import save_report
from arena_server.server.authoring.drafts import Drafts
from tests.support.forked import Forked

ARENA = str(Path(sys.executable).with_name("arena"))
OPERATOR_TOKEN = "the-operators-own-token"
_HUNG_SECONDS = 540  # Only to end a hang, a little before pytest's own time limit would.


def free_port():
    with create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """A shared one has OPERATOR_TOKEN. `shared=True` makes one whose public address is its own.

    In a test it is forked, unless `command` or PYTHONPATH is set. Give a command to test how it starts or exits.
    """

    forks = False  # conftest.py turns it on, since a fork would run a script's main module again.

    def __init__(self, data, *options, command=None, port=0, shared=False):
        if shared:
            port = port or free_port()
            options = (*options, "--public-url", f"http://127.0.0.1:{port}")
        self._variables = {"ARENA_OPERATOR_TOKEN": OPERATOR_TOKEN} if "--public-url" in options else {}
        self.data = Path(data)
        self.data.mkdir(parents=True, exist_ok=True)
        self.log = self.data / "server.log"
        self.port = port
        self._program = command
        self._words = ["serve", "--data", str(data), *map(str, options)]
        self.database_url = dict(pairwise(options)).get("--database", sqlite_url(self.data / "arena.db"))
        self._clients = []
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        for client in self._clients:
            client.close()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def start(self):
        """After the first time, on the same port."""
        words, variables = [*self._words, "--port", str(self.port)], self._variables | os.environ
        if self.forks and not self._program and "PYTHONPATH" not in variables:
            self.process = Forked(words, self.log, self.data, variables)
        else:
            with self.log.open("a") as log:
                command = [self._program or ARENA, *words]
                self.process = subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=log, text=True, cwd=self.data, env=variables
                )
        address = re.search(r"http://\S+:(\d+)", self.process.stdout.readline())
        assert address, self.log.read_text()
        self.url, self.port = address[0], int(address[1])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.communicate(timeout=30)
            except subprocess.TimeoutExpired:
                self.kill()
                raise

    def client(self, **options):
        self._clients.append(httpx.Client(base_url=self.url, timeout=90, trust_env=False, verify=False, **options))
        return self._clients[-1]

    def table(self):
        return Agent(self)

    def episode(self, match_id):
        """The episode row and its step rows."""
        response = self.client().get("/api/episodes", params={"match_id": match_id})
        assert response.status_code == 200, response.text
        episode, *steps = map(json.loads, response.text.splitlines())
        return episode, steps


class Caller:
    """`call` returns any reply, `refused` expects an error, and `caller.take_action(…)` expects success."""

    def ask_to_publish(self, **arguments):
        """Any reply but "checking", which a busy machine may give first."""
        while (reply := self.call("publish_environment", **arguments)).get("status") == "checking":
            pass
        return reply

    def __getattr__(self, name):
        def succeed(**arguments):
            reply = self.call(name, **arguments)
            assert reply["ok"], reply
            return reply

        return succeed

    def refused(self, name, /, **arguments):
        reply = self.call(name, **arguments)
        assert not reply["ok"], reply
        return reply["error"]

    def move(self, action=None, **arguments):
        view = self.get_observation(match_id=arguments.get("match_id"))
        action = view["legal_actions"][0] if action is None else action
        return self.take_action(action=action, expected_revision=view["revision"], **arguments)


class HttpCaller(Caller):
    def call(self, name, /, **arguments):
        return self.http.post(f"{self.prefix}/{name}", json=arguments).json()


class Agent(HttpCaller):
    prefix = "/api/tools"

    def __init__(self, server):
        self.server = server
        self.http = server.client()
        table = self.http.post("/api/tables").json()
        self.key, self.mcp_url, self.page_url = table["agent_key"], table["mcp_url"], table["page_url"]
        self.http.headers["Authorization"] = f"Bearer {self.key}"

    def person(self):
        return Person(self.server, self.page_url)

    def draft(self, source, *, checked=False):
        """Straight into the store, for a test that only needs a game to play. The tool's checks take seconds.

        If `checked`, it has the report of the full checks, which are run once for each source.
        """
        with closing(Store(self.server.database_url)) as store, Worker() as worker:
            edition = Drafts(store.environments, worker).create(store.tables.find("agent_key", self.key), source)
            if checked:
                save_report(store.environments, edition, _full_report(source))
        return self.open_environment(environment=edition.id)["environment"]


@cache
def _full_report(source):
    return validate(source, "full")


class Person(HttpCaller):
    """Stands in for the page, by the routes that the page uses."""

    prefix = "/api/page/person"

    def __init__(self, server, url="/"):
        self.server = server
        self.http = server.client(follow_redirects=True)
        assert self.http.get(url).status_code == 200

    @contextmanager
    def socket(self, **options):
        cookie = "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())
        url = self.server.url.replace("http", "ws") + "/api/page/socket"
        with connect(url, additional_headers={"Cookie": cookie}, proxy=None, max_queue=None, **options) as opened:
            yield opened

    def state(self):
        with self.socket() as socket:
            return json.loads(socket.recv(30))["state"]


def pushes_so_far(socket, number):
    """Every message up to the answer to a new sync, which comes last."""
    socket.send(json.dumps({"sync": number}))
    messages = [json.loads(socket.recv(30))]
    while messages[-1].get("sync") != number:
        messages.append(json.loads(socket.recv(30)))
    return messages


def eventually(read, wait=time.sleep):
    """The first true value that `read` gives. It asks less often as time passes, to leave the CPU to the work."""
    began = time.monotonic()
    while not (value := read()):
        waited = time.monotonic() - began
        assert waited < _HUNG_SECONDS, "It never happened"
        wait(min(max(waited / 10, 0.05), 0.5))
    return value


def quick_report(agent, saved):
    """On a busy machine, a save is answered before its checks are done."""
    asked = {"environment": saved["environment"], "depth": "quick"}
    return saved["report"] or eventually(lambda: agent.validate_environment(**asked)["report"])


def seat_two_agents(server, environment, **arguments):
    """Agents at two tables. A source in place of an id becomes the first one's draft."""
    host, guest = server.table(), server.table()
    environment = host.draft(environment) if "function" in environment else environment
    started = host.start_match(environment=environment, seats=["agent", "open"], **arguments)
    guest.join_match(code=started["invites"][0]["code"])
    return host, guest, started["match_id"]
