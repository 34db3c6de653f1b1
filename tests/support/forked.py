"""Runs `arena serve` in a fork of a process that has already imported the server, which is most of its start-up."""

import multiprocessing
import os
import signal
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "alembic.command",
        "arena_server.cli",
        "arena_server.data.store.sqlite",
        "arena_server.server.routes.mcp_server",
        "arena_server.server.routes.serving",
        "tests.support.shipped_once",
    ]
)


def _run(words, output, log, cwd, variables):
    from arena_server.cli import main

    os.dup2(output.fileno(), 1)
    with log.open("a") as errors:
        os.dup2(errors.fileno(), 2)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = ["arena", *words]
    main()


class Forked:
    """The part of `Popen` that the tests use. It inherits no limit from the test, and skips Python's own shutdown."""

    def __init__(self, words, log, cwd, variables):
        reader, writer = _CONTEXT.Pipe(duplex=False)
        with reader, writer:
            self._process = _CONTEXT.Process(target=_run, args=(words, writer, log, cwd, variables), daemon=True)
            self._process.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()))
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("arena", timeout)
        self.stdout.close()
