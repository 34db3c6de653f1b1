"""The GitHub Action. No runner is at hand, so its script is run by bash as a runner would run it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from arena_server.data.proofs import Keyring
from tests.audit.support import command

ROOT = Path(__file__).parents[2]
ACTION = ROOT / "actions" / "audit" / "action.yml"
EXAMPLE = ROOT / "docs" / "examples" / "audit"
PROGRAMS = Path(sys.executable).parent
DEFINITION = YAML(typ="safe").load(ACTION)


def succeeds(*words, cwd=None):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_action_has_githubs_schema():
    succeeds(PROGRAMS / "check-jsonschema", "--builtin-schema", "vendor.github-actions", ACTION)


def test_actionlint_passes_the_example_workflow_and_the_actions_steps(tmp_path):
    actionlint = shutil.which("actionlint", path=f"{ROOT}/.programs/actionlint/bin:{os.environ['PATH']}")
    if actionlint is None:
        pytest.skip("actionlint is not installed. `make test` gets it from conda-forge where there is micromamba.")
    shutil.copytree(ACTION.parent, tmp_path / "arena" / "actions" / "audit")
    (workflows := tmp_path / ".github" / "workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(EXAMPLE / "release.yml", workflows)
    # Of an action it reads only the inputs and outputs, so the steps are given to it as a workflow too.
    inputs = {name: {"type": "string"} for name in DEFINITION["inputs"]}
    outputs = {name: output["value"] for name, output in DEFINITION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": DEFINITION["runs"]["steps"], "outputs": outputs}
    YAML().dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}, workflows / "steps.yml")
    succeeds(actionlint, cwd=tmp_path)


def run_step(folder, target, keys=""):
    (script := folder / "step.sh").write_text(DEFINITION["runs"]["steps"][-1]["run"])
    given = {"TARGET": target, "CONTRACT": "contract.json", "SIGNING_KEYS": keys, "OUT": "out put"}
    assert given.keys() == DEFINITION["runs"]["steps"][-1]["env"].keys()
    runner = {"GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary", "PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", script]
    done = subprocess.run(shell, cwd=folder, env=os.environ | given | runner, capture_output=True, text=True)
    return done, dict(line.split("=") for line in (folder / "outputs").read_text().splitlines())


@pytest.mark.slow
def test_the_worked_example_passes_the_gate_with_a_proof_by_the_given_key(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "audit")
    adapter, keyring = "audit/notes_adapter.py:NotesAdapter", Keyring(tmp_path / "ci")
    assert command("audit", "run", tmp_path / adapter, "--write-contract", tmp_path / "contract.json").exit_code == 0
    keyring.jwks()
    done, outputs = run_step(tmp_path, f"run {adapter}", keyring.path.read_text())
    assert (done.returncode, outputs["verdict"]) == (0, "pass"), done.stdout + done.stderr
    assert outputs.keys() == DEFINITION["outputs"].keys()
    assert command("verify", tmp_path / outputs["proof"], "--data", tmp_path / "ci", "--require", "pass").exit_code == 0
    published = done.stdout + done.stderr + "".join(path.read_text() for path in (tmp_path / "out put").iterdir())
    assert json.loads(keyring.path.read_text())["keys"][0]["d"] not in published


@pytest.mark.slow
def test_the_vulnerable_checkout_stops_a_release(tmp_path):
    target = "checkout --release vulnerable"
    assert command("audit", *target.split(), "--write-contract", tmp_path / "contract.json").exit_code == 0
    done, outputs = run_step(tmp_path, target)
    assert (done.returncode, outputs["verdict"]) == (1, "fail"), done.stdout + done.stderr
    for text in (done.stdout, *((tmp_path / outputs[name]).read_text() for name in ("sarif", "junit"))):
        assert "149" in text.partition("amount_usd")[2][:12]
