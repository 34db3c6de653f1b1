"""Runs an adapter for any `arena audit` command, and writes its reports."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import typer

from arena_server.audit import contract, formats
from arena_server.audit.adapter_loading import plan_and_release
from arena_server.audit.browser import chromium, require_browser
from arena_server.audit.commitments import Commitments
from arena_server.audit.formats import as_text
from arena_server.audit.proof import sign_run
from arena_server.audit.report import report_of
from arena_server.audit.sdk import Adapter
from arena_server.cli.audit import AuditOptions
from arena_server.cli.common import FINDING, UNDECIDED, data_folder, print_json, printable
from arena_server.data.proofs.keyring import Keyring
from arena_server.errors import ArenaError, os_errors_as

_EXIT_STATUS = {"pass": 0, "fail": FINDING, "inconclusive": UNDECIDED}


def audit_with(
    make_adapter: Callable[[], Adapter], options: AuditOptions, location: str, *, loopback_only: bool = True
) -> None:
    # Whatever an adapter prints must not corrupt --json.
    with redirect_stdout(sys.stderr):
        if options.write_contract:
            result = _write_contract(make_adapter, options, options.write_contract)
        else:
            result = _run(make_adapter, options, location, loopback_only)
    if options.as_json:
        print_json(result)
    elif options.write_contract:
        print(f"Wrote {options.write_contract}. Have it reviewed, and then pass it as --contract.")
    else:
        signed = f"The proof is in {options.proof}." if options.proof else "--proof FILE keeps a signed proof."
        print(printable(f"{as_text(result)}\n{result['why_unsigned'] or signed}"))
    raise typer.Exit(_EXIT_STATUS[result.get("verdict", "pass")])


def _write_contract(make_adapter: Callable[[], Adapter], options: AuditOptions, path: Path) -> dict[str, Any]:
    if options.contract or options.proof or options.sarif or options.junit:
        raise ArenaError("invalid_arguments", "--write-contract runs nothing. Give it no other file.")
    _write(path, contract.contract_text(*plan_and_release(make_adapter())))
    return {"ok": True, "contract": str(path)}


def _run(
    make_adapter: Callable[[], Adapter], options: AuditOptions, location: str, loopback_only: bool
) -> dict[str, Any]:
    _clear_outputs(options, Path(location))
    require_browser()
    from arena_server.audit.runner import run_audit  # It imports Playwright.

    keyring = Keyring(data_folder(options.data))
    if options.proof:
        keyring.signing_key()  # An unusable key fails before the run.
    commitments = Commitments.of(*plan_and_release(adapter := make_adapter()), agent="arena audit")
    approval = (
        contract.approve_by_contract(options.contract, commitments)
        if options.contract
        else contract.approve_by_command(commitments)
    )
    with chromium(shim=options.shim, loopback_only=loopback_only) as browser:
        run = run_audit(adapter, commitments, approval, browser)
    report, proof = report_of(run), options.proof and sign_run(keyring, run)
    if options.proof and proof:
        _write(options.proof, json.dumps(proof) + "\n")
    if options.sarif:
        _write(options.sarif, formats.as_sarif(report, str(options.contract or location)))
    if options.junit:
        _write(options.junit, formats.as_junit(report))
    return {"ok": report["verdict"] == "pass", **report, "proof": str(options.proof) if proof else None}


def _clear_outputs(options: AuditOptions, source: Path) -> None:
    """If this run ends with no proof, an earlier run's must not be mistaken for it."""
    outputs = [path for path in (options.proof, options.sarif, options.junit) if path]
    inputs = [path for path in (options.contract, source) if path and path.exists()]
    named = [path.resolve() for path in (*outputs, *inputs)]
    if len(set(named)) < len(named):
        raise ArenaError("invalid_arguments", "One file is named twice. Give each output a file of its own.")
    for path in outputs:
        if path.is_file() or not path.exists():  # Not a device or a pipe.
            _write(path, "")
            if not path.is_symlink():
                path.unlink()


def _write(path: Path, text: str) -> None:
    with os_errors_as("invalid_arguments", f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
