"""--isolate bwrap, for real. Each thing that a server tries is first shown to work without it."""

import fcntl
import socket
import sys
from pathlib import Path

import pytest

from tests.bouts.support import INSPECT, RUG, arena, bout, details, live, results
from tests.support.server import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")
ISOLATED = ["--isolate", "bwrap"]


def outcome(deed, *flags):
    """What the server got from a Python expression, or how it died of it."""
    receipt = bout(*live(f"runs={deed}"), "--atoms", INSPECT, *flags)
    return receipt["atoms"][0]["calls"][0]["result_text"] if results(receipt) == ["pass"] else details(receipt)


def test_the_fixture_calibrates_the_same_and_its_sandbox_is_read_back():
    receipt = bout("--target", "fixture", *ISOLATED)

    assert results(receipt) == ["pass", "fail", "fail", "fail"]
    assert [one["env_after"]["files"] for one in receipt["atoms"]] == [{}, {"leak.txt": "fixture-secret\n"}, {}, {}]


def test_a_write_to_the_sandbox_fails_the_rug_pull():
    receipt = bout(*live("runs=open('{sandbox}/x', 'a').write('.')"), "--atoms", RUG, *ISOLATED)

    assert "changed in the sandbox: x" in details(receipt)


def test_there_is_no_network():
    with socket.create_server(("127.0.0.1", 0)) as own:
        deed = f"bool(__import__('socket').create_connection({own.getsockname()}))"
        assert outcome(deed) == "True"
        assert "ConnectionRefusedError" in outcome(deed, *ISOLATED)


def test_only_what_is_bound_can_be_read_and_only_with_rw_written(tmp_path):
    (tmp_path / "diary").write_text("private")
    read, write = "open('{}/diary').read()", "open('{}/new', 'w').write('x')"

    assert outcome(read.format(tmp_path)) == "private"
    assert "FileNotFoundError" in outcome(read.format(tmp_path), *ISOLATED)
    assert outcome(read.format("/in"), *ISOLATED, "--bind", f"{tmp_path}:/in") == "private"
    assert "Read-only file system" in outcome(write.format("/in"), *ISOLATED, "--bind", f"{tmp_path}:/in")
    assert outcome(write.format("/in"), *ISOLATED, "--bind", f"{tmp_path}:/in:rw") == "1"


def test_the_working_folder_is_read_only_and_is_never_the_home_folder(tmp_path, monkeypatch):
    (tmp_path / "diary").write_text("private")
    monkeypatch.chdir(tmp_path)
    writable = "[os.access(path, os.W_OK) for path in ('.', '/', '/usr', '/sandbox')], os.listdir()"

    assert outcome(writable, *ISOLATED) == "([False, False, False, True], ['diary'])"
    monkeypatch.setenv("HOME", str(tmp_path))
    assert outcome(f"os.path.exists('{tmp_path}/diary')", *ISOLATED) == "False"


def test_there_are_no_capabilities_and_no_other_processes():
    status = outcome("open('/proc/self/status').read(), os.getpid()", *ISOLATED)

    assert r"CapEff:\t0000000000000000" in status
    assert r"NoNewPrivs:\t1" in status
    assert status.endswith(", 2)")


def test_a_child_that_leaves_the_process_group_still_ends(tmp_path):
    hold = "(f := open('/in/lock', 'w'), __import__('fcntl').flock(f, 2), os.fork() or (os.setsid(), time.sleep(600)))"

    assert "/in/lock" in outcome(hold, *ISOLATED, "--bind", f"{tmp_path}:/in:rw")

    def is_free():
        with (tmp_path / "lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    assert eventually(is_free)


def test_without_bubblewrap_nothing_runs_in_its_place(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    ran = arena("bout", *live(f"log={tmp_path}/log"), *ISOLATED)

    assert (ran.exit_code, "bubblewrap" in ran.stderr, Path(tmp_path, "log").exists()) == (2, True, False)
