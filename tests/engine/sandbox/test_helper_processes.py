import asyncio
import subprocess
import sys
from contextlib import closing

import pytest

from arena_server.engine.processes.jobs import run_job
from arena_server.engine.processes.protocol import OUTPUT, RESULT
from arena_server.engine.processes.service import Service
from arena_server.errors import ArenaError
from tests.support.processes import is_running
from tests.support.server import eventually

CHILDREN = "tests.engine.sandbox.children"
pytestmark = pytest.mark.usefixtures("child_path")

PARENT = f"""
import sys
from arena_server.engine.processes.service import Service
request = {{"function": "{CHILDREN}:announce_and_sleep", "wants_progress": True}}
for _, (pid, _) in Service(scratch=sys.argv[1]).stream(request, 60):
    print(pid, flush=True)
"""


def test_output_comes_in_blocks_and_an_early_error_comes_before_any():
    def write(size, fail):
        return service.stream({"function": f"{CHILDREN}:write", "arguments": [size, fail], "block_bytes": 4}, 60)

    with closing(Service()) as service:
        with pytest.raises(ArenaError, match="no more"):
            next(write(3, fail=True))
        assert [*write(9, fail=False)] == [(OUTPUT, b"xxxx"), (OUTPUT, b"xxxx"), (OUTPUT, b"x"), (RESULT, None)]


def test_a_cancelled_job_leaves_no_process():
    async def cancel():
        pids = asyncio.Queue()
        job = asyncio.create_task(
            run_job(f"{CHILDREN}:announce_and_sleep", {}, seconds=60, progress=lambda pid, _: pids.put_nowait(pid))
        )
        pid = await pids.get()
        assert is_running(pid)
        job.cancel()
        await asyncio.wait([job])
        assert not is_running(pid)

    asyncio.run(cancel())


def test_a_busy_helper_ends_with_its_parent_and_removes_its_scratch_folder(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen([sys.executable, "-c", PARENT, scratch], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    eventually(lambda: not is_running(pid))
    assert not scratch.exists()
