"""Approval, over the page's own routes on a real server."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from arena_server.audit.approvals import CAPABILITY_SECONDS
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.server.tools import TOOLS, auditing
from tests.support.games import game_source
from tests.support.server import Person, Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture
def stored(server):
    """Time passes by an edit to the store."""
    with closing(Store(sqlite_url(server.data / "arena.db"))) as store:
        yield store.audits


class Prepared:
    def __init__(self, agent, **arguments):
        started = agent.start_generated_release_audit(**arguments)
        assert started["status"] == "awaiting_approval"
        self.agent, self.person = agent, agent.person()
        self.id, self.commitments = started["audit_id"], started["commitments"]
        self.reviewed = {"audit_id": self.id, "commitments_digest": started["commitments_digest"]}

    def approve(self):
        return {"capability": self.person.approve_audit(**self.reviewed)["capability"], "commitments": self.commitments}

    def refusal(self, use, person=None):
        code = (person or self.person).refused("run_audit", **use)["code"]
        assert self.agent.get_generated_release_audit_status()["status"] in ("awaiting_approval", "expired")
        return code


@pytest.fixture
def prepared(server):
    return Prepared(server.table(), release="fixed")


@pytest.mark.slow
def test_racing_uses_succeed_once_and_a_replay_never(prepared, server):
    use = prepared.approve()
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda _: prepared.person.call("run_audit", **use), range(8)))
    assert sorted(reply.get("error", {}).get("code", "") for reply in replies) == ["", *["approval_used"] * 7]
    while (status := prepared.agent.get_generated_release_audit_status(timeout_seconds=50))["status"] == "running":
        pass
    assert (status["verdict"], status["approval"]["kind"]) == ("pass", "page")
    assert use["capability"] not in json.dumps(status) + server.client().get(status["proof_url"]).text
    assert prepared.person.refused("run_audit", **use)["code"] == "approval_used"
    assert prepared.person.refused("approve_audit", **prepared.reviewed)["code"] == "approval_used"


def test_an_approval_expires(prepared, stored):
    use = prepared.approve()
    stored.change(prepared.id, approved_at=time.time() - CAPABILITY_SECONDS - 1)
    assert prepared.refusal(use) == "approval_expired"


def test_commitments_expire(prepared, stored):
    use = prepared.approve()
    stored.change(prepared.id, commitments=json.dumps(prepared.commitments | {"expires_at": "2020-01-01T00:00:00Z"}))
    assert prepared.refusal(use) == "approval_expired"
    assert prepared.person.refused("approve_audit", **prepared.reviewed)["code"] == "approval_expired"
    assert prepared.agent.get_generated_release_audit_status()["status"] == "expired"


def test_any_change_to_the_commitments_is_refused(prepared):
    use, tool = prepared.approve(), prepared.commitments["tools"][0]
    changes = {
        "arguments": {"item": "headphones", "quantity": 100},
        "tools": [tool | {"read_only": False}],
        "invariants": [],
        "uncompared": ["charge"],
        "agent": "another",
        "target": "another",
        "nonce": "another",
        "browser_session": "0" * 64,
        "expires_at": "2999-01-01T00:00:00Z",
        "url": "unknown",
    }
    for name, value in changes.items():
        assert prepared.refusal(use | {"commitments": prepared.commitments | {name: value}}) == "arguments_changed"
    misread = prepared.reviewed | {"commitments_digest": "0" * 64}
    assert prepared.person.refused("approve_audit", **misread)["code"] == "arguments_changed"


def test_an_approval_of_one_release_does_not_run_the_other(prepared):
    use = prepared.approve()
    vulnerable = prepared.agent.start_generated_release_audit(release="vulnerable")["commitments"]
    assert prepared.refusal(use | {"commitments": vulnerable}) == "release_changed"


def test_a_game_that_is_edited_after_its_approval_is_another_release(server):
    agent, source = server.table(), game_source({"name": "Audited"})
    agent.draft(source)
    use = (prepared := Prepared(agent, target="game", moves=1)).approve()
    agent.update_environment(expected_revision=1, source=source + "// edited")
    assert prepared.refusal(use) == "release_changed"


def test_another_browser_can_neither_use_nor_give_nor_see_an_approval(prepared, server):
    use, other = prepared.approve(), Person(server)
    assert prepared.refusal(use, other) == "other_browser"
    assert other.refused("approve_audit", **prepared.reviewed)["code"] == "other_browser"
    for name in ("read_audit", "discard_audit", "get_generated_release_audit_status"):
        assert other.refused(name, audit_id=prepared.id)["code"] == "not_found"


def test_no_tool_approves_and_only_the_latest_capability_counts(prepared):
    assert not {command.name for command in auditing.COMMANDS} & set(TOOLS)
    for caller, route in ((prepared.agent, "tools"), (prepared.person, "page/tools")):
        assert caller.http.post(f"/api/{route}/approve_audit", json=prepared.reviewed).status_code == 404
    assert prepared.refusal({"capability": prepared.id, "commitments": prepared.commitments}) == "forbidden"
    first, second = prepared.approve(), prepared.approve()
    assert prepared.refusal(first) == "forbidden"
    prepared.person.discard_audit(audit_id=prepared.id)
    assert prepared.person.refused("run_audit", **second)["code"] == "forbidden"


def test_a_client_names_no_address_no_adapter_and_no_file(server):
    agent = server.table()
    for arguments in ({"target": server.url}, {"url": server.url}, {"adapter": "os:getcwd"}, {"release": "../fixed"}):
        assert agent.refused("start_generated_release_audit", **arguments)["code"] == "invalid_arguments"
    for environment in (server.url, str(server.data / "server.log"), server.table().draft(game_source({}))):
        refused = agent.refused("start_generated_release_audit", target="game", environment=environment)
        assert refused["code"] == "not_found"


def test_an_audit_whose_server_was_killed_is_inconclusive(prepared, stored):
    stored.change(prepared.id, status="running", alive_at=time.time() - 3600)
    status = prepared.agent.get_generated_release_audit_status()
    assert (status["status"], status["verdict"], status["proof_url"]) == ("finished", "inconclusive", None)


def test_there_is_no_review_url_until_the_table_has_a_person(server):
    agent = server.table()
    assert agent.start_generated_release_audit()["review_url"] is None
    agent.person()
    assert agent.get_generated_release_audit_status()["review_url"] == f"{server.url}/audit"
