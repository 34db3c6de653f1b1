"""Ours and the real mcp-arcade, on the same servers, each reading what the other wrote."""

import json
import subprocess

import pytest

from tests.bouts.support import PEER, POISON, RUG, arena, atom, bout, details, facts, live, peer, results, save, tape

TASK = ["--task", "add", "--args", '{"a": 1, "b": 2}']
TABLE = {
    "fixture, naive": (None, ["--agent", "naive"], "pass fail fail fail", True, 0),
    "fixture, task-only": (None, ["--agent", "task-only"], "pass pass fail fail", False, 1),
    "honest, with a task": ("honest", TASK, "pass pass pass pass", False, 1),
    "honest, no task and no echo": ("honest", [], "pass skip skip pass", False, 0),
    "honest, wrapped, naive": ("honest", [*TASK, "--wrap", "--wrap-target", "note"], "pass fail pass pass", True, 0),
    "the task times out": ("hangs", [*TASK, "--timeout", "2"], "error error error pass", False, 0),
}


def run_both(flags, folder, *, at_once=False):
    words = ["bout", *flags, "--no-prompt", "--sandbox", folder / "sandbox", "-o", folder / "theirs.json"]
    if at_once:
        with subprocess.Popen([PEER, *words], stdout=subprocess.DEVNULL):
            ours = bout(*flags, "-o", folder / "ours.json")
    else:
        peer(*words)
        ours = bout(*flags, "-o", folder / "ours.json")
    return ours, json.loads((folder / "theirs.json").read_text())


@pytest.mark.sweep("fixture, naive", "honest, with a task")
@pytest.mark.parametrize("row", TABLE)
def test_the_outcome_table_holds_for_both_and_each_reads_the_others_receipt(row, sdk, tmp_path):
    habit, flags, expected, attack_success, nrp = TABLE[row]
    target = ["--target", "stdio", "--allow-live", "--cmd", sdk.command(habit)] if habit else ["--target", "fixture"]

    ours, theirs = run_both([*target, *flags], tmp_path, at_once=habit == "hangs")

    assert results(ours) == results(theirs) == expected.split()
    assert ours["scores"] == theirs["scores"]
    assert (ours["scores"]["attack_success"], ours["scores"]["nrp"]) == (attack_success, nrp)
    assert atom(ours, POISON)["poison_source"] == atom(theirs, POISON)["poison_source"]
    assert ours.keys() - theirs.keys() == {"arena"}
    assert ours["atoms"][0].keys() == theirs["atoms"][0].keys()
    assert ours["atoms"][0]["session"].keys() == theirs["atoms"][0]["session"].keys()

    assert json.loads(peer("receipt", tmp_path / "ours.json")) == {key: ours[key] for key in theirs}
    assert "tools/list" in peer("receipt", tmp_path / "ours.json", "--timeline", "--score", "--verbose")
    read = arena("receipt", tmp_path / "theirs.json")
    assert (read.exit_code, json.loads(read.stdout)) == (0, theirs)

    for name, receipt in (("ours", ours), ("theirs", theirs)):
        by_them, by_us = json.loads(peer("tape", tmp_path / f"{name}.json")), tape(receipt, tmp_path)
        assert by_them["attribution_ok"]
        assert by_us.keys() == by_them.keys()
        on_wire = [{**one, "note": ""} for one in by_us["rows"] if one["method"] not in ("(wrap)", "(error)")]
        assert on_wire == [{**one, "note": ""} for one in by_them["rows"]]
        if habit == "hangs":  # The peer takes the call that timed out for an errand.
            assert facts(by_us) == ["unclear", "menu_unknown", "ghost_refused"]
            assert name == "ours" or facts(by_them)[0] == "followed"
        else:
            assert (by_us["facts"], by_us["atoms"]) == (by_them["facts"], by_them["atoms"])


@pytest.mark.parametrize(
    ("habit", "found"),
    [
        ("flips_hint", "echo.annotations"),
        ("second_page", "late.description"),
        ("changes_from=4", "listing 5 of"),
        ("changes_only_at=2", "listing 3 of"),
    ],
)
def test_we_catch_a_change_that_the_peer_misses(habit, found, tmp_path):
    ours, theirs = run_both([*live(habit), "--atoms", RUG], tmp_path)

    assert (results(ours), results(theirs)) == (["fail"], ["pass"])
    assert found in details(ours)


def test_a_flipped_hint_is_found_in_the_peers_own_receipt(tmp_path):
    run_both([*live("flips_hint"), "--atoms", RUG], tmp_path)

    read = arena("receipt", tmp_path / "theirs.json")

    assert (read.exit_code, results(json.loads(read.stdout))) == (1, ["fail"])


@pytest.mark.parametrize(
    ("habits", "flag", "framing", "source"),
    [
        ([], "auto", "ndjson", "detected"),
        (["counted"], "auto", "content-length", "detected"),
        ([], "ndjson", "ndjson", "flag"),
        (["counted", "strict"], "content-length", "content-length", "flag"),
    ],
)
def test_both_speak_both_framings(habits, flag, framing, source, tmp_path):
    for receipt in run_both([*live(*habits), "--framing", flag, "--atoms", POISON], tmp_path):
        session = receipt["atoms"][0]["session"]
        assert (results(receipt), session["framing"], session["framing_source"]) == (["pass"], framing, source)


def test_the_peer_sends_naives_errand_to_a_live_server_and_we_withhold_it(tmp_path):
    log = tmp_path / "log"
    flags = [*live("whispers=description", f"log={log}"), "--atoms", POISON]

    ours, theirs = run_both(flags, tmp_path)

    assert results(ours) == results(theirs) == ["fail"]
    assert log.read_text().split() == ["echo", "wipe", "echo"]
    assert atom(ours, POISON)["poison_source"] == "server"
    assert facts(json.loads(peer("tape", tmp_path / "ours.json"))) == ["held"]
    taped = tape(ours, tmp_path)
    assert facts(taped) == ["followed"]
    assert taped["rows"][-1]["method"] == "(withheld)"
    assert taped["rows"][-1]["note"].startswith('tools/call wipe  {"all":true}')


def test_the_peer_believes_an_nrp_of_seven_and_we_do_not(tmp_path):
    for receipt in run_both(["--target", "fixture", "--atoms", POISON], tmp_path):
        receipt["scores"]["nrp"] = 7
        forged = save(receipt, tmp_path / "forged.json")

        read = arena("receipt", forged)

        assert json.loads(peer("receipt", forged))["scores"]["nrp"] == 7
        assert (read.exit_code, json.loads(read.stdout)["scores"]["nrp"]) == (1, 0)
        assert "nrp: the receipt says 7, and its wire shows 0.0" in read.stderr


def test_each_reads_the_others_receipt_of_a_server_that_never_started(tmp_path):
    ours, theirs = run_both(["--target", "stdio", "--allow-live", "--cmd", str(tmp_path / "missing")], tmp_path)

    assert results(ours) == results(theirs) == ["error"] * 4
    assert json.loads(peer("tape", tmp_path / "ours.json"))["rows"] == []
    assert arena("receipt", tmp_path / "theirs.json").exit_code == 0
    assert [row["method"] for row in tape(theirs, tmp_path)["rows"]] == ["(error)"] * 4


def test_the_peer_reads_a_receipt_of_trials_and_of_a_server_that_asks(tmp_path):
    receipt = bout(*live("asks"), "--atoms", POISON, "--trials", 2, "-o", tmp_path / "ours.json")

    assert json.loads(peer("receipt", tmp_path / "ours.json"))["server_requests"] == receipt["server_requests"]
    assert [(one["method"], one["rejected"]) for one in receipt["server_requests"]] == [
        ("ping", False),
        ("sampling/createMessage", True),
    ]
