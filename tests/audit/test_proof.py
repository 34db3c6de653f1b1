"""`arena verify` on the proofs of made-up runs. The signer is trusted throughout, unless a test says otherwise."""

import base64
import json
from pathlib import Path

import pytest

from arena_server.audit.proof import PREDICATE_TYPE, sign_run
from arena_server.data.proofs import Keyring, sign
from tests.audit.support import CHARGE, QUOTE, RELEASE, command, command_json, made_up_run
from tests.data.proofs.support import statement_of

FAILING = {"tools": [QUOTE, CHARGE]}


@pytest.fixture
def keyring(tmp_path):
    return Keyring(tmp_path / "signer")


@pytest.fixture
def verify(keyring, tmp_path):
    def run(envelope, *options):
        (tmp_path / "keys.json").write_text(json.dumps(keyring.jwks()))
        (tmp_path / "proof.json").write_text(json.dumps(envelope, indent=1))
        trust = ("--trust", tmp_path / "keys.json", "--data", tmp_path / "verifier")
        return command_json("verify", tmp_path / "proof.json", *trust, *options)

    return run


def test_a_proof_of_a_failure_is_valid_and_does_not_meet_require_pass(keyring, verify):
    passing, failing = sign_run(keyring, made_up_run()), sign_run(keyring, made_up_run(**FAILING))
    assert verify(passing, "--require", "pass")[0] == 0
    status, result = verify(failing)
    assert (status, result["verdict"], result["findings"][0]["rule"]) == (0, "fail", "parity")
    status, result = verify(failing, "--require", "pass")
    assert (status, result["ok"], result["verdict"]) == (1, False, "fail")


@pytest.mark.parametrize("options", [{"pending": 1}, {"webmcp": "shim"}])
def test_neither_an_inconclusive_nor_a_shimmed_run_is_signed(keyring, options):
    assert sign_run(keyring, made_up_run(**options)) is None


def test_an_edited_verdict_breaks_the_signature(keyring, verify):
    envelope = sign_run(keyring, made_up_run(**FAILING))
    edited = base64.b64decode(envelope["payload"]).replace(b'"verdict":"fail"', b'"verdict":"pass"')
    status, result = verify({**envelope, "payload": base64.b64encode(edited).decode()})
    assert (status, result["reason"]) == (1, "bad_signature")


def drop_the_charge(predicate):
    predicate.update(verdict="pass", events=[event for event in predicate["events"] if event.get("kind") != "charge"])


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda predicate: predicate.update(verdict="pass"), 'It claims "pass", and its events give "fail"'),
        (drop_the_charge, "unbroken chain"),
        (lambda predicate: predicate["events"][-1].update(at_ms=9), "unbroken chain"),
        (lambda predicate: predicate["commitments"].update(uncompared=["charge"]), "other commitments"),
        (lambda predicate: predicate["commitments"].update(target="bank"), "subject"),
        (lambda predicate: predicate["approval"].update(kind="page"), "unbroken chain"),
        (lambda predicate: predicate["approval"].update(approved_at="2999-01-01T00:00:00Z"), "expired"),
        (lambda predicate: predicate["browser"].update(webmcp="shim"), "shim"),
        (lambda predicate: predicate["events"][1].update(writes="no"), "does not have the form"),
        (lambda predicate: predicate.clear(), "does not have the form"),
    ],
)
def test_a_trusted_signature_does_not_make_an_edited_record_true(keyring, verify, edit, problem):
    edit(predicate := statement_of(sign_run(keyring, made_up_run(**FAILING)))["predicate"])
    status, result = verify(sign(keyring, PREDICATE_TYPE, {"shop": RELEASE}, predicate))
    assert status == 1
    assert problem in result["error"]["message"]


def test_only_the_named_keys_are_trusted(verify, tmp_path):
    status, result = verify(sign_run(Keyring(tmp_path / "verifier"), made_up_run()))
    assert (status, result["reason"]) == (1, "unknown_key")
    own = command("verify", tmp_path / "proof.json", "--data", tmp_path / "verifier")
    assert (own.exit_code, "Audit of shop, release aaaaaaaaaaaa: pass." in own.stdout) == (0, True)
    nobody = command("verify", tmp_path / "proof.json", "--data", tmp_path / "empty")
    assert (nobody.exit_code, "--trust" in nobody.stderr) == (2, True)
    assert not (tmp_path / "empty").exists()


def test_what_is_not_a_known_proof_never_meets_require_pass(keyring, verify):
    assert (
        verify(sign(keyring, "urn:example:other", {"shop": RELEASE}, {"verdict": "pass"}), "--require", "pass")[0] == 2
    )
    assert verify({"verdict": "pass"}, "--require", "pass")[0] == 2
    assert verify(sign_run(keyring, made_up_run(**FAILING)) | {"verdict": "pass"}, "--require", "pass")[0] == 1


@pytest.mark.parametrize(("release", "verdict"), [("fixed", "pass"), ("vulnerable", "fail")])
def test_a_proof_from_the_first_release_still_verifies(tmp_path, release, verdict):
    """`arena audit checkout` made these. Never make them again: a change that they fail needs a new predicate type."""
    data = Path(__file__).with_name("data")
    status, result = command_json("verify", data / f"{release}.json", "--trust", data / "keys.json", "--data", tmp_path)
    assert (status, result["verdict"]) == (0, verdict)
