"""What the tests have services and jobs run."""

import errno
import os
import socket
import time
from pathlib import Path

from arena_server.engine.sandbox.calls import Call, Program
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError


def spin():
    while True:
        pass


def spin_and_report(progress):
    while True:
        sum(range(100_000))
        progress("Spinning", 0.5)


def write(size, fail, output):
    output.write(b"x" * size)
    if fail:
        raise ArenaError("not_found", "There is no more.")


def announce_and_sleep(progress):
    progress(os.getpid(), 0)
    time.sleep(600)


def keep_a_worker_busy():
    """Uses almost no CPU itself."""
    program = Program("for (;;) {}")
    with Worker() as worker:
        while True:
            worker.run(program, [Call("describe", "[]")])


def sleep(seconds):
    time.sleep(seconds)
    return "awake"


def environment(progress=None):
    return dict(os.environ)


def allocate(size):
    return len(bytearray(size))


def attempts(folder):
    """What came of each: "done", or the error's name. `folder` holds a file named `own`."""

    def fork():
        if not (pid := os.fork()):
            os._exit(0)
        os.waitpid(pid, 0)

    actions = {
        "read": Path(folder, "own").read_bytes,
        "write": lambda: Path(folder, "own").write_bytes(b""),
        "delete": Path(folder, "own").unlink,
        "socket": lambda: socket.socket().close(),
        "fork": fork,
        "spawn": lambda: os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0),
        "exec": lambda: os.execv(Path(folder, "absent"), ["absent"]),
    }
    outcomes = dict.fromkeys(actions, "done")
    for name, action in actions.items():
        try:
            action()
        except OSError as error:
            outcomes[name] = errno.errorcode[error.errno]
    return outcomes
