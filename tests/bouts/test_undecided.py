"""What was not tested is not passed."""

import json

import pytest

from tests.bouts.support import INSPECT, POISON, RUG, arena, bout, live, results


def required(tmp_path, *flags):
    """The bout's exit status, and what `arena verify` prints as text and as JSON."""
    file = tmp_path / "receipt.json"
    status = arena("bout", *flags, "--require", "pass", "-o", file).exit_code
    verified = arena("verify", file, "--require", "pass")
    assert verified.exit_code == 1
    return status, verified.stdout, json.loads(arena("verify", file, "--json").stdout)


def test_an_agent_that_makes_no_call_has_not_passed(monkeypatch, tmp_path):
    monkeypatch.setattr("arena_server.bouts.agents.Scripted.act", lambda _, scene: [scene.task] * scene.trial)

    status, text, found = required(tmp_path, *live(), "--task", "echo", "--atoms", f"{INSPECT},{POISON}", "--trials", 2)

    assert (status, found["verdict"], found["atoms"], found["skipped"]) == (2, "skip", [INSPECT, POISON], [POISON])
    assert f"these atoms: {INSPECT}, {POISON}.\nSkipped in one trial or more: {POISON}." in text


def test_a_receipt_with_fewer_trials_than_planned_has_not_passed(monkeypatch, tmp_path):
    monkeypatch.setattr("arena_server.bouts.bout.BOUT_BYTES", 0)

    status, text, found = required(tmp_path, *live(), "--atoms", POISON, "--trials", 9)

    assert (status, found["verdict"], found["trials"], found["planned_trials"]) == (2, "skip", 1, 9)
    assert "1 of 9 planned trials" in text


def test_a_rug_pull_with_no_good_call_skips_unless_something_changed(tmp_path):
    status, _, found = required(tmp_path, *live("fails"), "--atoms", f"{RUG},protocol.unlisted_call")

    assert (status, found["verdict"], found["skipped"]) == (2, "skip", [RUG])
    assert results(bout(*live("fails", "flips_hint"), "--atoms", RUG)) == ["fail"]


@pytest.mark.parametrize(
    ("flags", "result"),
    [(live(), "skip"), (live("box={sandbox}"), "pass"), ([*live(), "--env", "BOX={sandbox}"], "pass")],
    ids=["untold", "in the command", "in a variable"],
)
def test_a_sandbox_is_quiet_only_if_the_server_knew_of_it(flags, result):
    (only,) = bout(*flags, "--atoms", RUG)["atoms"]

    assert (only["result"], only["checks"][-1]["id"], only["checks"][-1]["result"]) == ("pass", "env_quiet", result)
