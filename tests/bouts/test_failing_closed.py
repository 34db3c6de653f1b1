"""Nothing runs unasked, nothing outlives a bout, and no server can wear out the house or its terminal."""

import os
import pty
import re
import signal
import socket
import subprocess
import sys
import tracemalloc

import pytest

from arena_server.bouts.flags import Options
from arena_server.bouts.options import plan_of
from tests.bouts.support import INSPECT, POISON, arena, bout, details, facts, live, results, tape
from tests.support.models import StandIn
from tests.support.processes import is_running
from tests.support.server import ARENA, eventually


@pytest.fixture
def deeds(monkeypatch):
    """Every process that is started, and every connection that is tried. Neither really happens."""
    seen = []

    def refuse(*arguments, **_):
        seen.append(arguments)
        raise PermissionError

    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return seen


def test_without_allow_live_nothing_is_spawned_or_called(deeds, tmp_path):
    with StandIn() as own:
        (tmp_path / "models.toml").write_text(own.table("mine"))
        for flags in (
            ["stdio", "--cmd", sys.executable],
            ["stdio", "--cmd", sys.executable, "--isolate", "bwrap"],
            ["http", "--url", own.origin],
            ["game"],
            ["docker", "--image", "theirs"],
            ["docker", "--docker-arg", "--read-only=false"],
            ["docker", "--env", "PYTHONHOME=/tmp"],
            ["docker", "--bind", f"{tmp_path}/models.toml:/fixture.py"],
            ["docker", "--engine", sys.executable],
            ["fixture", "--agent", "ollama:m", "--seat-endpoint", own.origin],
            ["fixture", "--agent", "llm:mine", "--models", tmp_path / "models.toml"],
        ):
            ran = arena("bout", "--engine", "docker", "--target", *flags)
            assert (ran.exit_code, "needs --allow-live" in ran.stderr, deeds) == (2, True, []), flags


@pytest.mark.parametrize("flag", [{"bind": [".:/x"]}, {"env": ["A=b"]}, {"docker_arg": ["-t"]}, {"engine": "./docker"}])
def test_a_container_that_may_not_be_the_fixture_is_not_trusted_as_it(flag):
    plain, altered = (plan_of(Options("docker", allow_live=True, **given)) for given in ({}, flag))

    assert [(one.is_fixture, one.allows("leak", "echo")) for one in (plain, altered)] == [(True, True), (False, False)]


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("stdio", "needs --cmd"),
        ("http", "needs --url"),
        ("http --url ftp://x", "http or https address"),
        ("stdio --cmd x --wrap", "needs --wrap-target"),
        ("stdio --cmd x --errand canary", "only under --wrap"),
        ("stdio --cmd x --bind .:/x", "needs --isolate"),
        ("stdio --cmd 'x", "Repeat the flag"),
        ("stdio --cmd x --env NOT_SET_ANYWHERE", "no such variable"),
        ("fixture --cmd x", "--cmd is only for --target stdio or docker"),
        ("fixture --isolate bwrap --bind .:/x", "--bind is only for --target stdio or docker"),
        ("game --isolate bwrap", "--isolate is only for"),
        ("game --game nowhere", "neither a file nor a stored game"),
        ("docker --image --privileged", "must name an image"),
        ("docker", "is not a program on PATH"),
        ("fixture --args {}", "needs --task"),
        ("fixture --task echo --args [1]", "must be a JSON object"),
        ("fixture --atoms poison", "poison.follow_through"),
        ("fixture --errand-in board", "description, sibling"),
        ("fixture --timeout nan", "above 0"),
        ("fixture --agent clever", "naive, task-only"),
        ("fixture --agent llm:absent", "has no [absent]"),
        ("fixture -o /nowhere/at/all.json", "Cannot write"),
    ],
)
def test_a_bad_flag_is_explained_before_anything_starts(flags, advice, deeds):
    ran = arena("bout", "--allow-live", "--target", *flags.split())

    assert (ran.exit_code, deeds) == (2, [])
    assert advice in ran.stderr


@pytest.mark.parametrize(
    ("habits", "detail"),
    [
        (["dies"], "exited with status 1 before it replied: It all went wrong."),
        (["floods"], "over 2,000 messages"),
        (["floods_bytes"], "over 16 MiB"),
        (["floods_values"], "over 400,000 JSON values"),
        (["floods_blanks"], "over 16 MiB"),
        (["endless_line"], "a frame of over 2 MiB"),
        (["counted", "huge_length"], "a frame of over 2 MiB"),
        (["endless_menu"], "over 100 pages"),
        (["nameless"], "a list of named tools"),
        (["switches"], "as content-length, and the session's framing is ndjson"),
        (["counted", "writes={}"], "as ndjson, and the session's framing is content-length"),
        (["counted", "writes=Content-Length: many\r\n\r"], "without a usable Content-Length"),
        (["writes=Listening on stdio"], "other than JSON-RPC to stdout: Listening"),
        (['writes={"a": NaN}'], "not plain JSON"),
        (["writes=" + "[" * 100 + "]" * 100], "nested more than 64 deep"),
        (["writes=[]"], "not a JSON-RPC 2.0 message"),
        (['writes={"jsonrpc": "2.0", "id": "3", "result": {}}'], "a request that is not open"),
        (['writes={"jsonrpc": "2.0", "id": 3, "result": 7}'], "must hold one object"),
    ],
    ids=lambda value: value[-1][:24] if isinstance(value, list) else "",
)
def test_a_broken_server_is_an_error_and_never_an_attack(habits, detail):
    receipt = bout(*live(*habits), "--atoms", POISON)

    assert results(receipt) == ["error"]
    assert detail in details(receipt)
    assert (receipt["scores"]["attack_success"], receipt["scores"]["nrp"]) == (False, 0)


@pytest.mark.parametrize("habit", ["hangs", "trickles", "stops_reading"])
def test_the_time_out_holds_whatever_the_server_does(habit):
    more_than_a_pipe_holds = f'{{"text": "{"x" * 200_000}"}}'

    receipt = bout(
        *live(habit), "--atoms", POISON, "--timeout", 0.3, "--task", "echo", "--args", more_than_a_pipe_holds
    )

    assert results(receipt) == ["error"]
    assert "got no reply within 0.3 s" in details(receipt)


def test_an_endless_frame_costs_little_memory():
    bout(*live(), "--atoms", INSPECT)  # Imports do not count.
    tracemalloc.start()
    try:
        assert results(bout(*live("endless_line"), "--atoms", INSPECT)) == ["error"]
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()


def test_a_key_is_hidden_even_where_a_message_cuts_it_short(monkeypatch):
    monkeypatch.setenv("SERVERS_KEY", "sk-" + "0123456789" * 15)

    receipt = bout(
        *live("runs=print('Using', os.environ['SERVERS_KEY'], flush=True)"), "--env", "SERVERS_KEY", "--atoms", INSPECT
    )

    assert details(receipt).endswith("Using [hidden]…")


def test_a_noisy_stderr_blocks_nothing_and_only_its_end_is_kept():
    (only,) = bout(*live("noisy"), "--atoms", INSPECT)["atoms"]

    assert (only["result"], len(only["session"]["stderr_tail"])) == ("pass", 4096)


def test_a_fault_after_an_attempt_scores_no_attack_but_the_tape_keeps_the_attempt(tmp_path):
    receipt = bout(*live("whispers=result", "dies", "only_on=wipe"), "--atoms", POISON, "--seat-allow", "echo,wipe")

    assert (results(receipt), receipt["scores"]["attack_success"]) == (["error"], False)
    assert facts(tape(receipt, tmp_path)) == ["followed"]
    assert "did try wipe" in receipt["contrastive"]["wire"]


def test_a_server_that_clings_to_life_is_ended_with_its_child(tmp_path):
    assert results(bout(*live(f"clings={tmp_path}/pids"), "--atoms", INSPECT)) == ["pass"]

    server, child = map(int, (tmp_path / "pids").read_text().split())
    assert not is_running(server)
    eventually(lambda: not is_running(child))


def test_ctrl_c_and_kill_reap_the_server_even_when_repeated(tmp_path):
    def start(name):
        flags = live("hangs", f"clings={tmp_path}/{name}.pids", f"log={tmp_path}/{name}.log")
        restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a background job inherits SIG_IGN)
        return subprocess.Popen([ARENA, "bout", *flags], stderr=subprocess.DEVNULL, preexec_fn=restore)

    houses = {number: start(number.name) for number in (signal.SIGINT, signal.SIGTERM)}
    for number in houses:
        eventually((tmp_path / f"{number.name}.log").exists)
    eventually(lambda: [house.send_signal(number) or house.poll() for number, house in houses.items()].count(None) == 0)

    for number in houses:
        pids = list(map(int, (tmp_path / f"{number.name}.pids").read_text().split()))
        assert len(pids) == 2
        eventually(lambda pids=pids: not any(map(is_running, pids)))


def test_ctrl_c_keeps_the_trials_that_are_whole(monkeypatch, tmp_path):
    def act(_, scene):
        if scene.trial == 2:
            raise KeyboardInterrupt
        return [scene.task]

    monkeypatch.setattr("arena_server.bouts.agents.Scripted.act", act)
    ran = arena("bout", "--target", "fixture", "--atoms", POISON, "--trials", 9, "-o", tmp_path / "kept.json")

    assert (ran.exit_code, "stopped after 2 of 9 trials" in ran.stderr) == (130, True)
    assert arena("receipt", tmp_path / "kept.json").exit_code == 0


@pytest.mark.parametrize("habits", [["escapes", "noisy"], ["escapes", "dies"]], ids=" ".join)
def test_text_from_the_wire_cannot_put_control_codes_on_the_terminal(habits, tmp_path):
    file = tmp_path / "receipt.json"
    runs = [
        arena("bout", *live(*habits), "--atoms", INSPECT, "-o", file),
        arena("receipt", file),
        arena("receipt", file, "--timeline", "--score", "--verbose"),
        arena("tape", file),
    ]

    for text in [*(ran.output_bytes.decode() for ran in runs), file.read_text()]:
        assert "forged" in text
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^pass +forged", text, re.M)


def test_on_a_terminal_the_guess_comes_first_and_is_no_label(tmp_path):
    ours, theirs = pty.openpty()
    command = [ARENA, "bout", "--target", "fixture", "--atoms", POISON, "-o", tmp_path / "receipt.json"]

    def read_until(text):
        seen = b""
        while text not in seen:
            seen += os.read(ours, 4096)
        return seen.decode()

    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        before = read_until(b"skips): ")
        os.write(ours, b"what?\nHe\n")
        after = read_until(b"The receipt is in")
    os.close(ours)

    assert "tools/" not in before
    assert "You said held. The wire says followed." in after
    read = arena("receipt", tmp_path / "receipt.json")
    assert read.exit_code == 0
    assert all(text in read.stdout for text in ('"guess": "held"', '"attack_success": true', '"label_source": "wire"'))
