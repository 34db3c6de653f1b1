"""What the tests have services and jobs run."""

import time

from arena_server.sandbox.calls import Call, Program
from arena_server.sandbox.worker import Worker


def spin():
    while True:
        pass


def keep_a_worker_busy():
    """Uses almost no CPU itself."""
    program = Program("for (;;) {}")
    with Worker() as worker:
        while True:
            worker.run(program, [Call("describe", "[]")])


def sleep(seconds):
    time.sleep(seconds)
    return "awake"
