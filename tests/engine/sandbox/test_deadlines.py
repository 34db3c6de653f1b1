import asyncio
import os
import signal
from contextlib import closing

import pytest

from arena_server import limits
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.processes.cpu_budget import CpuMeter
from arena_server.engine.processes.jobs import run_job
from arena_server.engine.processes.service import Service, ServiceError
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from tests.support.games import KUHN

CHILDREN = "tests.engine.sandbox.children"
pytestmark = pytest.mark.usefixtures("child_path")


@pytest.fixture
def service():
    with closing(Service()) as service:
        service.call(f"{CHILDREN}:sleep", 0, seconds=60)
        yield service


def test_a_service_is_charged_neither_for_waiting_nor_for_earlier_calls(service):
    assert service.call(f"{CHILDREN}:sleep", 0.3, seconds=0.05) == "awake"


@pytest.mark.parametrize("work", ["spin", "keep_a_worker_busy"])
def test_a_service_is_charged_for_its_own_cpu_time_and_its_workers(service, work):
    with pytest.raises(ServiceError, match=r"0\.2 s of CPU time") as raised:
        service.call(f"{CHILDREN}:{work}", seconds=0.2)
    assert raised.value.timed_out


@pytest.mark.parametrize("request_bytes", [1, 4 * limits.MIB])
def test_a_stopped_service_is_unavailable_and_then_replaced(service, monkeypatch, request_bytes):
    os.kill(service.pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "CHILD_BLOCKED_SECONDS", 0.1)
        with pytest.raises(ArenaError, match="Try again") as raised:
            service.call("builtins:len", "x" * request_bytes, seconds=0.05)
    assert raised.value.code == "unavailable"
    assert service.call("builtins:len", "x" * request_bytes, seconds=60) == request_bytes


def test_a_job_is_not_charged_for_waiting():
    assert asyncio.run(run_job(f"{CHILDREN}:sleep", {"seconds": 1.1}, seconds=1)) == "awake"


def test_a_job_is_charged_for_its_workers():
    with pytest.raises(ArenaError, match=r"0\.5 s of CPU time") as raised:
        asyncio.run(run_job(f"{CHILDREN}:keep_a_worker_busy", {}, seconds=0.5))
    assert raised.value.code == "too_large"


def test_reporting_progress_does_not_extend_a_deadline():
    with pytest.raises(ArenaError, match=r"0\.2 s of CPU time"):
        asyncio.run(run_job(f"{CHILDREN}:spin_and_report", {}, seconds=0.2, progress=lambda *_: None))


def test_a_blocked_job_is_unavailable(monkeypatch):
    monkeypatch.setattr(limits, "CHILD_BLOCKED_SECONDS", 0.1)
    with pytest.raises(ArenaError, match="Try again") as raised:
        asyncio.run(run_job(f"{CHILDREN}:sleep", {"seconds": 600}, seconds=60))
    assert raised.value.code == "unavailable"


def test_a_worker_that_waits_for_a_core_is_not_stalled(monkeypatch):
    """A stand-in for starvation: the worker is stopped and reported as runnable, for five times the deadline."""
    samples = []

    def starved(meter):
        samples.append(meter)
        if len(samples) == 50:
            os.kill(first, signal.SIGCONT)
        return 0.0, True

    monkeypatch.setattr(limits, "CALL_WALL_SECONDS", 0.05)
    monkeypatch.setattr(CpuMeter, "read", starved)
    with Worker() as worker:
        first = worker.pid
        os.kill(first, signal.SIGSTOP)
        JavaScriptGame.load(worker, KUHN)
        assert worker.pid == first
    assert len(samples) >= 50
