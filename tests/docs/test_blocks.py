"""Every fenced block of the manual is run, or loaded by the product, or named below with the reason."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from mcp import StdioServerParameters

from arena_server.adapters import codec
from arena_server.agents.llm.config import load_models
from arena_server.engine.differences import differences
from arena_server.engine.games.foreign import names
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.inputs import own_view
from arena_server.engine.markup import sanitise
from arena_server.engine.state import Board
from arena_server.server.studies.survey import stored_survey
from tests.docs.manual import BLOCKS, DOCS, ROOT
from tests.docs.reader import Reader, arena
from tests.support.exports import rows_of, write_rows
from tests.support.games import game_source
from tests.support.mcp import mcp_agent
from tests.support.server import ARENA

_INSTALLS = "tests/test_package.py::test_an_installed_package_serves_plays_checks_and_loads"

# The start of a shell line, or a block's name, with the test that covers it or the reason that none can.
_FOLLOWED = "tests/browser/test_policies.py follows this example from top to bottom"
NOT_RUN_HERE = {
    "make run": "It installs into the environment that runs the tests. It ends in `arena serve`, as every Server does",
    "make test": "It is what runs this test",
    "pip install": _INSTALLS,
    "policies.md-sh-1": _FOLLOWED,
    "policies.md-python-1": _FOLLOWED,
}

# The starts of the names of the blocks that are marked `slow`.
SLOW = (
    *("README.md-sh", "audit", "bouts.md", "cli.md-json", "data.md-python-3", "exports.md-python-2", "models.md-sh"),
    *(
        "operating.md-sh-2",
        "operating.md-sh-3",
        "paint.md-json",
        "proofs.md",
        "selfplay.md",
        "servers.md",
        "solving.md-sh",
        "training.md-sh",
    ),
)

# These wait for `make test-all`. Their commands have shorter tests of their own.
LONGEST = {"audit.md-sh-1", "selfplay.md-sh-2", "training.md-sh-1"}

# What a fragment's prose takes for granted.
_PREAMBLES = {
    "data.md-python-3": """
import torch
from arena_server import adapters
arena("export", "--environment", "kuhn_poker", "-o", "night")
codec = adapters.codec("kuhn_poker")
policy = torch.nn.Linear(codec.size, len(codec.actions))
""",
    "exports.md-python-2": 'arena("export", "--environment", "kuhn_poker", "--format", "minari", "-o", "night")',
}


@pytest.fixture
def reader(request, tmp_path, monkeypatch):
    with Reader(request, tmp_path, monkeypatch) as made:
        yield made


def run_shell(block, reader):
    for line in block.lines:
        if not line.startswith(tuple(NOT_RUN_HERE)):
            reader.type_in(line)


def run_python(block, reader):
    printed, variables = [], {"arena": arena}
    with patch.dict(os.environ):
        exec(_PREAMBLES.get(str(block), ""), variables)
        before = set(variables)
        exec(reader.prepare(block.text), variables := {**variables, "print": lambda *values: printed.append(values)})
    assert bool(printed) == ("print(" in block.text)
    assigned = set(re.findall(r"^ *(\w+) = ", block.text, re.MULTILINE)) - before
    assert assigned <= set(variables), "A loop had nothing to go through."
    if "action" in "".join(re.findall(r"print\(.*", block.text)):
        assert re.search("pass|bet", str(printed))


def load_javascript(block, reader):
    """A function joins a game and is called. Anything else is a part of `meta`."""
    if block.text.startswith("function encode_observation"):
        observe = "return { card: ['J', 'Q', 'K'][state.n % 3], pot: state.n };"
        Path("game.js").write_text(game_source(top=block.text, observe=observe))
        assert codec("game.js").encode({"card": "Q", "pot": 2}).tolist() == [0, 1, 0, 0.25]
    elif block.text.startswith("function action_inputs"):
        parts = {
            "observe": "return { min_raise: 2, stack: 9, secret_word: 'owl' };",
            "legal_actions": "return player ? [] : ['raise', 'say'];",
        }
        game = JavaScriptGame.load(reader.fixture("worker"), game_source(top=block.text, **parts))
        view = own_view(game.start("s", 2), 0)
        assert game.check_input(view.observation, "raise", view.inputs["raise"], 9) == (9, None)
        assert game.check_input(view.observation, "say", view.inputs["say"], "An owl")[1].startswith("You may not")
    else:
        source = game_source(top=f"Object.assign(meta, {{ players: 3, {block.text} }});")
        meta = JavaScriptGame.load(reader.fixture("worker"), source).meta
        assert all(getattr(meta, field) for field in re.findall(r"^(\w+):", block.text, re.MULTILINE))


def load_markup(block, _reader):
    assert sanitise(Board(block.text, "")).html == block.text


def load_models_file(block, _reader):
    Path("models.toml").write_text(block.text)
    assert list(load_models(Path("models.toml"))) == re.findall(r"^\[(\w+)\]", block.text, re.MULTILINE)


def load_survey(block, _reader):
    assert list(json.loads(stored_survey(block.text))) == re.findall(r"^\[(\w+)\]", block.text, re.MULTILINE)


def start_from_mcp_settings(block, _reader):
    (settings,) = json.loads(block.text)["mcpServers"].values()
    assert settings["command"].endswith("/arena")
    with mcp_agent(StdioServerParameters(command=ARENA, args=settings["args"], env=dict(os.environ))) as agent:
        assert agent.list_environments()["environments"]


def paint_the_example(block, reader):
    """All but the geometry, which depends on the fonts."""
    (html,) = (one.text for one in BLOCKS if (one.page, one.kind) == (block.page, "html"))
    css = re.search("With the CSS `(.*?)`", (DOCS / block.page).read_text())[1]
    agent = reader.fixture("server").table()
    legal = "return state.n % 2 === player ? ['drop', 'pass'] : [];"
    agent.draft(game_source(legal_actions=legal, render=f"return {json.dumps({'html': html, 'css': css})};"))
    shown, painted = json.loads(block.text), agent.preview_view()

    def without_boxes(paint):
        rows = paint["colours"] + paint["controls"]
        return [{key: value for key, value in row.items() if not key.startswith("box")} for row in rows]

    assert without_boxes(shown) == without_boxes(painted)
    assert shown["warnings"] == painted["warnings"]
    assert shown.keys() <= painted.keys()


def parse_game_names(block, _reader):
    assert all(names.parse(line).offer for line in block.text.splitlines())


def compare_the_reports_keys(block, _reader):
    Path("empty.js").write_text("const meta = {};")
    assert set(arena("validate", "empty.js", "--json", status=1).json) == set(re.findall(r"\w+", block.text))


def provoke_the_difference(block, reader):
    reader.prepare("games.jsonl")
    rows = rows_of(Path("games.jsonl"))
    rows[1]["rewards"][0] = 40.0
    said = arena("verify", write_rows(Path("games.jsonl"), rows).name, status=1).output
    assert re.sub(r"[\d.]*\d", "N", block.text) in re.sub(r"[\d.]*\d", "N", said)


# By kind, or by page and kind.
def compare_the_differences(block, reader):
    log = ["Seat 0 raises to 10."]
    before = {"observation": {"pot": 20, "log": log}, "to_move": [1]}
    after = {"observation": {"pot": 30, "log": [*log, "Seat 1 calls."]}, "to_move": [2]}
    assert differences(before, after) == json.loads(block.text)


def seat_the_policy(block, reader):
    Path("kings.js").write_text(block.text)
    assert (
        "Added version 1 of policy:kings"
        in arena("policy", "add", "kings", "kings.js", "--environment", "kuhn_poker").output
    )


RUNNERS = {
    "policies.md-js": seat_the_policy,
    "matches.md-json": compare_the_differences,
    "sh": run_shell,
    "python": run_python,
    "js": load_javascript,
    "html": load_markup,
    "models.md-toml": load_models_file,
    "studies.md-toml": load_survey,
    "cli.md-json": start_from_mcp_settings,
    "paint.md-json": paint_the_example,
    "other-libraries.md-text": parse_game_names,
    "checks.md-text": compare_the_reports_keys,
    "exports.md-text": provoke_the_difference,
}


def runner_of(block):
    return RUNNERS.get(f"{block.page}-{block.kind}") or RUNNERS.get(block.kind)


_RUN_HERE = [block for block in BLOCKS if runner_of(block) and str(block) not in NOT_RUN_HERE]


@pytest.mark.timeout(900)
@pytest.mark.sweep(*{str(block) for block in _RUN_HERE} - LONGEST)
@pytest.mark.parametrize(
    "block", [pytest.param(one, marks=[pytest.mark.slow] * str(one).startswith(SLOW)) for one in _RUN_HERE], ids=str
)
def test_a_block_runs_as_written(block, reader):
    runner_of(block)(block, reader)


def test_no_block_is_passed_over():
    unknown = [str(block) for block in BLOCKS if block not in _RUN_HERE and str(block) not in NOT_RUN_HERE]
    assert unknown == [], "Give each a runner, or name it in NOT_RUN_HERE."


@pytest.mark.parametrize("start", NOT_RUN_HERE)
def test_an_exception_is_still_needed_and_its_test_exists(start):
    lines = [line for block in BLOCKS if block.kind == "sh" for line in block.lines]
    assert any(text.startswith(start) for text in [*lines, *map(str, BLOCKS)])
    for file, test in re.findall(r"(tests/\S+\.py)::(\w+)", NOT_RUN_HERE[start]):
        assert f"def {test}(" in (ROOT / file).read_text()


def test_the_example_agent_plays_and_links_to_its_match(server):
    output = subprocess.check_output([sys.executable, DOCS / "examples" / "random_agent.py", server.url], text=True)
    assert server.client().get(output.split()[-1]).text.startswith('{"type":"episode"')
