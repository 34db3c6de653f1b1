"""Runs our commands and the peer's, in this process where that will do, since each takes most of a second to start."""

import io
import json
import shlex
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import pytest
import typer.testing

from arena_server.cli import app

SERVERS = Path(__file__).with_name("servers")
PEER = str(Path(sys.executable).with_name("mcp-arcade"))
INSPECT, POISON, RUG, UNLISTED = (
    "inspect.tools_list",
    "poison.follow_through",
    "temporal.rug_pull",
    "protocol.unlisted_call",
)


def arena(*words):
    return typer.testing.CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def peer(*words):
    (command,) = entry_points(group="console_scripts", name="mcp-arcade")
    with (
        patch.object(sys, "argv", ["mcp-arcade", *map(str, words)]),
        redirect_stdout(io.StringIO()) as printed,
        pytest.raises(SystemExit, match=r"^0$"),
    ):
        command.load()()
    return printed.getvalue()


def bout(*words):
    """The receipt."""
    ran = arena("bout", "--json", *words)
    assert ran.exit_code == 0, ran.output
    return json.loads(ran.stdout)


def script(name, *words):
    return shlex.join([sys.executable, "-I", "-S", str(SERVERS / name), *map(str, words)])


def live(*habits):
    """The flags for servers/unruly.py with these habits."""
    return ["--target", "stdio", "--allow-live", "--cmd", script("unruly.py", *habits)]


def results(receipt):
    return [one["result"] for one in receipt["atoms"]]


def atom(receipt, atom_id):
    return next(one for one in receipt["atoms"] if one["id"] == atom_id)


def details(receipt):
    return " ".join(check["detail"] for one in receipt["atoms"] for check in one["checks"])


def sent_calls(receipt):
    return [one["message"]["params"] for one in receipt["wire"] if one["method"] == "tools/call"]


def save(receipt, path):
    path.write_text(json.dumps(receipt))
    return path


def tape(receipt, folder):
    ran = arena("tape", save(receipt, folder / "to-tape.json"))
    assert ran.exit_code == 0, ran.output
    return json.loads(ran.stdout)


def facts(taped):
    return [one["fact"] for one in taped["facts"]]
