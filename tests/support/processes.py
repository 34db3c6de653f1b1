"""Looking at the processes that a test has started."""

from contextlib import suppress
from pathlib import Path


def children_of(pid):
    found = []
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # The thread has just ended.
            found += map(int, task.read_text().split())
    return found


def descendants_of(pid):
    return [one for child in children_of(pid) for one in (child, *descendants_of(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
