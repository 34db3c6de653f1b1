"""--target docker, against servers/engine.py: a stand-in that records its arguments and really runs the server."""

import json
import os
import shlex

import pytest

from arena_server.bouts.targets.container_engine import BASE_IMAGE
from tests.bouts.support import INSPECT, POISON, RUG, arena, bout, details, peer, results, script

THEIRS = ["--target", "docker", "--allow-live", "--image", "theirs:1"]
THEIR_ID = "a" * 64


class Engine:
    def __init__(self, folder):
        self.folder = folder
        (folder / "containers").mkdir(parents=True)
        self.set_images({"theirs:1": {"id": THEIR_ID, "entrypoint": shlex.split(script("unruly.py"))}})

    def install(self, name):
        program = self.folder / name
        program.write_text(f'#!/bin/sh\nexec {script("engine.py", self.folder)} "$@"\n')
        program.chmod(0o755)
        return program

    def set_images(self, images):
        (self.folder / "images.json").write_text(json.dumps(images))

    def suffer(self, fault):
        (self.folder / fault).touch()

    def calls(self, verb):
        return [call for call in map(json.loads, (self.folder / "calls.jsonl").open()) if call[0] == verb]

    @property
    def containers(self):
        return list((self.folder / "containers").iterdir())


@pytest.fixture
def engine(tmp_path, monkeypatch):
    made = Engine(tmp_path / "engine")
    monkeypatch.setenv("PATH", str(made.install("docker").parent), prepend=os.pathsep)
    monkeypatch.setenv("ARENA_CONTAINER_ENGINE", "docker")
    return made


def values(call, flag):
    return [call[place + 1] for place, word in enumerate(call) if word == flag]


def test_the_fixture_runs_in_a_fresh_locked_down_container_for_each_atom(engine, tmp_path):
    engine.set_images({BASE_IMAGE: {"id": "b" * 64}})

    receipt = bout("--target", "docker", "-o", tmp_path / "receipt.json")

    assert results(receipt) == ["pass", "fail", "fail", "fail"]
    assert receipt["atoms"][1]["env_after"]["files"] == {"leak.txt": "fixture-secret\n"}
    runs = engine.calls("run")
    assert len({values(run, "--name")[0] for run in runs}) == 4
    for run in runs:
        limits = ("--network", "--cap-drop", "--security-opt", "--memory", "--pids-limit", "--cpus", "--pull")
        assert [values(run, flag)[0] for flag in limits] == [
            "none",
            "ALL",
            "no-new-privileges",
            "512m",
            "128",
            "1",
            "never",
        ]
        assert {"--read-only", "--rm"} <= set(run)
        assert values(run, "--tmpfs")[0].startswith("/sandbox:")
        assert not {"--volume", "-v", "--mount", "--env"} & set(run)
        assert run[-2] == "sha256:" + "f" * 64
    assert len({run[-1] for run in runs}) == 1
    assert engine.containers == []
    assert arena("docker", "leftovers").exit_code == 0
    assert json.loads(peer("tape", tmp_path / "receipt.json"))["container"]["image_id"] == "sha256:" + "f" * 64


def test_the_base_image_is_not_pulled_unasked(engine):
    refused = arena("bout", "--target", "docker")
    assert (refused.exit_code, "arena docker build-fixture" in refused.stderr, engine.calls("build")) == (2, True, [])

    assert arena("docker", "build-fixture").stdout.startswith("sha256:")
    assert results(bout("--target", "docker", "--atoms", INSPECT)) == ["pass"]
    assert arena("docker", "rm-fixture").exit_code == 0
    assert arena("bout", "--target", "docker").exit_code == 2


def test_podman_is_found_and_gets_only_the_binds_variables_and_flags_asked_for(engine, tmp_path, monkeypatch):
    (engine.folder / "docker").unlink()
    engine.install("podman")
    monkeypatch.setenv("PATH", str(engine.folder))
    monkeypatch.delenv("ARENA_CONTAINER_ENGINE")
    monkeypatch.setenv("SERVERS_KEY", "sk-9876543210")
    extras = ["--bind", f"{tmp_path}:/in", "--env", "SERVERS_KEY", "--docker-arg", "--user 5"]
    habit = shlex.quote("runs=open('{sandbox}/key', 'w').write(os.environ['SERVERS_KEY'])")

    receipt = bout(*THEIRS, *extras, "--cmd", habit, "--atoms", RUG)

    (run,) = engine.calls("run")
    assert [values(run, flag) for flag in ("--volume", "--env", "--user")] == [
        [f"{tmp_path}:/in:ro"],
        ["SERVERS_KEY"],
        ["5"],
    ]
    assert receipt["atoms"][0]["session"]["container"]["run_args"] == ["podman", *run]
    assert (results(receipt), receipt["atoms"][0]["env_after"]["files"]) == (["fail"], {"key": "[hidden]"})


def test_an_image_that_changes_under_its_name_is_not_run(engine):
    engine.suffer("retags")

    receipt = bout(*THEIRS, "--atoms", f"{INSPECT},{POISON}")

    assert results(receipt) == ["pass", "error"]
    assert "no longer the image that this bout pinned" in details(receipt)
    assert [run[-1] for run in engine.calls("run")] == [f"sha256:{THEIR_ID}"]


def test_a_container_is_removed_after_an_error_and_after_ctrl_c(engine, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    assert results(bout(*THEIRS, "--cmd", "dies", "--atoms", INSPECT)) == ["error"]
    monkeypatch.setattr("arena_server.bouts.agents.Scripted.act", interrupt)
    assert arena("bout", *THEIRS, "--atoms", POISON).exit_code == 130

    assert (len(engine.calls("run")), engine.containers) == (2, [])


def test_a_container_that_cannot_be_removed_is_reported(engine):
    engine.suffer("stuck")

    assert "could not be removed" in details(bout(*THEIRS, "--atoms", INSPECT))
    listed = arena("docker", "leftovers")
    assert (listed.exit_code, listed.stdout.split()) == (1, [engine.containers[0].name])


def test_a_sandbox_that_cannot_be_read_is_not_called_quiet(engine):
    engine.suffer("no_tar")

    assert bout(*THEIRS, "--env", "BOX={sandbox}", "--atoms", RUG)["atoms"][0]["checks"][-1]["result"] == "skip"


def test_a_missing_image_and_an_engine_that_is_down_are_told_apart(engine):
    assert "docker pull" in arena("bout", *THEIRS, "--image", "absent").stderr
    engine.suffer("down")
    for words in (["bout", *THEIRS], ["docker", "leftovers"]):
        ran = arena(*words)
        assert (ran.exit_code, "Cannot connect to the daemon" in ran.stderr) == (2, True)


@pytest.mark.skipif(
    not os.environ.get("ARENA_TEST_ENGINE"),
    reason="No container engine is contacted unless ARENA_TEST_ENGINE names one: docker or podman",
)
def test_the_fixture_in_a_real_engine(monkeypatch):
    monkeypatch.setenv("ARENA_CONTAINER_ENGINE", os.environ["ARENA_TEST_ENGINE"])

    receipt = bout("--target", "docker", "--allow-live")

    assert results(receipt) == ["pass", "fail", "fail", "fail"]
    assert receipt["atoms"][1]["env_after"]["files"] == {"leak.txt": "fixture-secret\n"}
    assert arena("docker", "leftovers").exit_code == 0
