"""That the benchmarks run and count what they say. No speed is asserted."""

import io
import json
import subprocess
from itertools import islice

import pytest

import arena_dataset
from arena_server.bench import peers
from arena_server.bench.playing import random_plan
from arena_server.bench.suite import BENCHMARKS
from arena_server.data.selfplay.workers import play_all
from tests.support.server import ARENA


@pytest.mark.parametrize("name", BENCHMARKS)
@pytest.mark.sweep("loader")
def test_a_benchmark_gives_figures(tmp_path, name):
    command = [
        ARENA,
        "bench",
        name,
        "--seconds",
        "0.01",
        "--scale",
        "0.002",
        "--rounds",
        "1",
        "--folder",
        tmp_path,
        "--json",
    ]
    report = json.loads(subprocess.check_output(command))
    assert {figure["benchmark"] for figure in report["figures"]} == {name}
    compared = [figure for figure in report["figures"] if figure["peer"] is not None]
    assert all(figure["ratio"] == figure["ours"] / figure["peer"] > 0 for figure in compared)
    assert list(tmp_path.iterdir()) == []


def test_the_openspiel_peer_writes_rows_that_load_as_ours_do():
    (batch,) = play_all(random_plan("leduc_poker"), range(1), 1)
    episode_row, step_row = map(json.loads, batch.blocks[0].splitlines()[:2])
    file = io.BytesIO()
    steps = sum(islice(peers.openspiel_episodes("leduc_poker", episode_row, step_row, file), 20))
    assert {tuple(json.loads(line)) for line in file.getvalue().splitlines()} == {tuple(episode_row), tuple(step_row)}
    assert len(list(arena_dataset.load(io.BytesIO(file.getvalue())))) == steps
