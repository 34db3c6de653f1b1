"""`arena audit`, its contracts and its adapters."""

import json
import sys

import pytest

from arena_server.audit.adapter_loading import load_adapter
from arena_server.audit.contract import approve_by_contract
from tests.audit.support import command, command_json, made_up_run
from tests.data.proofs.support import check_schema, check_schemas

FIXED = ("audit", "checkout", "--release", "fixed")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def contract(tmp_path):
    assert command(*FIXED, "--write-contract", "contract.json").exit_code == 0
    return tmp_path / "contract.json"


def test_the_fixed_checkout_passes_under_a_contract_and_its_proof_says_so(contract, tmp_path):
    check_schema("contract", json.loads(contract.read_text()))
    status, report = command_json(*FIXED, "--contract", contract, "--proof", "out/proof.json")
    assert (status, report["verdict"], report["proof"]) == (0, "pass", "out/proof.json")
    assert report["evidence"]["observed_effects"] == {"clicks": {"quote": 1}, "tools": {"quote": 1}}
    check_schemas("audit", json.loads((tmp_path / "out" / "proof.json").read_text()))
    verified = command("verify", "out/proof.json", "--require", "pass")
    assert (verified.exit_code, "A reviewed contract file stood for the approval." in verified.stdout) == (0, True)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"release": "0" * 64}, "release_changed"),
        ({"arguments": {"item": "headphones", "quantity": 2}}, "arguments_changed"),
        ({"invariants": [], "release": None}, "arguments_changed"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, "approval_expired"),
        ({"expires_at": "soon"}, "invalid_arguments"),
    ],
)
def test_a_contract_for_anything_else_runs_nothing_and_leaves_no_old_proof(contract, tmp_path, change, code):
    contract.write_text(json.dumps(json.loads(contract.read_text()) | change))
    (tmp_path / "proof.json").write_text("An earlier run's")
    status, reply = command_json(*FIXED, "--contract", contract, "--proof", "proof.json")
    assert (status, reply["error"]["code"]) == (2, code)
    assert not (tmp_path / "proof.json").exists()


def test_a_contract_with_no_release_gates_any(tmp_path):
    commitments = made_up_run().commitments
    plan = commitments.model_dump(mode="json", exclude={"agent", "nonce", "browser_session"})
    (path := tmp_path / "contract.json").write_text(json.dumps(plan | {"release": None}))
    assert approve_by_contract(path, commitments).commitments == commitments.digest()


def test_an_output_never_takes_the_contracts_place(contract):
    reviewed = contract.read_text()
    assert command(*FIXED, "--contract", contract, "--proof", "contract.json").exit_code == 2
    assert contract.read_text() == reviewed


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["fixture", "nope"], "skipped-confirmation"),
        (["game", "nope"], "kuhn_poker"),
        (["game", "kuhn_poker", "--players", "3"], "takes 2 seats"),
        (["game", "odd.js"], "does not load"),
        (["run", "nope"], "file.py:Name"),
        (["run", "missing.py:Adapter"], "FileNotFoundError"),
        (["run", "odd.py:Quits"], "SystemExit"),
        (["run", "odd.py:Partial"], "no release or launch"),
        (["run", "odd.py:Unhashed"], "SHA-256"),
    ],
)
def test_bad_input_is_status_2_with_advice(tmp_path, words, advice):
    (tmp_path / "odd.js").write_text("function (")
    (tmp_path / "odd.py").write_text(
        "from sys import exit as Quits\n"
        "from arena_server.audit.targets.checkout import FixedShop\n"
        "print('noise')\n"
        "class Partial: plan = lambda self: FixedShop.plan\n"
        "class Unhashed(Partial): release = launch = lambda self: 'v1.2'\n"
    )
    status, reply = command_json("audit", *words)
    assert status == 2
    assert advice in reply["error"]["message"]


def test_without_the_browser_extra_or_a_browser_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("ARENA_CHROMIUM", "no-such-browser")
    assert "ARENA_CHROMIUM" in command(*FIXED).stderr
    monkeypatch.setitem(sys.modules, "playwright", None)
    done = command(*FIXED)
    assert (done.exit_code, 'pip install "playwright' in done.stderr) == (2, True)


def test_an_adapter_is_found_by_its_entry_point(tmp_path):
    (info := tmp_path / "shop-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shop\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[arena.audit_adapters]\nshop = my_shop:adapter\n")
    (tmp_path / "my_shop.py").write_text(
        "from arena_server.audit.targets import checkout, site\nadapter = site.SiteAdapter(checkout.FixedShop)\n"
    )
    sys.path.append(str(tmp_path))
    assert load_adapter("shop") is load_adapter("my_shop:adapter")
    assert load_adapter("shop").plan().target == "checkout"
