"""Each fault is really caused. tests/server/operating/test_doctor_visit.py has those of a proxy."""

import os
import resource
import time

import pytest

from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.server.operating.doctor import database, files, installation, language_models, sandbox
from tests.server.operating.support import arena_json, change, on_small_disk, spoil_a_page, without_privileges
from tests.support import models
from tests.support.server import free_port


def faults(lines):
    lines = [line if isinstance(line, dict) else vars(line) for line in lines]
    assert all(line["advice"] for line in lines if line["status"] != "ok")
    return {line["check"]: line["status"] for line in lines if line["status"] != "ok"}


def of_folder(data):
    url = sqlite_url(data / "arena.db")
    found = faults([*files.check(data, url, data / "models.toml"), *database.check(url)])
    return {check: status for check, status in found.items() if check != "disk"}  # That depends on the machine.


@pytest.mark.slow
def test_a_sound_installation_passes_is_left_alone_and_no_secret_is_shown(data):
    kept = {file: file.read_bytes() for file in data.rglob("*") if file.is_file()}
    found = arena_json("doctor", "--data", data)
    lines = {line["check"]: line for line in found["checks"]}
    assert found["ok"]
    assert {lines[name]["status"] for name in ("packages", "permissions", "integrity", "sandbox", "runaway")} == {"ok"}
    assert "2 matches, 4 steps" in lines["integrity"]["found"]
    assert kept == {file: file.read_bytes() for file in kept}
    secrets = kept[data / "operator-token"].strip(), kept[data / "keys/signing-keys.json"].split(b'"')[-2]
    assert [secret for secret in secrets if secret.decode() in str(found)] == []


def test_the_sandbox_plays_and_stops_a_runaway():
    assert [(line.check, line.status) for line in sandbox.check()][:2] == [("sandbox", "ok"), ("runaway", "ok")]


def test_nothing_is_created(tmp_path):
    assert of_folder(tmp_path / "data") == {"data_folder": "warn", "database": "warn"}
    assert of_folder(tmp_path) == {"database": "warn"}
    assert list(tmp_path.iterdir()) == []


def sql(statement):
    return lambda data: change(data / "arena.db", statement)


FAULTS = {
    "none": (lambda data: None, {}),
    "open store": (lambda data: (data / "arena.db").chmod(0o644), {"permissions": "fail"}),
    "open token": (lambda data: (data / "operator-token").chmod(0o640), {"permissions": "fail"}),
    "open models": (
        lambda data: [(data / "models.toml").touch(), (data / "models.toml").chmod(0o666)],
        {"permissions": "fail"},
    ),
    "open keys": (
        lambda data: (data / "keys/signing-keys.json").chmod(0o644),
        {"permissions": "fail", "signing_keys": "fail"},
    ),
    "cut keys": (lambda data: (data / "keys/signing-keys.json").write_text("{"), {"signing_keys": "fail"}),
    "no database": (lambda data: (data / "arena.db").write_text("words " * 100), {"database": "fail"}),
    "bad page": (lambda data: spoil_a_page(data / "arena.db"), {"integrity": "fail"}),
    "lost step": (sql("DELETE FROM steps WHERE number = 1"), {"integrity": "fail"}),
    "lost game": (sql("DELETE FROM revisions"), {"integrity": "fail"}),
    "lost table": (sql("DROP TABLE steps"), {"integrity": "fail"}),
    "older": (sql("UPDATE alembic_version SET version_num = '0001'"), {"schema": "warn"}),
    "newer": (sql("UPDATE alembic_version SET version_num = '9999'"), {"schema": "fail"}),
    "overdue": (
        sql(f"UPDATE matches SET due_at = {time.time() - 99} WHERE ended_at IS NULL"),
        {"live_matches": "warn"},
    ),
    "waiting": (sql("UPDATE environments SET submitted_revision = 1"), {"gallery": "warn"}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_data_folder_is_named(data, fault):
    cause, expected = FAULTS[fault]
    cause(data)
    assert of_folder(data) == expected


def test_a_file_is_no_data_folder(data):
    assert of_folder(data / "operator-token")["data_folder"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "mode"), [(".", 0o500), ("keys", 0), ("arena.db", 0o400)])
def test_a_folder_that_the_user_cannot_write_fails(data, name, mode):
    (data / name).chmod(mode)
    found = arena_json("doctor", "--data", data, status=1, before=without_privileges())
    (data / name).chmod(0o700)
    assert faults(found["checks"])["data_folder"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(("size", "status"), [("1m", "fail"), ("100m", "warn")])
def test_a_small_disk_is_named(tmp_path, size, status):
    found = arena_json("doctor", "--data", tmp_path, status=status == "fail", before=on_small_disk(tmp_path, size))
    assert faults(found["checks"])["disk"] == status


@pytest.mark.slow
def test_postgres_is_examined_and_its_password_never_shown(postgres):
    url = postgres.new_database()
    assert faults(database.check(url)) == faults(database.check(url)) == {"database": "warn"}
    Store(url).close()
    assert [line.status for line in database.check(url)] == ["ok"] * 5
    for wrong in (url + "x", url.replace(str(postgres.port), str(free_port()))):
        assert faults(lines := list(database.check(wrong))) == {"database": "fail"}
        assert "not-for-logs" not in str(lines)


def test_an_old_package_a_missing_browser_and_few_files_are_named(tmp_path, monkeypatch):
    for package in ("starlette", "psycopg"):
        (tmp_path / f"{package}-0.1.dist-info").mkdir()
        (tmp_path / f"{package}-0.1.dist-info/METADATA").write_text(f"Name: {package}\nVersion: 0.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ARENA_CHROMIUM", str(tmp_path / "none"))
    monkeypatch.setattr(resource, "getrlimit", lambda _: (255, 255))  # A hard limit could not be put back.
    lines = list(installation.check())
    assert faults(lines) == {"packages": "fail", "chromium": "warn", "open_files": "fail"}
    assert "starlette is 0.1" in lines[1].found
    assert "postgres" in lines[2].found.partition("Absent")[2]


@pytest.mark.slow
@pytest.mark.parametrize(("module", "check"), [("_quickjs", "sandbox"), ("sqlalchemy", "imports")])
def test_a_package_that_does_not_import_is_named(tmp_path, module, check):
    (tmp_path / f"{module}.py").write_text("raise ImportError('It is broken')")
    found = arena_json("doctor", "--data", tmp_path, status=1, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert faults(found["checks"])[check] == "fail"


@pytest.mark.slow
def test_a_runaway_that_the_cpu_limit_cannot_stop_is_named(tmp_path):
    """A stand-in for a kernel whose timer never fires. The loop is real, and runs until the wall clock ends it."""
    (tmp_path / "sitecustomize.py").write_text("import signal; signal.setitimer = lambda *_: None")
    found = arena_json("doctor", "--data", tmp_path, status=1, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert faults(found["checks"])["runaway"] == "fail"


def test_models_are_contacted_only_when_asked(tmp_path, monkeypatch):
    file = tmp_path / "models.toml"
    with models.StandIn() as endpoint:
        file.write_text(endpoint.table("mine", key_variable=models.KEY_VARIABLE))
        assert faults(language_models.check(file, ask=False)) == {"models": "fail"}
        monkeypatch.setenv(models.KEY_VARIABLE, models.KEY)
        assert (faults(language_models.check(file, ask=False)), endpoint.requests) == ({}, [])
        endpoint.script = [models.says({"ok": True}), models.fails(401)]
        assert (faults(language_models.check(file, ask=True)), len(endpoint.requests)) == ({}, 1)
        assert faults(lines := list(language_models.check(file, ask=True))) == {"models": "fail"}
        assert models.KEY not in str(lines)
        endpoint.script = [models.says("Yes"), models.says("", "cut")]
        assert f"answered as {models.RESOLVED_ID}" in str(list(language_models.check(file, ask=True)))
        assert "token limit" in str(list(language_models.check(file, ask=True)))
    file.write_text("[mine")
    assert faults(language_models.check(file, ask=False)) == {"models": "fail"}


@pytest.mark.parametrize(
    "words",
    [("--server", "localhost:1"), ("--server", "http://localhost:1/mcp/a_key"), ("--database", "mysql://a_key")],
)
def test_bad_usage_is_no_finding(run, words):
    assert "a_key" not in run("doctor", *words, status=2)
