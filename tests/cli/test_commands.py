import json
import shlex
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from arena_server.cli import app
from tests.support.games import (
    HAYSTACK_GAME,
    KUHN,
    LATE_LEAK,
    LEAKY_KUHN,
    REVEALING_GAME,
    TOO_LARGE_TO_PROVE,
    game_source,
)
from tests.support.server import ARENA, Server

SMALL = game_source({"visibility": {"*": "everyone"}})


@pytest.fixture
def arena(tmp_path, monkeypatch):
    """The command, in this process unless it would take over the signals or the standard streams."""
    monkeypatch.setenv("ARENA_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, answer="", own_process=False):
        words = list(map(str, words))
        if own_process or words[0] in ("serve", "mcp"):
            done = subprocess.run([ARENA, *words], input=answer, capture_output=True, text=True)
            assert done.returncode == status, done.stdout + done.stderr
        else:
            done = CliRunner().invoke(app, words, input=answer, catch_exceptions=False)
            assert done.exit_code == status, done.output
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run


def test_help_imports_nothing_heavy():
    script = "import sys, arena_server.cli; print([m for m in ('sqlalchemy', 'mcp', 'pydantic') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_version(arena):
    assert arena("--version", own_process=True).startswith("arena-server 0.")


@pytest.mark.slow
@pytest.mark.sweep("quick")
@pytest.mark.parametrize(("depth", "options"), [("quick", ["--quick"]), ("full", [])], ids=["quick", "full"])
def test_the_starter_passes_every_check_and_is_never_overwritten(arena, depth, options):
    arena("new", "mine")
    report = json.loads(arena("validate", "mine.js", "--json", *options))
    assert (report["depth"], [check["status"] for check in report["checks"]]) == (depth, ["pass"] * 9)
    assert "exists" in arena("new", "mine.js", status=2)


def test_a_finding_comes_with_a_command_that_shows_it(arena, tmp_path):
    (tmp_path / "g.js").write_text(
        KUHN.replace("  const bets = [", "  if (action === 'bet') null.x;\n  const bets = [")
    )
    output = arena("validate", "g.js", "--quick", status=1)
    command = next(line for line in output.splitlines() if "arena trace" in line)
    assert "fault: step (line 34)" in arena(*shlex.split(command)[1:], status=1)


def test_a_leak_is_shown_side_by_side(arena, tmp_path):
    (tmp_path / "g.js").write_bytes(LEAKY_KUHN.replace("\n", "\r\n").encode("utf-16"))
    output = arena("validate", "g.js", "--quick", status=1)
    assert "fail  V5" in output
    assert output.count("view when") == 2


def test_a_leak_comes_with_both_plays_and_a_command_for_each(arena, tmp_path):
    (tmp_path / "g.js").write_text(LATE_LEAK)
    output = arena("validate", "g.js", "--quick", status=1)
    assert all(words in output for words in ("Play A", "Play B", "random.shuffle", "observation.spare"))
    commands = [shlex.split(line)[1:] for line in output.partition("V6")[0].splitlines() if "arena trace" in line]
    first, second = (json.loads(arena(*command, "--json"))["steps"][2]["views"] for command in commands)
    assert first[0]["observation"]["spare"] != second[0]["observation"]["spare"]
    assert "reveal  line 3 tells seat 1" in arena(*commands[1])


@pytest.mark.slow
def test_publishing_lists_the_reveals_as_text_before_it_asks(arena, tmp_path):
    (tmp_path / "g.js").write_text(REVEALING_GAME)
    output = arena("publish", "g.js", answer="n\n", status=2).partition("Publish this code")[0]
    reveals = output.partition("What the game reveals")[2]
    assert "tells one seat, for example" in reveals
    assert r'tells everyone, for example "<img src=x>[red]\x9b\u202e' in reveals
    assert "reveal(state.cards) never ran" in " ".join(reveals.split())
    assert not {"\x9b", "\u202e"} & set(output)


def test_validate_lists_what_its_sample_never_reached(arena, tmp_path):
    (tmp_path / "g.js").write_text(TOO_LARGE_TO_PROVE)
    assert "reveal(state.cards)" in arena("validate", "g.js", "--quick").partition("Never reached")[2]


def test_validate_says_how_to_let_search_play(arena, tmp_path):
    (tmp_path / "g.js").write_text(HAYSTACK_GAME)
    output = arena("validate", "g.js", "--quick", status=1)
    assert "sample_state(history, player)" in " ".join(output.partition("note  The search bot")[2].split())


def test_a_trace_is_repeatable_and_sends_no_control_codes(arena, tmp_path):
    first = json.loads(arena("trace", "kuhn_poker", "--seed", 7, "--actions", "pass,bet", "--json"))
    assert [step["action"] for step in first["steps"][:3]] == [None, "pass", "bet"]
    again = arena("trace", "kuhn_poker", "--seed", first["seed"], "--actions", "pass,bet", "--json", own_process=True)
    assert json.loads(again) == first
    (tmp_path / "g.js").write_text(game_source(observe=r"console.log('\x1b[2Jhello'); return '\x9b';"))
    output = arena("trace", "g.js")
    assert "hello" in output
    assert not {"\x1b", "\x9b"} & set(output)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("validate missing.js", "No such file"),
        ("validate chess", "kuhn_poker"),
        ("trace kuhn_poker --actions fold", "bet"),
        ("trace kuhn_poker --actions [1", "JSON"),
        ("trace kuhn_poker --actions [1]", "bet"),
        ("trace kuhn_poker --draws [[0", "JSON"),
        ("trace kuhn_poker --draws 3", "[turn, place, value]"),
        ("trace kuhn_poker --draws [[0,0,true]]", "three whole numbers"),
        ("withdraw nothing", "neither"),
        ("serve --host 0.0.0.0", "--public-url"),
        ("serve --port 0 --database mysql://x", "postgresql://"),
        ("mcp --server localhost", "http://"),
    ],
)
@pytest.mark.sweep(every=3)
def test_bad_usage_exits_with_2_and_says_why(arena, words, hint):
    assert hint in arena(*words.split(), status=2)


def test_json_stays_json_when_it_fails(arena):
    assert json.loads(arena("validate", "missing.js", "--json", status=2))["error"]["code"] == "not_found"


def test_a_busy_port_is_named_and_ctrl_c_is_quiet(arena, tmp_path):
    with Server(tmp_path, command=ARENA) as server:
        assert "--port" in arena("serve", "--port", server.port, status=2)
        server.process.send_signal(signal.SIGINT)
        server.process.communicate(timeout=30)
        assert (server.process.returncode, server.log.read_text()) == (0, "")


@pytest.mark.slow
def test_the_operator_publishes_and_withdraws(arena, tmp_path):
    (tmp_path / "small.js").write_text(SMALL)
    (tmp_path / "leaky.js").write_text(LEAKY_KUHN)
    with Server(tmp_path / "data") as server:
        agent = server.table()
        assert "blocked" in arena("publish", "leaky.js", "--yes", status=1)
        assert "nothing was published" in arena("publish", "small.js", answer="n\n", status=2)
        assert agent.list_environments(query="-house")["environments"] == []
        assert "Published small-house" in arena("publish", "small.js", answer="y\n")
        assert agent.get_environment(environment="small-house")["report"]["ok"]

        environment = agent.draft(SMALL)
        arena("publish", environment, "--yes")
        arena("withdraw", environment)
        assert server.table().refused("get_environment", environment=environment)["code"] == "not_found"
        assert "operator" in agent.refused("publish_environment")["message"]
        agent.update_environment(expected_revision=1, source=SMALL + "// private")
        with server.table().person().socket() as gallery:
            assert environment not in gallery.recv(30)
            arena("publish", environment, "--yes")
            assert environment in gallery.recv(30)
        assert server.table().get_environment(environment=environment)["source"] == SMALL
