"""Looking at processes that we started, through Linux's /proc."""

import os
from contextlib import suppress
from pathlib import Path


def children_of(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):  # The thread has just ended.
                found += map(int, task.read_text().split())
    return found


def descendants_of(pid: int) -> list[int]:
    return [one for child in children_of(pid) for one in (child, *descendants_of(child))]


def command_line(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
    except OSError:
        return ""


def _status(pid: int, name: str) -> str | None:
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return None
    return next((line.split()[1] for line in lines if line.startswith(f"{name}:")), None)


def is_running(pid: int) -> bool:
    return _status(pid, "State") not in (None, "Z", "X")


def is_stopped(pid: int) -> bool:
    return _status(pid, "State") == "T"


def heap_bytes(pid: int) -> int:
    """Resident memory that no file backs."""
    return 1024 * int(_status(pid, "RssAnon") or 0)


def peer_ports(pid: int) -> set[int]:
    """The far ends of the TCP connections that the process holds open."""
    held = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            held.add(os.readlink(descriptor))  # noqa: PTH115 (not a path)
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    return {int(row[2].partition(":")[2], 16) for row in rows if f"socket:[{row[9]}]" in held}
