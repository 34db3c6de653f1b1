"""A real Ray, which the command starts on loopback."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

import arena_dataset
from tests.support.processes import descendants_of, is_running
from tests.support.server import ARENA, eventually

_VARYING = dict.fromkeys(("match_id", "split", "latency_ms"))


def is_playing(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"ray::_play_shard")
    except OSError:
        return False


@pytest.mark.slow
def test_shards_survive_a_killed_worker_and_an_interruption_and_match_a_local_run(tmp_path):
    run = [ARENA, "selfplay", "connect_four", "--episodes", "1500", "--seed", "5", "--data", tmp_path, "--json"]
    folder = tmp_path / "shards"
    on_ray = [*run, "--ray", "--workers", "1", "--format", "parquet", "--shard-size", "50", "-o", folder]

    def written():
        return sorted(folder.glob("*.parquet"))

    with subprocess.Popen(on_ray, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as first:
        try:
            eventually(written)
            victim = eventually(lambda: next(filter(is_playing, descendants_of(first.pid)), None))
            os.kill(victim, signal.SIGKILL)
            before = len(written())
            eventually(lambda: len(written()) > before + 1)
            started = descendants_of(first.pid)
        finally:
            first.send_signal(signal.SIGINT)
        said, complaints = first.communicate()
    assert first.returncode == 130, complaints
    eventually(lambda: not any(map(is_running, started)))
    kept = {path: path.read_bytes() for path in written()}
    assert json.loads(said)["episodes"] == 50 * len(kept) < 1500

    other_run = subprocess.run([*on_ray, "--seed", "6"], capture_output=True, text=True, check=False)
    assert (other_run.returncode, "whose seed is" in other_run.stdout) == (2, True)
    assert json.loads(subprocess.check_output(on_ray))["episodes"] == 1500 - 50 * len(kept)
    assert all(path.read_bytes() == content for path, content in kept.items())

    subprocess.check_output([*run, "--workers", "1", "-o", tmp_path / "local.jsonl"])
    sharded, local = (arena_dataset.transitions(source) for source in (folder, tmp_path / "local.jsonl"))
    assert all(one | _VARYING == other | _VARYING for one, other in zip(sharded, local, strict=True))
