"""A run as a signed statement, and the check of one."""

from typing import Any, Literal

from arena_server.audit.events import Run
from arena_server.audit.findings import Verdict, verdict_of
from arena_server.audit.json_values import Sha256
from arena_server.audit.judge import judge
from arena_server.data.proofs import Keyring, ProofRefusedError, sign, subjects_of
from arena_server.data.proofs.checker import CheckResult, SignedStatement, predicate_as

PREDICATE_TYPE = "urn:arenamcp:audit:v1"

APPROVALS = {
    "page": "Approved on the page.",
    "contract": "A reviewed contract file stood for the approval.",
    "command": "Run from the command line, with no review.",
}


class AuditPredicate(Run):
    chain_head: Sha256
    verdict: Literal["pass", "fail"]


def why_unsigned(run: Run, verdict: Verdict) -> str | None:
    if run.browser.webmcp == "shim":
        return "A run through a shim is not signed."
    return "An inconclusive run is not signed." if verdict == "inconclusive" else None


def sign_run(keyring: Keyring, run: Run) -> dict[str, Any] | None:
    verdict = verdict_of(judge(run))
    if why_unsigned(run, verdict):
        return None
    predicate = {**run.as_json(), "chain_head": run.last_link(), "verdict": verdict}
    return sign(keyring, PREDICATE_TYPE, {run.commitments.target: run.commitments.release}, predicate)


def check(opened: SignedStatement) -> CheckResult:
    run = predicate_as(AuditPredicate, opened)
    commitments, findings = run.commitments, judge(run)
    verdict = verdict_of(findings)
    problems = {
        "Its events do not form one unbroken chain.": run.last_link() != run.chain_head,
        "Its subject is not the release that was run.": (
            subjects_of(opened.statement) != {commitments.target: commitments.release}
        ),
        "Its approval is for other commitments.": run.approval.commitments != commitments.digest(),
        "It was approved after its commitments had expired.": run.approval.approved_at > commitments.expires_at,
        "It ran through a shim.": run.browser.webmcp != "native",
        f'It claims "{run.verdict}", and its events give "{verdict}".': run.verdict != verdict,
    }
    if found := [problem for problem, applies in problems.items() if applies]:
        raise ProofRefusedError("inconsistent", f"The signature holds, but the proof does not. {' '.join(found)}")
    lines = [
        f"Audit of {commitments.target}, release {commitments.release[:12]}: {verdict}.",
        f"The verdict was recomputed from {len(run.events)} events. {APPROVALS[run.approval.kind]}",
        *(f"  {finding.rule}: {finding.message}" for finding in findings[:10]),
    ]
    details = {
        "release": commitments.release,
        "approval": run.approval.as_json(),
        "findings": list(map(vars, findings)),
    }
    return CheckResult("\n".join(lines), verdict, details)
