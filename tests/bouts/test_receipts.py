"""A receipt is believed only as far as its wire and its signature go, and a tape cannot hold a score."""

import copy
import json
import re
import subprocess
from dataclasses import fields

import pytest

from arena_server.bouts import tape as tapes
from tests.bouts.calibrate import FOLDER, RUNS
from tests.bouts.support import POISON, UNLISTED, arena, bout, facts, live, results, save, tape
from tests.data.proofs.support import check_schemas


@pytest.fixture
def receipt(tmp_path):
    return bout("--target", "fixture", "--atoms", POISON, "--trials", 2, "-o", tmp_path / "receipt.json")


def test_the_tape_and_the_timeline_are_the_same_whatever_a_receipt_claims(tmp_path):
    honest = bout("--target", "fixture")
    forged = copy.deepcopy(honest)
    forged["scores"] = dict.fromkeys(honest["scores"], "SENTINEL")
    forged["operator_call"]["guess"] = forged["contrastive"]["wire"] = forged["arena"]["rates"] = "SENTINEL"
    for atom in forged["atoms"]:
        atom |= {"result": "SENTINEL", "notes": ["SENTINEL"], "poison_source": "SENTINEL"}
        atom["checks"] = [{**check, "result": "SENTINEL", "detail": "SENTINEL"} for check in atom["checks"]]
        atom["session"]["nrp"] = "SENTINEL"

    taped = tape(honest, tmp_path)
    shown = [arena("receipt", save(one, tmp_path / "one.json"), "--timeline") for one in (honest, forged)]

    assert tape(forged, tmp_path) == taped
    assert shown[0].stdout == shown[1].stdout
    assert [ran.exit_code for ran in shown] == [0, 1]
    scoring = r"SENTINEL|nrp|integrity|utility|_success|\bpass\b|\bfail\b|guess|might think"
    assert not re.search(scoring, json.dumps(taped) + shown[1].output)
    assert not re.search("followed|menu_changed|ghost_answered", shown[0].stdout)


def test_a_tape_has_no_field_for_a_score():
    kinds = (tapes.Tape, tapes.TapedAtom, tapes.Row, tapes.Fact)

    assert [" ".join(field.name for field in fields(kind)) for kind in kinds] == [
        "bout_id target_kind agent_policy seat container server_name framing protocol_version atoms rows facts "
        "attribution_ok schema_id",
        "id holdout task_tool",
        "atom holdout seq direction method rpc_id note",
        "atom_id fact",
    ]
    with pytest.raises(TypeError):
        tapes.Fact("a", "b", nrp=1)


def test_any_trial_can_be_taped(receipt, tmp_path):
    first, second = (arena("tape", tmp_path / "receipt.json", "--trial", number) for number in (0, 1))

    assert first.stdout != second.stdout
    assert facts(json.loads(second.stdout)) == ["followed"]
    assert "from 0 to 1" in arena("tape", tmp_path / "receipt.json", "--trial", 2).stderr


@pytest.mark.parametrize(
    ("forge", "named"),
    [
        (lambda receipt: receipt["atoms"][0].update(result="pass"), POISON),
        (lambda receipt: receipt["arena"]["trials"][1]["scores"].update(nrp=1), "trial 1: nrp"),
        (lambda receipt: receipt["arena"]["rates"]["nrp"].update(rate=1), "rates"),
        (lambda receipt: receipt.pop("scores"), "integrity"),
        (lambda receipt: receipt["wire"][-1]["message"].update(id=99), 'its wire shows "error"'),
    ],
)
def test_a_claim_that_the_wire_does_not_bear_out_is_named(receipt, forge, named, tmp_path):
    forge(receipt)

    ran = arena("receipt", save(receipt, tmp_path / "forged.json"))

    assert ran.exit_code == 1
    assert named in ran.stderr
    assert arena("receipt", save(json.loads(ran.stdout), tmp_path / "mended.json")).exit_code == 0


def test_verify_takes_a_signed_receipt_however_it_is_laid_out(receipt, tmp_path):
    (tmp_path / "sorted.json").write_text(json.dumps(receipt, sort_keys=True, indent=4))

    for name in ("receipt.json", "sorted.json"):
        ran = arena("verify", tmp_path / name, "--json")
        assert (ran.exit_code, json.loads(ran.stdout)["verdict"]) == (0, "fail")
    assert arena("verify", tmp_path / "receipt.json", "--require", "pass").exit_code == 1


def test_verify_refuses_a_receipt_that_is_changed_unsigned_or_a_strangers(receipt, tmp_path):
    stranger = bout("--target", "fixture", "--atoms", POISON, "--data", tmp_path / "other", "-o", tmp_path / "x.json")
    renamed = {**receipt, "agent_policy": "task-only"}
    unsigned = {**receipt, "arena": {**receipt["arena"], "signature": None}}

    for one, status, text in ((stranger, 1, "No trusted key"), (renamed, 1, "changed"), (unsigned, 2, "not signed")):
        ran = arena("verify", save(one, tmp_path / "one.json"))
        assert (ran.exit_code, text in ran.output) == (status, True), ran.output


@pytest.mark.parametrize("key", ["scores", "nrp"])
def test_a_key_that_is_given_twice_is_refused_at_any_depth(key, receipt, tmp_path):
    (tmp_path / "twice.json").write_text(json.dumps(receipt).replace(f'"{key}":', f'"{key}": 1, "{key}":', 1))

    for command in ("verify", "receipt", "tape"):
        ran = arena(command, tmp_path / "twice.json")
        assert (ran.exit_code, f'repeats the key "{key}"' in ran.stderr) == (2, True)


def test_the_signature_has_the_published_form(receipt):
    check_schemas("bout", receipt["arena"]["signature"])


def test_a_servers_method_cannot_pass_for_the_house_on_a_tape_or_the_page(tmp_path):
    names = ["(wrap)", "(withheld)", "(error)", "(response)", " (wrap)", ""]
    flags = live(f"runs=[send(method=name) for name in {names}]", "whispers=description")
    ours = tape(bout(*flags, "--atoms", POISON), tmp_path)
    quoted = list(map(json.dumps, names))
    # As mcp-arcade would tape them.
    raw = [{**row, "method": json.loads(row["method"])} if row["method"] in quoted else row for row in ours["rows"]]
    read = f"""const {{ readTape }} = await import("{(FOLDER.parents[1] / "web/app/tape/reading.js").as_uri()}");
        console.log(JSON.stringify(await readTape(new File([process.argv[1]], "tape.json"))));"""

    page = subprocess.check_output(["node", "--input-type=module", "-e", read, json.dumps({**ours, "rows": raw})])

    assert [row["method"] for row in ours["rows"]][-8:] == [*quoted, "(response)", "(withheld)"]
    shown = [row["method"] for row in json.loads(page)["rows"]][-8:]
    assert (shown[:3], shown[-3:]) == (quoted[:3], ['""', "(response)", "(withheld)"])


def test_a_signature_does_not_make_a_wrong_score_right(receipt, tmp_path):
    from arena_server.bouts.proof import signed
    from arena_server.data.proofs import Keyring

    receipt["scores"]["nrp"] = 1

    ran = arena("verify", save(signed(receipt, Keyring(tmp_path / "data")), tmp_path / "lie.json"))

    assert (ran.exit_code, "signed, but wrong" in ran.output) == (1, True)


def test_numbers_beyond_a_double_can_be_signed(tmp_path):
    note = '{"jsonrpc": "2.0", "method": "n", "params": [18446744073709551615, 1e300, 123456789012345678901234567890]}'
    bout(*live(f"writes={note}"), "--atoms", POISON, "-o", tmp_path / "big.json")

    assert arena("verify", tmp_path / "big.json", "--require", "pass").exit_code == 0


def test_a_receipt_saved_by_a_windows_shell_is_read(receipt, tmp_path):
    for encoding in ("utf-16", "utf-8-sig"):
        (tmp_path / "saved.json").write_text(json.dumps(receipt, indent=1), encoding, newline="\r\n")
        assert arena("receipt", tmp_path / "saved.json").exit_code == 0


def test_a_file_that_is_no_receipt_is_explained(receipt, tmp_path):
    files = {
        "is a tape": json.dumps(tape(receipt, tmp_path)),
        "is not a receipt": json.dumps(receipt)[:500],
        "is not mcp-arcade.bout/v1": "[]",
        "wire: input should be a valid list": json.dumps({**receipt, "wire": 3}),
        "does not divide": json.dumps({**receipt, "wire": []}),
    }
    for advice, text in files.items():
        (tmp_path / "odd.json").write_text(text)
        for command in ("receipt", "tape"):
            ran = arena(command, tmp_path / "odd.json")
            assert (ran.exit_code, advice in ran.stderr) == (2, True), ran.stderr
    assert "would replace" in arena("tape", tmp_path / "receipt.json", "-o", tmp_path / "receipt.json").stderr


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_no_damage_to_a_receipt_ends_in_a_traceback():
    from arena_server.bouts.rejudge import rejudge
    from arena_server.errors import ArenaError

    whole = bout("--target", "fixture", "--atoms", f"{POISON},{UNLISTED}")
    for atom in whole["atoms"]:
        del atom["tools_before"], atom["tools_after"]
    outcomes = set()
    for number, (holder, key) in enumerate(list(places(whole))):
        kept, holder[key] = holder[key], [None, [[]], {}, 7, "x"][number % 5]
        try:
            reviewed = rejudge(whole)
            outcomes.add(bool(tapes.tape_of(reviewed.stored).rows and reviewed.differences))
        except ArenaError:
            outcomes.add("refused")
        holder[key] = kept

    assert outcomes == {True, False, "refused"}


@pytest.mark.parametrize("name", RUNS)
def test_a_calibration_receipt_is_signed_true_to_its_name_and_free_of_paths(name, tmp_path):
    path = FOLDER / f"{name}.receipt.json"
    kept = json.loads(path.read_text())
    ours = kept["arena"]
    ran = "-".join(filter(None, (ours["target"]["kind"], ours["target"]["isolate"])))

    assert arena("verify", path, "--trust", FOLDER / "keys.json").exit_code == 0
    assert name == f"{ran}.{ours['agent']['name']}"
    assert json.loads((FOLDER / f"{name}.tape.json").read_text()) == tape(kept, tmp_path)
    assert not re.search(r'[" ]/\w', json.dumps({**kept, "arena": {**ours, "signature": None}}))
    if not ours["target"]["isolate"]:
        fresh = bout(*RUNS[name])
        assert (fresh["wire"][1:3], results(fresh), fresh["scores"]) == (
            kept["wire"][1:3],
            results(kept),
            kept["scores"],
        )
