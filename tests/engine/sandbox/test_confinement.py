import asyncio
import json
import sys
from contextlib import closing

import pytest

from arena_server import limits
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.processes.jobs import run_browser_job, run_job
from arena_server.engine.processes.service import Service
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from arena_server.server.operating.doctor import sandbox
from tests.support.games import KUHN

pytestmark = [pytest.mark.usefixtures("child_path"), pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]

CHILDREN = "tests.engine.sandbox.children"
UNFILTERED = dict.fromkeys(("read", "write", "delete", "socket", "fork", "spawn"), "done") | {"exec": "ENOENT"}
REFUSED = dict.fromkeys(UNFILTERED, "ENOSYS")

# A stand-in for a game that has taken over its engine: Python code that runs in the worker as its first call starts.
INTRUDER = """
import json, signal, sys
from tests.engine.sandbox.children import attempts
setitimer = signal.setitimer
def intrude(*arguments):
    signal.setitimer = setitimer
    print(json.dumps(attempts({folder!r})), file=sys.stderr, flush=True)
    setitimer(*arguments)
signal.setitimer = intrude
"""
# A stand-in for a system without the library.
NO_LIBSECCOMP = """
import ctypes
load = ctypes.CDLL
ctypes.CDLL = lambda name: load(name.replace("seccomp", "absent"))
"""


def attempts_in_a_worker(folder, capfd, engine, setup=""):
    (folder / "own").touch()
    (folder / "sitecustomize.py").write_text(INTRUDER.format(folder=str(folder)) + setup)
    with Worker(engine) as worker:
        assert JavaScriptGame.load(worker, KUHN).start(chosen_seed(1), 2).movers == [0]
    return json.loads(capfd.readouterr().err)


@pytest.mark.parametrize("engine", ["quickjs", "v8"])
def test_a_game_worker_cannot_open_a_file_make_a_socket_or_start_a_process(child_path, capfd, engine):
    assert attempts_in_a_worker(child_path, capfd, engine) == REFUSED


def test_without_libseccomp_games_still_run_and_the_doctor_warns(child_path, capfd):
    assert sandbox._syscall_filter().status == "ok"
    assert attempts_in_a_worker(child_path, capfd, "quickjs", NO_LIBSECCOMP) == UNFILTERED
    line = sandbox._syscall_filter()
    assert line.status == "warn"
    assert "libseccomp is not installed" in line.found


def test_a_filtered_service_can_only_read(tmp_path):
    (tmp_path / "own").touch()
    with closing(Service(filtered=True)) as service:
        assert service.call(f"{CHILDREN}:attempts", str(tmp_path), seconds=60) == REFUSED | {"read": "done"}


@pytest.mark.parametrize("run", [run_job, run_browser_job])
def test_a_job_gets_no_secret(run, monkeypatch, tmp_path):
    for name in ("ARENA_OPERATOR_TOKEN", "ARENA_DATABASE", "PGPASSWORD", "SOME_MODEL_KEY", "https_proxy"):
        monkeypatch.setenv(name, "the-secret")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("ARENA_CHROMIUM", "chosen")
    found = asyncio.run(run(f"{CHILDREN}:environment", {}, seconds=200, progress=print))
    assert "the-secret" not in found.values()
    assert found["TMPDIR"] == str(tmp_path)
    assert ("ARENA_CHROMIUM" in found) == (run is run_browser_job)


def test_a_job_that_passes_its_memory_limit_is_told_so():
    with pytest.raises(ArenaError, match=f"needed more than {limits.JOB_MEMORY_BYTES >> 20:,} MiB") as raised:
        asyncio.run(run_job(f"{CHILDREN}:allocate", {"size": limits.JOB_MEMORY_BYTES}, seconds=60))
    assert raised.value.code == "too_large"
