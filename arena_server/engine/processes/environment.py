"""The environment variables that a child process inherits."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
# For the operator's own policy, and for a process that starts one.
POLICY_VARIABLES = (*FILE_VARIABLES, *NETWORK_VARIABLES, "CUDA_*", "HF_HOME", "TORCH_*", "XDG_*", "POLICY_*")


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
