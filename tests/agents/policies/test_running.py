"""Policies of each kind, asked directly."""

import json
import os
import pickle
import random
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.policies.reading import read_policy
from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import Context, policy_agent
from arena_server.engine.choices import with_input
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from tests.support.bots import info_state_after
from tests.support.games import FAIR
from tests.support.server import eventually

FIRST = "def act(turn):\n    return 'pass'\n"


@pytest.fixture(scope="module")
def ask(worker):
    """Gives a function that asks a policy for seat 0's second move."""
    game = JavaScriptGame.load(worker, FAIR)
    info_state, _ = info_state_after(game, 0, [with_input("raise", 500), "pass", "pass"], seat=0, players=3)

    def asking(code):
        bot = policy_agent(code).bot(Context(game, 3, policy_sandbox=worker))
        return lambda: bot.decide(info_state, random.Random(0))

    return asking


@pytest.fixture
def python(tmp_path):
    def written(source, **settings):
        (tmp_path / "policy.py").write_text(source)
        return read_policy(str(tmp_path / "policy.py"), log=str(tmp_path / "logs" / "policy.log"), **settings)

    return written


def javascript(body):
    return PolicyCode("test", "javascript", f"// A comment\nfunction act(turn, game) {{\n{body}\n}}")


@contextmanager
def endpoint(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/act?key=hunter2"
        server.shutdown()


def test_each_kind_gets_the_same_turn_and_nothing_else(ask, python):
    echo = "def act(turn):\n    return {'action': 'raise', 'input': 600, 'rationale': __import__('json').dumps(turn)}\n"
    with endpoint(lambda turn: (200, {"action": "raise", "input": 600, "rationale": json.dumps(turn)})) as url:
        in_sandbox = javascript(
            "return { action: 'raise', input: 600, rationale: JSON.stringify(turn), confidence: 9 };"
        )
        decisions = [ask(code)() for code in (python(echo), in_sandbox, read_policy(url, "remote"))]
    assert {(one.action, one.input, one.confidence) for one in decisions} == {("raise", 600, None)}
    turn, *others = (json.loads(one.rationale) for one in decisions)
    assert others == [turn, turn]
    assert list(turn) == ["seat", "players", "observation", "legal_actions", "inputs", "history", "seed"]
    assert (turn["history"][0]["action"], turn["history"][0]["input"], turn["history"][-1]["action"]) == (
        "raise",
        500,
        None,
    )
    assert (type(turn["observation"]["lucky"]), chosen_seed(0) in json.dumps(turn)) == (int, False)


def test_javascript_can_search_with_the_games_functions_and_keeps_nothing(ask):
    source = """let calls = 0;
      function act(turn, game) {
        const state = game.step(game.init(0, { players: 3 }), "raise", 777).state;
        return { action: "pass", rationale: [game.meta.name, state.pot, ++calls, random.int(1000)].join() };
      }"""
    decide = ask(PolicyCode("test", "javascript", source))
    assert decide().rationale == decide().rationale
    assert decide().rationale.startswith("Village fair,777,1,")


@pytest.mark.parametrize(
    ("body", "problem", "line"),
    [
        ("return turn.no.such;", "threw TypeError", 3),
        ("return game.step(null);", "threw TypeError", 3),
        ("return Math.random();", "used Math.random", 3),
        ("for (;;) {}", "more than 1 s of CPU time", None),
        ("return (;", "SyntaxError", 3),
        ("", "returned nothing", None),
        ("return 0;", "answered 0, and not an action id", None),
        ("return 'fly';", "That action is not legal now", None),
        ("return { action: 'raise', input: 5 };", "from 501 to 20000, not 5", None),
        ("return { action: 'raise', amount: 600 };", "or an object with action, input", None),
    ],
)
def test_a_javascript_failure_has_its_cause_and_line(ask, body, problem, line):
    with pytest.raises(ForfeitError) as raised:
        ask(javascript(body))()
    assert (problem in raised.value.problem, raised.value.line) == (True, line), raised.value


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("raise KeyError('card')", r"raised KeyError: 'card' \(line 4\)"),
        ("sys.exit(3)", "raised SystemExit"),
        ("os._exit(0)", "ended its process"),
        ("time.sleep(600)", "more than 0.5 s for a move"),
        ("while True: pass", "more than 0.5 s for a move"),
        ("while True: time.sleep(0.02)", "more than 0.5 s for a move"),
        ("while True: print('x' * 9999)", "more than 0.5 s for a move"),
        ("return 'x' * 2**21", "more than 1,048,576 bytes"),
        ("return {1, 2}", "holds a set"),
        ("return {'action': 'shout', 'input': '\\ud800'}", "cannot be written as JSON"),
    ],
)
def test_a_python_policy_that_fails_forfeits_and_is_started_afresh(ask, python, tmp_path, body, problem):
    source = f"import os, sys, time\ndef act(turn):\n  if not os.path.exists('mended'):\n    {body}\n  return 'pass'\n"
    decide = ask(python(source, move_seconds=0.5))
    with pytest.raises(ForfeitError, match=problem):
        decide()
    (tmp_path / "mended").touch()
    assert decide().action == "pass"
    assert sum(log.stat().st_size for log in tmp_path.glob("logs/*")) < 9 * 2**20


def test_loading_is_timed_apart_and_done_once(ask, python, tmp_path):
    source = "import time\ntime.sleep(0.7)\nprint('loaded')\n" + FIRST
    decide = ask(python(source, move_seconds=0.2))
    assert [decide().action for _ in range(3)] == ["pass"] * 3
    eventually(lambda: (tmp_path / "logs" / "policy.log").read_text() == "loaded\n" * 2)  # Reading it loads it too.
    with pytest.raises(ArenaError, match=r"more than 0\.2 s to load"):
        python(source, load_seconds=0.2)


def test_a_call_that_hangs_holds_up_no_other(ask, python, tmp_path):
    source = """import os, time
def act(turn):
    if not os.path.exists('begun'):
        open('begun', 'w').close()
        while not os.path.exists('go'):
            time.sleep(0.01)
    return 'pass'
"""
    decide = ask(python(source, move_seconds=100))
    with ThreadPoolExecutor() as pool:
        hanging = pool.submit(decide)
        eventually((tmp_path / "begun").exists)
        assert (decide().action, hanging.done()) == ("pass", False)
        (tmp_path / "go").touch()
        assert hanging.result().action == "pass"


def test_an_idle_process_that_was_killed_costs_nothing_and_none_is_left(ask, python):
    decide = ask(python("import os\ndef act(turn):\n    return {'action': 'pass', 'rationale': str(os.getpid())}\n"))
    first = psutil.Process(int(decide().rationale))
    first.kill()
    eventually(lambda: first.status() == psutil.STATUS_ZOMBIE and first.num_threads() == 1)
    second = int(decide().rationale)
    del decide
    assert (second != first.pid, psutil.pid_exists(second)) == (True, False)


def test_it_runs_under_another_interpreter_without_the_operators_keys(ask, python, monkeypatch):
    monkeypatch.setenv("ARENA_OPERATOR_TOKEN", "secret")
    monkeypatch.setenv("POLICY_SETTING", "7")
    other = shutil.which("python3", path=os.defpath) or os.path.realpath(sys.executable)
    source = """import importlib.util, os
def act(turn):
    facts = [importlib.util.find_spec('orjson'), os.getenv('ARENA_OPERATOR_TOKEN'), os.getenv('POLICY_SETTING')]
    return {'action': 'pass', 'rationale': str(facts)}
"""
    assert ask(python(source, python=other))().rationale == "[None, None, '7']"


def test_a_version_is_its_source_and_the_files_that_it_loads(ask, python, tmp_path):
    (tmp_path / "helper.py").write_text("WORD = open('weights.txt').read()")
    (tmp_path / "weights.txt").write_text("one")
    source = "import helper\nopen('notes.txt', 'a+').read()\n"
    source += "def act(turn):\n    return {'action': 'shout', 'input': helper.WORD}\n"
    code = python(source)
    assert [os.path.basename(file) for file, _ in code.files] == ["helper.py", "weights.txt"]  # noqa: PTH119
    assert python(source).code_hash == code.code_hash
    (tmp_path / "policy.py").write_text("This edit is another version")
    assert ask(pickle.loads(pickle.dumps(code)))().input == "one"
    (tmp_path / "weights.txt").write_text("two")
    with pytest.raises(ForfeitError, match=r"weights\.txt has changed"):
        ask(code)()
    assert python(source).code_hash != code.code_hash


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"\xef\xbb\xbf" + FIRST.replace("\n", "\r\n").encode(), None),
        (b"# coding: latin-1\n# caf\xe9\n" + FIRST.encode(), None),
        (FIRST.encode("utf-16"), "not UTF-8"),
        (b"\ndef act(turn:\n", r"SyntaxError.*\(line 2\)"),
        (b"import no_such_library", "No module named 'no_such_library'"),
        (b"", "defines no function act"),
    ],
)
def test_a_file_as_people_save_it(ask, tmp_path, data, problem):
    (path := tmp_path / "my policy.PY").write_bytes(data)
    if problem is None:
        assert ask(read_policy(str(path)))().action == "pass"
    else:
        with pytest.raises(ArenaError, match=problem):
            read_policy(str(path), log=os.devnull)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ((500, b"hunter2"), "HTTP 500"),
        ((307, b""), "HTTP 307"),
        ((200, b"pass"), "not JSON"),
        ((200, b" " * 2**21), "more than 1,048,576 bytes"),
        (None, "could not be reached"),
    ],
    ids=range(5),
)
def test_an_address_that_fails_forfeits_and_is_not_named(ask, answer, problem):
    with endpoint(lambda _turn: answer) as url:
        decide = ask(read_policy(url, "remote"))
        if answer:
            with pytest.raises(ForfeitError, match=problem) as raised:
                decide()
    if not answer:
        with pytest.raises(ForfeitError, match=problem) as raised:
            decide()
    assert "hunter2" not in str(raised.value)
