"""The server stalls, its wall clock jumps or its queues are long. Only the last test uses the real clock."""

import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx2 as httpx
import orjson
import pytest

from arena_server.data.callers import Caller
from arena_server.engine.decision import Decision
from arena_server.errors import ArenaError
from arena_server.server.matches.scheduler import Scheduler
from arena_server.server.matches.seating import Setup
from arena_server.server.routes.addresses import Addresses
from arena_server.server.routes.app import create_app
from tests.support.server import Server, eventually


class Scene:
    """A server in this process, with a wall clock that only the test moves."""

    def __init__(self, arena, monkeypatch):
        self.now = float(round(time.time()) + 1)
        monkeypatch.setattr(time, "time", lambda: self.now)
        self.serve(arena)

    def serve(self, arena):
        self.arena, self.scheduler = arena, Scheduler(arena.bot_turns, arena.wakeups, arena.store.database)
        self.scheduler.tick()

    def start(self, game="tic_tac_toe", other="open", move_seconds=6):
        self.tables = [self.arena.tables.create("secret-0"), self.arena.tables.create("secret-1")]
        edition = self.arena.library.find(self.tables[0], game)
        match = self.arena.seating.start(self.caller(0), edition, Setup(["agent", other], move_seconds=move_seconds))
        self.id = match.id
        if other == "open":
            self.arena.seating.join(self.caller(1), match.seats[1].invite, None)

    def caller(self, seat):
        return Caller(self.tables[seat], "http", "http://localhost", self.now)

    def run(self, seconds):
        for _ in range(round(seconds * 8)):
            self.now += 1 / 8
            self.scheduler.tick()

    def jump(self, seconds, noticed=True):
        self.now += seconds
        if noticed:
            self.scheduler.tick()

    def view(self, seat=0):
        return self.arena.moves.look(self.caller(seat), self.id)

    def move(self, seat=0, caller=None):
        view = self.view(seat)
        submission = Decision(view["legal_actions"][0]), view["revision"]
        return self.arena.moves.act(caller or self.caller(seat), self.id, *submission)

    def ending(self):
        ending = self.arena.match_service.run_due(self.id).ending
        return ending and (ending.reason, ending.by)

    def latencies(self):
        return [
            orjson.loads(step.document)["latency_ms"] for step in self.arena.store.matches.last_steps(self.id, 9, 9)
        ]


@pytest.fixture
def scene(arena, monkeypatch):
    return Scene(arena, monkeypatch)


@pytest.mark.sweep("3-False", "86400-True")
@pytest.mark.parametrize("noticed", [True, False])
@pytest.mark.parametrize("stall", [3, 8, 86400])
def test_a_stall_pauses_the_clock_whoever_runs_first_after_it(scene, stall, noticed):
    scene.start()
    scene.run(4)
    scene.jump(stall, noticed)
    assert scene.ending() is None
    assert scene.view()["seconds_left"] == 1.9
    scene.move()
    assert scene.latencies() == [4100]
    scene.run(5.875)
    assert scene.ending() is None
    scene.run(0.5)
    assert scene.ending() == ("timeout", 1)


def test_there_is_time_to_read_a_move_that_came_during_a_stall_at_the_deadline(scene):
    scene.start()
    scene.run(5.875)
    scene.jump(1)
    scene.run(0.25)
    assert not scene.move()["done"]


def test_a_stall_after_the_deadline_saves_nobody(scene):
    scene.start()
    scene.run(6.125)
    scene.jump(8)
    assert scene.ending() == ("timeout", 0)


def test_a_late_player_times_out_on_a_server_that_does_nothing_but_stall(scene):
    scene.start(move_seconds=1)
    for _ in range(13):
        scene.jump(0.5)
    assert scene.ending() == ("timeout", 0)


def test_a_night_of_sleep_abandons_nothing_however_many_stalls_follow(scene):
    scene.start(move_seconds=None)
    scene.jump(86400)
    for _ in range(1500):
        scene.jump(0.5)
    assert scene.ending() is None
    scene.run(3600)
    assert scene.ending() == ("abandoned", None)


@pytest.mark.parametrize("noticed", [True, False])
def test_a_clock_set_back_gives_no_extra_hour_and_takes_no_time_away(scene, noticed):
    scene.start()
    scene.run(2)
    queued = scene.caller(0)
    scene.jump(-3600, noticed)
    assert scene.view()["seconds_left"] == 6
    scene.move(caller=queued)
    scene.run(2)
    scene.move(1)
    assert scene.latencies() == [0, 2000]
    scene.run(6.25)
    assert scene.ending() == ("timeout", 0)
    match = scene.arena.match_service.load(scene.id)
    assert match.ending.at >= match.started_at


def test_a_clock_set_back_makes_every_match_due(scene):
    scene.start()
    scene.jump(-3600)
    assert asyncio.run(scene.scheduler._claim_due()) == [scene.id]


def test_a_restart_with_the_clock_set_back_keeps_times_in_order_and_bots_playing(scene, open_arena):
    scene.start(other="mcts")
    scene.move()
    scene.now -= 3600
    scene.serve(open_arena())
    assert scene.ending() is None
    scene.run(1)
    scene.jump(8)
    scene.arena.bot_turns.move(scene.id)
    assert scene.latencies() == [0, 1100]
    assert scene.view()["seconds_left"] == 6
    scene.arena.moves.resign(scene.caller(0), scene.id)
    match = scene.arena.match_service.load(scene.id)
    assert match.ending.at == match.started_at


def test_a_second_server_whose_clock_is_a_little_behind_takes_no_time_away(scene, open_arena):
    second = open_arena()
    scene.run(60)
    scene.start()
    scene.now -= 0.5
    assert second.match_service.run_due(scene.id).ending is None
    scene.now += 5.5
    assert second.match_service.run_due(scene.id).ending is None


def test_a_slow_commit_is_not_charged_to_the_next_seat(scene, monkeypatch):
    scene.start()
    save = scene.arena.store.matches.save
    with monkeypatch.context() as slow:
        slow.setattr(scene.arena.store.matches, "save", lambda *given: (scene.run(8), save(*given))[1])
        scene.move()
    scene.run(1)
    assert scene.view(1)["seconds_left"] == 5
    scene.move(1)
    assert scene.latencies() == [0, 1000]


@asynccontextmanager
async def client_of(arena):
    """The routes, with no background task."""
    app = create_app(arena, Addresses("127.0.0.1"))
    mcp = next(route.app for route in app.routes if route.path.startswith("/mcp/"))
    cookies = {f"arena_{arena.store.database.identity}": "secret-0"}
    transport = httpx.ASGITransport(app)
    async with mcp.running(), httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        client.cookies.update(cookies)
        yield client


def request_for(route, key, move):
    if route == "mcp":
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "take_action", "arguments": move}}
        return {"url": f"/mcp/{key}", "json": call, "headers": {"Accept": "application/json, text/event-stream"}}
    return {"url": f"/api/{route}/take_action", "json": move, "headers": {"Authorization": f"Bearer {key}"}}


@pytest.mark.parametrize("route", ["tools", "page/tools", "mcp"])
def test_a_move_that_came_in_time_counts_however_long_it_waits_for_a_thread(scene, route):
    scene.start("rock_paper_scissors")
    move = {"action": "rock", "expected_revision": scene.view()["revision"], "match_id": scene.id}
    scene.run(5)

    async def send_into_a_full_queue():
        loop, free = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        async with client_of(scene.arena) as client:
            busy = loop.run_in_executor(None, free.wait)
            sent = asyncio.create_task(client.post(**request_for(route, scene.tables[0].agent_key, move)))
            try:
                async with asyncio.timeout(60):
                    while not scene.arena.match_service.clock.queued:  # noqa: ASYNC110
                        await asyncio.sleep(0)
                scene.run(5)
                assert scene.ending() is None
                with pytest.raises(ArenaError, match="came in time"):
                    scene.move(1)
            finally:
                free.set()
            await asyncio.gather(busy, sent)

    asyncio.run(send_into_a_full_queue())
    assert scene.ending() == ("timeout", 1)
    assert scene.arena.match_service.load(scene.id).seats[0].held.latency_ms == 5000


@pytest.mark.slow
def test_a_stopped_server_times_out_only_the_player_who_stays_away(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor() as threads:
        x, o = server.table(), server.table()
        started = x.start_match(environment="tic_tac_toe", seats=["agent", "open"], move_seconds=3)
        o.join_match(code=started["invites"][0]["code"])
        server.process.send_signal(signal.SIGSTOP)
        try:
            moved = threads.submit(x.take_action, action="4", expected_revision=started["revision"])
            time.sleep(4)
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert not moved.result()["done"]
        assert eventually(lambda: x.wait_for_turn()["end_reason"]) == "timeout"
        episode, (step,) = server.episode(started["match_id"])
        assert episode["ended_by"] == 1
        assert step["action"] == "4"
