"""The package, installed as users install it, outside the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.server import ARENA, Server

ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The wheel's files, without its dependencies, which take most of the time that installing it takes."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "files")
    return folder / "files"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths}


def test_the_wheel_has_all_that_runs_and_no_sample_receipts(unpacked):
    assets = {f"{folder}/{name}" for folder in ("docs", "environments", "web") for name in files_in(ROOT / folder)}
    samples = {name for name in assets if name.startswith("docs/proof/")}
    assert samples
    assert files_in(unpacked / "arena_server") == files_in(ROOT / "arena_server") | (assets - samples)
    assert [path.name for path in unpacked.glob("*.py")] == ["arena_dataset.py"]


def test_the_wheels_server_explains_a_link_to_a_sample_receipt(unpacked, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(unpacked))
    with Server(tmp_path, command=ARENA) as server:
        http = server.client()
        for path in ("/docs/proof", "/docs/proof/keys.json", "/docs/proof/fixture.naive.tape.json"):
            response = http.get(path)
            assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")
            assert "/docs/index.json" in response.json()["error"]["message"]
            assert "the repository's docs/proof" in response.json()["error"]["message"]
        assert http.get("/docs/bouts.md").status_code == 200
        assert "/docs/proof/" not in http.get("/docs/index.json").text + http.get("/llms.txt").text


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a fresh git repository, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = (line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split())
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", *ignored), dirs_exist_ok=True)
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Snapshot"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """An empty environment. The two origins share it, so that the dependencies are installed once."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    return folder / "venv" / "bin"


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.sweep("wheel")
def test_an_installed_package_serves_plays_checks_and_loads(repository, programs, tmp_path, origin):
    requirement = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, repository, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    pip = sys.executable, "-m", "pip", "--python", programs / "python"
    run(*pip, "uninstall", "--yes", "arena-server", cwd=tmp_path)
    run(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement, cwd=tmp_path)

    with Server(tmp_path / "data", command=programs / "arena") as server:
        agent = server.table()
        for path in ("/", "/static/app/main.js", "/api/page/board-shell", "/llms.txt", "/docs/schemas/audit.v1.json"):
            assert agent.http.get(path).status_code == 200
        assert agent.create_environment(source=agent.get_authoring_guide()["example"])["report"]["ok"]
        assert agent.preview_view()["painted"] is False  # The browser extra is not installed.
        assert "browser" in agent.refused("start_generated_release_audit")["message"]
        agent.start_match(environment="openspiel:chess", seats=["agent", "random"])
        agent.start_match(environment="rock_paper_scissors", seats=["agent", "random"])
        returns = agent.move()["returns"]
        script = f"import arena_dataset as d; print([t[3] for t in d.load({agent.export_episodes()['url']!r})])"
        assert run(programs / "python", "-c", script, cwd=tmp_path) == f"{returns}\n"
