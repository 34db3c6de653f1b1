"""The limit on a process's files and connections."""

import resource
from contextlib import suppress

_ENOUGH = (65_536, 10_240)  # macOS may refuse the first, whatever its hard limit says.


def raise_open_file_limit() -> None:
    """A browser keeps six connections open, so the usual soft limit of 1,024 would stop at some 170 people."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for enough in _ENOUGH:
        wanted = enough if hard == resource.RLIM_INFINITY else min(enough, hard)
        if soft == resource.RLIM_INFINITY or soft >= wanted:
            return
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return
