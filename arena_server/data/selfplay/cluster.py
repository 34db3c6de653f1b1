"""Plays shards on a Ray cluster. They come back to this process, so the machines need share no disk."""

import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.engine.processes.environment import (
    POLICY_VARIABLES,
    child_environment,
    environment_replaced,
)
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError, missing_extra

LOCAL = "local"

_RETRIES = 5
_SHARDS_AHEAD = 2  # For each core.

_runners: dict[str, tuple[Worker, MatchRunner]] = {}


def play_shards(
    plan: Plan, shards: Iterable[range], address: str, workers: int | None
) -> Generator[tuple[range, Batch]]:
    """In the order in which they finish. A shard whose worker dies is played again."""
    with _connected(address, workers) as ray:
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_play_shard)
        run_id, shared_plan, waiting = secrets.token_hex(8), ray.put(plan), iter(shards)
        running: dict[Any, range] = {}
        while True:
            room = workers or _SHARDS_AHEAD * max(1, int(ray.cluster_resources().get("CPU", 1)))
            for numbers in islice(waiting, max(0, room - len(running))):
                running[task.remote(run_id, shared_plan, numbers)] = numbers
            if not running:
                return
            for finished in ray.wait(list(running), timeout=1)[0]:
                try:
                    batch = ray.get(finished)
                except ray.exceptions.RayError as error:
                    cause = str(error).strip().rpartition("\n")[2]
                    advice = "Each machine needs this release of arena-server. Run this again to resume"
                    raise ArenaError("unavailable", f"A shard failed on the cluster: {cause} {advice}.") from None
                yield running.pop(finished), batch


def _play_shard(run_id: str, plan: Plan, numbers: range) -> Batch:
    if run_id not in _runners:
        while _runners:
            _runners.popitem()[1][0].close()
        worker = Worker(plan.engine)
        _runners[run_id] = worker, MatchRunner(plan, worker)
    return _runners[run_id][1].play(numbers)


@contextmanager
def _connected(address: str, workers: int | None) -> Iterator[Any]:
    if find_spec("ray") is None:
        raise missing_extra("--ray", "ray")
    with ExitStack() as held:
        held.enter_context(redirect_stdout(sys.stderr))  # Ray prints its notices, and `--json` allows no other output.
        own_cluster: dict[str, Any] = {}
        if address == LOCAL:
            held.enter_context(_private_settings())
            own_cluster = {"num_cpus": workers, "include_dashboard": False}
        import ray

        held.callback(ray.shutdown)
        try:
            with environment_replaced(child_environment(*POLICY_VARIABLES, "RAY_*")) if own_cluster else nullcontext():
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own_cluster)
        except (OSError, RuntimeError, ValueError) as error:
            raise ArenaError("unavailable", f"Cannot reach Ray at {address}: {error}") from None
        yield ray


@contextmanager
def _private_settings() -> Iterator[None]:
    """Ray runs whatever it is sent, so a cluster of our own stays on loopback and asks for a token."""
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks three clouds' metadata services where it is, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system, despite the name.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }
        with environment_replaced({**os.environ, **settings}):
            yield
