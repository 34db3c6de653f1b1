import os
import signal
import socket
import time

import pytest

from arena_server import limits
from arena_server.bench.drills.runaway_games import RUNAWAYS, Runaway
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call, GameError, Program
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.seeds import chosen_seed
from tests.support.games import KUHN, game_source

SEED = chosen_seed(1)

FAULTS = {
    **RUNAWAYS,
    "throw": Runaway("throw new Error('no');", ("threw",)),
    "throw a symbol": Runaway("throw Symbol();", ("threw",)),
    "size": Runaway(f"return 'x'.repeat({limits.OBSERVATION_CHARS});", ("size",)),
}


@pytest.mark.parametrize("runaway", FAULTS.values(), ids=FAULTS)
@pytest.mark.sweep("loop", "costly built-ins", "memory", "one buffer", "throw a symbol")
def test_a_runaway_is_stopped_and_named_and_the_worker_goes_on(worker, runaway):
    function = "observe" if "observe" in runaway.functions else "init"
    top = f"function runaway(result) {{ {runaway.body} }}"
    game = JavaScriptGame.load(worker, game_source(top=top, **{function: "return runaway({ n: 0 });"}))
    with pytest.raises(GameError) as raised:
        game.start(SEED, 2)
    assert raised.value.function == function
    assert raised.value.kind in runaway.kinds
    assert JavaScriptGame.load(worker, KUHN).start(SEED, 2).movers == [0]


def test_a_batch_keeps_the_results_from_before_a_limit(worker):
    program = Program(game_source(legal_actions="for (;;) {}"))
    calls = [Call("observe", '[{"n":3},0]'), Call("legal_actions", "[{},0]"), Call("observe", '[{"n":4},0]')]
    first, second, third = worker.run(program, calls)
    assert first.parsed() == {"n": 3}
    assert (second.error.function, second.error.kind) == ("legal_actions", "time")
    assert third.error is second.error


def test_a_top_level_loop_is_blamed_on_the_source(worker):
    with pytest.raises(GameError, match="source ran for more than 1 s"):
        JavaScriptGame.load(worker, "for (;;) {}")


def test_a_worker_killed_from_outside_is_not_the_games_fault():
    with Worker() as worker:
        game = JavaScriptGame.load(worker, KUHN)
        before = game.start(SEED, 2)
        os.kill(worker.pid, signal.SIGKILL)
        assert game.start(SEED, 2) == before


def test_an_idle_worker_lives_on_in_a_program_with_a_default_socket_timeout():
    socket.setdefaulttimeout(5)
    try:
        with Worker() as worker:
            first, game = worker.pid, JavaScriptGame.load(worker, KUHN)
            time.sleep(0.2)
            assert (game.start(SEED, 2).movers, worker.pid) == ([0], first)
    finally:
        socket.setdefaulttimeout(None)


def test_a_stalled_worker_is_replaced(monkeypatch):
    monkeypatch.setattr(limits, "CALL_WALL_SECONDS", 3)
    with Worker() as worker:
        game = JavaScriptGame.load(worker, KUHN)
        stalled = worker.pid
        os.kill(stalled, signal.SIGSTOP)
        assert game.start(SEED, 2).movers == [0]
        assert worker.pid != stalled


def test_what_one_call_leaves_on_the_heap_is_not_charged_to_the_next(worker):
    hoard = "const big = new ArrayBuffer(20e6); (async () => { await 0; return big; })(); return 1;"
    results = worker.run(Program(game_source(observe=hoard)), [Call("observe", "[{},0]")] * 12)
    assert [result.parsed() for result in results] == [1] * 12


def test_more_programs_than_a_worker_keeps(worker):
    programs = [Program(game_source(observe=f"return {number};")) for number in range(30)]
    for _ in range(2):
        answers = [worker.run(program, [Call("observe", "[{},0]")])[0].parsed() for program in programs]
        assert answers == list(range(30))
