"""Looking at the processes that a test has started."""

from arena_server.bench.drills.processes import children_of, descendants_of, is_running

__all__ = ["children_of", "descendants_of", "is_running"]
