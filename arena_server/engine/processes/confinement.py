"""What a child process is given: environment variables and memory."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase

_PYTHON_VARIABLES = ("PATH", "HOME", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE")
# Where temporary files go, and how file names are encoded.
FILE_VARIABLES = ("TMPDIR", "LANG", "LC_*", "PYTHONUTF8")
BROWSER_VARIABLES = (
    *FILE_VARIABLES,
    *("ARENA_CHROMIUM", "CHROME_DEVEL_SANDBOX", "PLAYWRIGHT_NODEJS_PATH", "FONTCONFIG_*", "XDG_*", "TZ"),
)
# For a process that calls language models. It is sent the keys that it needs.
NETWORK_VARIABLES = ("*_proxy", "*_PROXY", "SSL_CERT_*")
# Each thread of a numerical library takes memory, so a limit would otherwise depend on the number of cores.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
CRASH_STATUSES = (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE, -signal.SIGTRAP)


def child_environment(*patterns: str) -> dict[str, str]:
    """What Python needs and the variables that match, so that a child gets none of the operator's keys."""
    wanted = (*_PYTHON_VARIABLES, *patterns)
    return {name: value for name, value in os.environ.items() if any(fnmatchcase(name, one) for one in wanted)}


@contextmanager
def environment_replaced(variables: dict[str, str]) -> Iterator[None]:
    """For a library that starts processes and cannot be told their environment."""
    usual = os.environ.copy()
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(usual)


def limit_memory(size: int) -> None:
    """Limits this process's writable memory. Unlike its address space, that leaves out libraries' code."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Native code crashes when it is refused memory.
    with suppress(ValueError, OSError):  # macOS refuses, and a lower limit may be in force.
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def why_no_syscall_filter() -> str | None:
    """Loads the game workers' filter in a process that is started as they are."""
    command = [sys.executable, "-P", "-m", f"{__package__}.syscalls"]
    trial = subprocess.run(command, env=child_environment(), capture_output=True, text=True, check=False)
    if trial.returncode:
        return f"a trial of the filter ended with status {trial.returncode}"
    return trial.stdout.strip() or None
