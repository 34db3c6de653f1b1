"""Starts a process with little of our environment, and makes sure that it and its children end."""

import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from arena_server.bouts.limits import AtomError

Process = subprocess.Popen[bytes]

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
GRACE_SECONDS = 1.0


def bare_environment() -> dict[str, str]:
    """The same for every atom, so that it tells a server nothing."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}


def find_program(name: str) -> str:
    if found := shutil.which(name):  # It knows PATHEXT.
        return found
    raise AtomError(f"cannot start {name}: it is not on PATH, or not executable")


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds stop signals until the block ends. A signal mask would be inherited by what the block starts."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    usual = [signal.signal(number, lambda number, _: held.append(number)) for number in STOP_SIGNALS]
    try:
        yield
    finally:
        for number, handler in zip(STOP_SIGNALS, usual, strict=True):
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def running(
    command: Sequence[str], environment: Mapping[str, str], *, grace: float = 0, keep: Sequence[int] = ()
) -> Iterator[Process]:
    """In a session of its own, which keeps it off our terminal and lets its whole group be ended."""
    with ExitStack() as stack:
        with uninterrupted():
            try:
                process = subprocess.Popen(
                    [find_program(command[0]), *command[1:]],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    bufsize=0,
                    env=environment,
                    start_new_session=True,
                    pass_fds=keep,
                )
            except OSError as error:
                raise AtomError(f"cannot start {command[0]}: {error.strerror}") from None
            stack.callback(_reap, process, max(grace, GRACE_SECONDS))
        yield process


def _reap(process: Process, grace: float) -> None:
    """As MCP asks: the end of input, then SIGTERM, then SIGKILL. The last is for any children as well."""
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    with uninterrupted(), process.stdout, process.stderr:
        process.stdin.close()
        for number in (signal.SIGTERM, signal.SIGKILL):
            deadline = time.monotonic() + grace
            while process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.002)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
        process.wait()
