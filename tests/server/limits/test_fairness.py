"""One table's work is held for as long as the test likes, in place of being slow. Another's must end meanwhile."""

import asyncio
import threading
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import pytest

from arena_server import limits
from arena_server.agents.llm.config import load_models
from arena_server.agents.llm.seat import ModelSeat
from arena_server.checks.paint.headless import HeadlessPainter
from arena_server.checks.paint.painter import Painter
from arena_server.data.callers import Caller
from arena_server.data.ratings.ladder import Ladders
from arena_server.engine.processes.service import Service
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.scheduling.semaphore import TENANT, FairSemaphore, Tenant, working_for
from arena_server.engine.scheduling.tasks import check_backlog, slot_in
from arena_server.engine.scheduling.threads import FairThreads
from arena_server.engine.source import loading
from arena_server.engine.state import Board
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.authoring import balance_runs, check_runs
from arena_server.server.matches import service
from arena_server.server.tools import PERSON_COMMANDS
from arena_server.server.tools.definition import call_tool
from tests.support.games import game_source
from tests.support.models import StandIn

HOG, HOGS_PERSON, SECOND_HOG, HONEST = (
    Tenant("hog", "agent"),
    Tenant("hog", "human"),
    Tenant("second", "agent"),
    Tenant("honest", "agent"),
)


def test_a_free_place_goes_to_whoever_holds_fewest_and_then_by_turns():
    slots, served = FairSemaphore(4), []

    def ask(tenant, times=1):
        return [slots.try_acquire(tenant, partial(served.append, tenant)) for _ in range(times)]

    assert ask(HOG, 50) == [True] * 3 + [False] * 47
    assert ask(SECOND_HOG, 50) == [True] + [False] * 49
    assert ask(HONEST) + ask(HOGS_PERSON) == [False, False]
    for tenant in (HOG, HONEST, HOG, HOG):
        slots.release(tenant)
    assert served == [HONEST, SECOND_HOG, HOG, HOGS_PERSON]


def test_a_wait_that_is_given_up_loses_no_place():
    async def run():
        slots = FairSemaphore(1)

        async def use(seconds=None):
            async with slot_in(slots, seconds):
                pass

        async with slot_in(slots):
            with pytest.raises(TimeoutError):
                await use(0)
            granted_too_late, following = asyncio.create_task(use()), asyncio.create_task(use())
            await asyncio.sleep(0)
            granted_too_late.cancel()
        await following
        assert granted_too_late.cancelled()
        assert [slots.try_acquire(None), slots.try_acquire(None)] == [True, False]

    asyncio.run(run())


def test_a_backlog_of_jobs_is_bounded_for_each_table():
    slots = FairSemaphore(2)
    for _ in range(1 + limits.JOBS_QUEUED):
        with working_for(HOG):
            check_backlog(slots, "jobs")
        slots.try_acquire(HOG, object)
    with working_for(HOG), pytest.raises(ArenaError, match=f"{limits.JOBS_QUEUED} jobs queued"):
        check_backlog(slots, "jobs")
    with working_for(HONEST):
        check_backlog(slots, "jobs")


def test_a_place_that_comes_free_while_shutting_down_starts_nothing():
    threads, gate = FairThreads(1), threading.Event()
    threads._adjust_thread_count = lambda: None  # So that the work has its place, and no thread has taken it up.
    with working_for(HOG):
        work = [threads.submit(gate.wait) for _ in range(2)]
    closing = threading.Thread(target=threads.shutdown, kwargs={"cancel_futures": True}, daemon=True)
    closing.start()
    closing.join(20)
    assert (closing.is_alive(), [one.cancelled() for one in work]) == (False, [True, True])


def test_waiting_work_holds_no_thread_and_is_run_or_cancelled():
    threads, gate = FairThreads(4, 2, by_role=True), threading.Event()
    with working_for(HOG):
        held = [threads.submit(gate.wait) for _ in range(100)]
        failing, cancelled = threads.submit(int, "x"), threads.submit(pytest.fail)
        last = threads.submit(TENANT.get)
    for tenant in (HOGS_PERSON, HONEST):
        with working_for(tenant):
            assert threads.submit(TENANT.get).result(60) == tenant
    assert threads.slots.waiting(HOG) == 101
    assert cancelled.cancel()
    gate.set()
    assert all(one.result(60) for one in held)
    assert (type(failing.exception(60)), last.result(60)) == (ValueError, HOG)
    gate = threading.Event()
    with working_for(HOG):
        *_, queued = (threads.submit(gate.wait) for _ in range(3))
    threads.shutdown(wait=False)
    gate.set()
    assert queued.cancelled()


def test_the_painter_takes_tables_in_turn():
    order = []

    async def paint(_painter, _board, _legal, _picked):
        order.append(TENANT.get())
        await asyncio.sleep(0)
        return {"painted": True}

    async def ask(painter, tenant):
        with working_for(tenant):
            await painter.paint(Board("", ""), [], page_of=None)

    async def run(painter):
        await asyncio.gather(*(ask(painter, tenant) for tenant in [HOG] * 10 + [HONEST]))

    with patch.object(HeadlessPainter, "paint", paint):
        asyncio.run(run(Painter()))
    assert order == [HOG, HOG, HONEST] + [HOG] * 8


class Hold:
    """Stops the hog's work where it would be slow. Once released, that work fails, which is quick."""

    def __init__(self, table_id, role):
        self.tenant = Tenant(table_id, role)
        self.released = threading.Event()
        self.held = []

    def around(self, function):
        def holds():
            if holding := TENANT.get() == self.tenant:
                self.held.append(1)
            return holding

        def blocking(*arguments, **options):
            if holds():
                self.released.wait()
                raise ArenaError("unavailable", "Released.")
            return function(*arguments, **options)

        async def awaiting(*arguments, **options):
            if holds():
                await until(self.released.is_set)
                raise ArenaError("unavailable", "Released.")
            return await function(*arguments, **options)

        return awaiting if asyncio.iscoroutinefunction(function) else blocking


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def starts(*seats):
    return "start_match", {"seats": list(seats)}


# Where the slow function is, its name, who is then at work, and the call that leads there.
RESOURCES = {
    "match workers and threads": (Worker, "run", "agent", starts("agent", "random")),
    "workshop workers": (Worker, "run", "agent", ("trace_episode", {})),
    "matches between bots": (Worker, "run", "server", starts("random", "random")),
    "library workers": (Service, "call", "agent", ("trace_episode", {"environment": "openspiel:kuhn_poker"})),
    "trials of search": (Service, "call", "agent", starts("mcts:2", "random")),
    "search": (Service, "call", "server", starts("mcts:2", "random")),
    "samples for solving": (Service, "call", "agent", starts("cfr", "random")),
    "solvers": (Service, "call", "server", starts("cfr", "random")),
    "models": (ModelSeat, "decide", "server", starts("llm:paid", "random")),
    "parsing": (loading, "run_job", "agent", ("create_environment", {"source": game_source()})),
    "checks": (check_runs, "run_job", "agent", ("validate_environment", {"depth": "quick"})),
    "balance": (balance_runs, "run_job", "agent", ("balance", {"measure": True})),
    "ladders": (Ladders, "of", "agent", ("get_ladder", {})),
}


@pytest.mark.sweep("match workers and threads")
@pytest.mark.parametrize("resource", RESOURCES)
def test_an_honest_tables_work_ends_while_the_hogs_is_still_queued(resource, database_url, tmp_path):
    owner, slow, role, (tool, given) = RESOURCES[resource]
    backlog = 80 if resource == "match workers and threads" else 18

    async def run(arena):
        hog, honest = (Caller(arena.tables.create(), "http", "http://localhost") for _ in range(2))
        hold = Hold(hog.table.id, role)

        def request(caller, draft):
            arguments = given if "source" in given else {"environment": draft, **given}
            return call_tool(PERSON_COMMANDS, tool, arena, caller, arguments)

        # Games that differ, since work on one is done only once.
        kinds = 4 if owner in (Service, check_runs, balance_runs) else 1
        drafts = [arena.drafts.create(hog.table, game_source({"name": f"G{n}"})).id for n in range(kinds)]
        mine = arena.drafts.create(honest.table, game_source()).id
        calls = [request(hog, drafts[n % kinds]) for n in range(backlog)]
        while role == "server" and calls:  # Its matches are all due by the time that the server looks.
            assert (await calls.pop())["ok"]
        with patch.object(owner, slow, hold.around(getattr(owner, slow))):
            async with arena.running():
                hogging = asyncio.gather(*calls)
                try:
                    await until(lambda: hold.held)
                    async with asyncio.timeout(120):
                        await see_through(arena, partial(request, honest, mine))
                    assert 0 < len(hold.held) < backlog
                finally:
                    hold.released.set()
                    await hogging

    with ExitStack() as stack:
        (tmp_path / "models.toml").write_text(stack.enter_context(StandIn()).table("paid"))
        # A slice so short that random bots go on in the background, as those of a slow game do.
        stack.enter_context(patch.object(service.Referee, "play_random_bots", one_move_at_a_time))
        models = load_models(tmp_path / "models.toml")
        asyncio.run(run(Arena(database_url, tmp_path, abandon_after_seconds=3600, models=models)))


def one_move_at_a_time(referee, _seconds):
    if (seat := referee.match.awaited_instant) is not None:
        referee.act_for_bot(seat)


async def see_through(arena, request):
    reply = await request()
    while reply.get("balance") and reply["balance"]["status"] == "running":
        reply = await request()
    assert reply["ok"], reply
    assert reply.get("report", True)
    assert (reply.get("balance") or {"status": "ready"})["status"] == "ready"
    if "match_id" in reply and reply["seat"] is None:
        await until(lambda: arena.match_service.load(reply["match_id"]).ending)
        match = arena.match_service.load(reply["match_id"])
        assert (match.ending.reason, match.seats[0].fallbacks) == ("terminal", 0)
