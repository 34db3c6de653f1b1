"""The counters themselves, with a clock that the test turns."""

import asyncio
from contextlib import closing
from dataclasses import replace

import pytest

from arena_server.data.callers import Caller
from arena_server.data.catalog.files import install_shipped_games
from arena_server.engine.scheduling.semaphore import Tenant
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.limits.admission import ADDRESS, KEYS_KEPT, Admission, Payer, Rate
from arena_server.server.limits.quotas import SHARED, Quotas
from arena_server.server.routes.throttle import network_of
from arena_server.server.tools import TOOLS
from arena_server.server.tools.definition import call_tool


def test_only_a_shared_server_has_quotas_unless_told_otherwise():
    assert set(vars(Quotas.parse([], shared=False)).values()) == {None}
    assert None not in vars(Quotas.parse([], shared=True)).values()
    assert Quotas.parse(["live-matches=7"], shared=False) == Quotas(live_matches=7)
    assert Quotas.parse(["drafts=none"], shared=True) == replace(SHARED, drafts=None)


@pytest.mark.parametrize("pair", ["draft=1", "", "drafts", "drafts=0", "drafts=-1", "drafts=1.5", "drafts=²"])
def test_a_bad_limit_says_what_is_right(pair):
    with pytest.raises(
        ArenaError, match="whole number" if pair.startswith("drafts") else "calls_per_minute, open_calls"
    ):
        Quotas.parse([pair], shared=True)


def test_a_rate_takes_its_whole_limit_at_once_and_then_as_it_refills():
    now = 1e6
    rate = Rate(Quotas(calls_per_minute=7), "calls_per_minute", 60, lambda: now)
    assert [rate.take("a") for _ in range(7)] == [0] * 7
    assert [rate.take("a") for _ in range(3)] == pytest.approx([60 / 7] * 3)
    assert rate.take("b") == 0
    now += 60 / 7
    assert [bool(rate.take("a")) for _ in range(2)] == [False, True]
    now += 1e5
    assert sum(not rate.take("a") for _ in range(20)) == 7


def test_memory_is_bounded_and_a_key_in_use_is_not_forgotten():
    rate = Rate(Quotas(calls_per_minute=1), "calls_per_minute", 60, lambda: 1.0)
    rate.take("hog")
    for key in range(3 * KEYS_KEPT):
        rate.take(key)
        if key % 10_000 == 0:
            assert rate.take("hog")
    assert len(rate) <= 2 * KEYS_KEPT


def test_the_defaults_let_a_class_of_200_in_from_one_address():
    async def lesson():
        ADDRESS.set("192.0.2.1")
        admission = Admission(SHARED)
        for pupil in range(200):
            admission.new_table(), admission.new_table()
            for role in ("human", "agent") * 100:
                admission.open_calls.close(admission.open_call(Tenant(str(pupil), role), "get_observation"))
        with pytest.raises(ArenaError, match="address_tables_per_hour"):  # noqa: PT012
            for _ in range(1000):
                admission.new_table()

    asyncio.run(lesson())


def test_an_address_is_one_of_ipv4_or_a_64_of_ipv6():
    assert network_of("::ffff:192.0.2.1") == network_of("192.0.2.1") != network_of("::ffff:192.0.2.2")
    assert network_of("2001:db8::1") == network_of("2001:DB8::f:0:0:1%eth0") != network_of("2001:db8:0:1::1")


def test_the_servers_model_moves_are_shared_by_tables_but_not_with_a_study():
    admission = Admission(Quotas(model_moves_per_day=2, server_model_moves_per_day=3))
    first, second = Payer("a", False), Payer("b", False)
    assert [admission.model_move(payer) for payer in (first, first, second)] == [None] * 3
    assert all("(server_model_moves_per_day)" in admission.model_move(second) for _ in range(3))
    with pytest.raises(ArenaError, match="server_model_moves_per_day"):
        admission.check_model_match(Payer("c", True))
    assert admission.model_move(Payer("d", True, "a study")) is None


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.slow
def test_stored_things_are_counted_and_a_full_server_keeps_room_for_newcomers(request, tmp_path, database):
    url = request.getfixturevalue("postgres").new_database() if database == "postgres" else f"sqlite:///{tmp_path}/a.db"
    quotas = Quotas(server_live_matches=10, live_matches=20, drafts=5, revisions=3)
    with closing(Arena(url, tmp_path, abandon_after_seconds=3600, quotas=quotas)) as arena:
        install_shipped_games(arena.store.environments, arena.workshop_workers)
        hog, newcomer, late = (Caller(arena.tables.create(), "http", "http://localhost") for _ in range(3))

        def call(caller, name="start_match", **arguments):
            arguments = arguments or {"environment": "tic_tac_toe", "seats": ["agent", "open"]}
            return asyncio.run(call_tool(TOOLS, name, arena, caller, arguments))

        replies = [call(caller) for caller in [hog] * 10 + [newcomer, late]]
        refused = "server_live_matches"
        assert [reply.get("limit") for reply in replies] == [None] * 9 + [refused, None, refused]
        assert call(late, "join_match", code=replies[0]["invites"][0]["code"])["ok"]
        source = arena.library.find(hog.table, "tic_tac_toe").revision.source
        arena.drafts.revise(arena.drafts.create(hog.table, source), source + "//")
        arena.drafts.create(hog.table, source)
        with pytest.raises(ArenaError, match=r"3 revisions .*\(revisions\)"):
            arena.drafts.create(hog.table, source)
