"""The bounds on audits from the page. A stand-in takes the place of the process that runs one."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import pytest

from arena_server.audit import queue, workbench
from arena_server.audit.approvals import commitments_of
from arena_server.data.callers import Caller
from arena_server.data.store.audits import Audit
from arena_server.errors import ArenaError
from arena_server.server.tools import PERSON_COMMANDS
from arena_server.server.tools.definition import call_tool


def approved(arena, table=None):
    person = Caller(table or arena.tables.create(), "human_ui", "http://localhost")
    commitments = commitments_of(audit := arena.workbench.prepare_checkout(person.table, "fixed"))
    capability = arena.workbench.approvals.approve(person, audit.id, commitments.digest())
    return person, {"capability": capability, "commitments": commitments.as_json()}


def test_one_runs_a_few_wait_and_the_rest_keep_their_approval(open_arena, monkeypatch):
    arena, started, fail, second_started = open_arena(), [], asyncio.Event(), asyncio.Event()

    async def job(*_, **__):
        started.append(True)
        if len(started) > 1:
            second_started.set()
            await asyncio.Event().wait()
        await fail.wait()
        raise ArenaError("unavailable", "It ran out of time.")

    async def run(person, use):
        return (await call_tool(PERSON_COMMANDS, "run_audit", arena, person, use)).get("error", {}).get("code")

    async def scenario():
        first, *others, last = [approved(arena) for _ in range(queue.MOST_QUEUED + 1)]
        assert await run(*first) is None
        assert await run(*approved(arena, first[0].table)) == "rate_limited"
        assert [await run(*one) for one in (*others, last)] == [None] * len(others) + ["rate_limited"]
        assert len(started) == 1
        fail.set()
        await second_started.wait()
        assert await run(*last) is None
        await arena.workbench.queue.close()
        return [arena.store.audits.of_table(person.table.id)[-1] for person, _ in (first, *others, last)]

    monkeypatch.setattr(queue, "run_browser_job", job)
    audits = asyncio.run(scenario())
    assert {(audit.status, audit.verdict) for audit in audits} == {("finished", "inconclusive")}
    assert "It ran out of time." in audits[0].problem
    assert audits[1].problem == queue.STOPPED


def test_servers_that_share_a_store_spend_an_approval_once(open_arena):
    one, other = open_arena(), open_arena()
    person, _ = approved(one)
    (audit,) = one.store.audits.of_table(person.table.id)
    with ThreadPoolExecutor(8) as threads:
        spent = threads.map(lambda arena: arena.store.audits.spend(audit.capability_hash, 0), [one, other] * 4)
    assert sum(spent) == 1


def test_slow_games_hold_two_threads_at_most_while_they_are_prepared(arena, caller, monkeypatch):
    inside, go_on = threading.Barrier(3), threading.Event()

    def slow_plan(*_, **__):
        inside.wait()
        go_on.wait()
        raise ArenaError("too_large", "It took too long.")

    def prepare():
        with pytest.raises(ArenaError) as refused:
            arena.workbench.prepare_game(caller.table, arena.library.find(caller.table, "kuhn_poker"), [], "0", 1)
        return refused.value.code

    monkeypatch.setattr(workbench, "plan_game", slow_plan)
    for _ in range(2):  # The second time shows that the places were given back.
        go_on.clear()
        with ThreadPoolExecutor(2) as threads:
            slow = [threads.submit(prepare) for _ in range(2)]
            inside.wait()
            third = prepare()
            go_on.set()
        assert [third, *(one.result() for one in slow)] == ["rate_limited", "too_large", "too_large"]


def test_preparing_without_end_keeps_a_few_and_pushes_out_no_proof(open_arena):
    table = (arena := open_arena()).tables.create()
    finished = arena.workbench.prepare_checkout(table, "fixed")
    arena.store.audits.change(finished.id, status="finished", alive_at=0, proof="signed")
    prepared = [arena.workbench.prepare_checkout(table, "fixed").id for _ in range(12)]
    assert [audit.id for audit in arena.store.audits.of_table(table.id)] == [*prepared[:-6:-1], finished.id]


def test_a_heartbeat_is_timed_by_the_monotonic_clock():
    watching, began = queue.Queue(None, None), time.time()
    running = Audit("d1", "t1", "", "{}", "{}", began, "running", alive_at=began)

    with patch.object(queue, "time") as clocks:
        clocks.time.return_value, clocks.monotonic.return_value = began + 3600, 100
        assert not watching.was_abandoned(running)
        clocks.time.return_value, clocks.monotonic.return_value = began - 3600, 161
        assert watching.was_abandoned(running)
        assert not watching.was_abandoned(replace(running, alive_at=began - 10))
