"""How the Makefile sets up. The interpreters are stand-ins that claim another version."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def add_python(path, minor):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; sys.version_info = (3, {minor}, 0); $2"\n')
    path.chmod(0o755)


@pytest.fixture
def plan(tmp_path):
    """What `make run` would do where `python3` and the system's are 3.15."""
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    add_python(tmp_path / "bin" / "python3", 15)
    add_python(tmp_path / "bin" / "system", 15)
    command = [shutil.which("make"), "--dry-run", "run"]
    variables = {"PATH": str(tmp_path / "bin"), "SYSTEM_PYTHON": "system"}
    return lambda: subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)


def test_a_python_that_pettingzoo_excludes_is_refused(plan):
    assert "needs Python 3.11 to 3.14" in plan().stderr


def test_the_systems_python_is_preferred(plan, tmp_path):
    add_python(tmp_path / "bin" / "python3", 13)
    add_python(tmp_path / "bin" / "system", 12)

    assert "system -m venv" in plan().stdout


@pytest.mark.parametrize(("minor", "made_again"), [(15, True), (12, False)])
def test_an_older_python_beside_it_is_used_and_an_environment_is_kept_if_it_can_be(plan, tmp_path, minor, made_again):
    add_python(tmp_path / "bin" / "python3.13", 13)
    add_python(tmp_path / ".venv" / "bin" / "python", minor)
    (tmp_path / ".venv" / "bin" / "pip").touch()

    assert ("python3.13 -m venv" in plan().stdout) == made_again


@pytest.mark.parametrize(
    ("unavailable", "installed"),
    [
        ("nothing", [".[classic,textarena,v8,minari,browser]", "serve"]),
        ("minari", [".", ".[classic]", ".[textarena]", ".[v8]", ".[browser]", "serve"]),
        (".", []),
    ],
)
def test_the_server_starts_without_an_extra_that_cannot_be_installed(plan, tmp_path, unavailable, installed):
    add_python(tmp_path / ".venv" / "bin" / "python", 12)
    for name, script in (("pip", f'case "$2" in *{unavailable}*) exit 1;; esac; echo "$2"'), ("arena", 'echo "$1"')):
        (tmp_path / ".venv" / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / ".venv" / "bin" / name).chmod(0o755)

    command = ["make", "--no-print-directory", "run", "INSTALL=.venv/bin/pip", "COMPILE=true"]
    ran = subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)

    assert ran.stdout.splitlines()[1:] == installed
    assert ("without the minari extra" in ran.stderr) == (unavailable == "minari")
    assert (tmp_path / ".venv" / "installed").exists() == (ran.returncode == 0) == bool(installed)
