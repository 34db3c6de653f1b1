"""What `arena serve` asks of an operator who shares a server."""

import asyncio
import re
import subprocess
from contextlib import ExitStack
from socket import create_connection

import httpx2 as httpx
import pytest
from starlette.responses import Response

from arena_server.errors import ArenaError
from arena_server.server.routes.addresses import checked_addresses
from arena_server.server.routes.guard import Guard
from arena_server.server.routes.operator_token import chosen_token
from arena_server.server.routes.sharing import check_sharing
from tests.support.server import ARENA, Server


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("ARENA_OPERATOR_TOKEN", raising=False)


@pytest.mark.slow
def test_a_generated_token_does_not_do_and_the_advice_works(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "operator-token").write_text("o" * 33)
    command = [ARENA, "serve", "--data", tmp_path / "data", "--port", "0", "--public-url", "https://arena.test"]
    refusal = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert refusal.returncode == 2
    make, option = re.findall(r"`(.*?)`", refusal.stderr)
    subprocess.run(make, shell=True, cwd=tmp_path, check=True)
    file = tmp_path / option.removeprefix("--operator-token-file ")
    assert (len(chosen_token(file)), file.stat().st_mode & 0o077) == (64, 0)


@pytest.mark.parametrize(
    ("host", "url", "token", "named"),
    [
        ("0.0.0.0", None, None, ["--public-url", "--operator-token-file"]),
        ("192.0.2.1", None, "t" * 16, ["--public-url"]),
        ("127.0.0.1", "https://arena.test", None, ["--operator-token-file"]),
    ],
)
def test_all_that_is_missing_is_named_at_once(host, url, token, named):
    with pytest.raises(ArenaError) as refusal:
        check_sharing(checked_addresses(host, url), 8000, token)
    assert sorted(set(re.findall(r"--[a-z-]+", refusal.value.message))) == sorted(named)


@pytest.mark.parametrize(("url", "warned"), [("http://arena.test", True), ("https://arena.test", False)])
def test_plain_http_is_warned_of(caplog, url, warned):
    check_sharing(checked_addresses("127.0.0.1", url), 8000, "t" * 16)
    assert ("WebMCP" in caplog.text) is warned


@pytest.mark.parametrize(("url", "warned"), [("https://arena.test", True), (None, False)])
def test_a_shared_server_warns_if_it_has_no_system_call_filter(caplog, tmp_path, monkeypatch, url, warned):
    """A stand-in for another system, in child processes only."""
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.platform = 'other'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    check_sharing(checked_addresses("127.0.0.1", url), 8000, "t" * 16)
    assert ("without a system-call filter: this system is not Linux" in caplog.text) is warned


@pytest.mark.parametrize("content", [None, b"", b"short", b"\xff" * 20, b"two lines\nof a long token"])
def test_a_bad_token_file_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "token").write_bytes(content)
    with pytest.raises(ArenaError, match="openssl rand"):
        chosen_token(tmp_path / "token")


@pytest.mark.parametrize("url", ["arena.test", "https://a.test/b", "https://me@a.test", "https://a.test:x", "http://["])
def test_a_bad_public_url_is_refused(url):
    with pytest.raises(ArenaError, match="origin"):
        checked_addresses("127.0.0.1", url)


def test_only_named_proxies_are_trusted():
    assert checked_addresses("127.0.0.1", None).trusted_proxies == ()
    assert checked_addresses("::", "https://a.test", ["192.0.2.7/24"]).trusted_proxies == ("192.0.2.0/24",)
    with pytest.raises(ArenaError, match="--trusted-proxy"):
        checked_addresses("::", "https://a.test", ["*"])


@pytest.mark.parametrize(
    ("peer", "host", "headers", "status"),
    [
        ("127.0.0.1", "localhost:8000", {}, 200),
        ("192.0.2.9", "arena.test", {}, 200),
        ("192.0.2.9", "192.0.2.1:8000", {}, 200),
        ("192.0.2.9", "localhost:8000", {}, 403),
        ("127.0.0.1", "localhost:8000", {"X-Forwarded-For": "127.0.0.1"}, 403),
        ("192.0.2.9", "192.0.2.1:8000", {"Forwarded": "for=192.0.2.10"}, 403),
    ],
)
def test_a_shared_servers_own_names_are_for_those_who_reach_it_directly(peer, host, headers, status):
    """In this process, with no socket."""
    guard = Guard(Response(), checked_addresses("192.0.2.1", "https://arena.test"))
    client = httpx.AsyncClient(transport=httpx.ASGITransport(guard, client=(peer, 1)))
    assert asyncio.run(client.get(f"http://{host}/", headers=headers)).status_code == status


@pytest.mark.slow
def test_a_crowd_is_served_from_a_shell_that_allows_few_files(tmp_path):
    shell = tmp_path / "few-files"
    shell.write_text(f'#!/bin/sh\nulimit -Sn 256 && exec "{ARENA}" "$@"\n')
    shell.chmod(0o755)
    with Server(tmp_path, command=str(shell)) as server, ExitStack() as held:
        for _ in range(300):
            held.enter_context(create_connection(("127.0.0.1", server.port), timeout=10))
        assert server.client().get("/static/app/main.js").status_code == 200
