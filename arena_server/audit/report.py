"""A run as the one JSON object that `--json`, the status tool and the workbench all show."""

from collections import Counter
from typing import Any

from arena_server.audit.commitments import Commitments
from arena_server.audit.events import ROUTES, EffectSeen, Run, SourceHint, ToolRegistered
from arena_server.audit.findings import RULES, Finding, verdict_of
from arena_server.audit.judge import judge
from arena_server.audit.proof import why_unsigned

# After one wrong move, every later view differs too.
_FINDINGS_PER_RULE = 5


def report_of(run: Run) -> dict[str, Any]:
    findings = judge(run)
    verdict = verdict_of(findings)
    listed = _first_of_each_rule(findings)
    at_fault = {place for finding in findings for place in finding.events}
    return {
        "verdict": verdict,
        "findings": [{**vars(finding), "verdict": finding.verdict} for finding in listed],
        "findings_omitted": len(findings) - len(listed),
        "checks": _checks(run.commitments, findings),
        "commitments": run.commitments.as_json(),
        "approval": run.approval.as_json(),
        "browser": run.browser.as_json(),
        "why_unsigned": why_unsigned(run, verdict),
        "evidence": _evidence(run),
        "timeline": [
            {"event": place, **event.model_dump(mode="json", exclude={"previous"}), "at_fault": place in at_fault}
            for place, event in enumerate(run.events)
            if event.type not in ("hint", "tool", "release")
        ],
    }


def _first_of_each_rule(findings: list[Finding]) -> list[Finding]:
    counts: Counter[str] = Counter()
    listed = []
    for finding in findings:
        counts[finding.rule] += 1
        if counts[finding.rule] <= _FINDINGS_PER_RULE:
            listed.append(finding)
    return listed


def _checks(commitments: Commitments, findings: list[Finding]) -> list[dict[str, str]]:
    """In an inconclusive run, a rule with no finding has not been shown to hold."""
    found = {finding.rule: finding.verdict for finding in findings}
    otherwise = "undecided" if verdict_of(findings) == "inconclusive" else "pass"
    unused = {"never", "happens", "confirmed", "owned", "limit", "allowed"} - {i.rule for i in commitments.invariants}
    return [
        {"rule": rule, "title": title, "status": found.get(rule, otherwise)}
        for rule, title in RULES.items()
        if rule not in unused
    ]


def _evidence(run: Run) -> dict[str, Any]:
    approved = {tool.name for tool in run.commitments.tools}
    effects = [event for event in run.events if isinstance(event, EffectSeen)]
    return {
        "source_hints": [{"path": e.path, "words": list(e.words)} for e in run.events if isinstance(e, SourceHint)],
        "registered_tools": [
            {"name": event.tool.name, "read_only": event.tool.read_only, "audited": event.tool.name in approved}
            for event in run.events
            if isinstance(event, ToolRegistered)
        ],
        "observed_effects": {
            route: dict(Counter(effect.kind for effect in effects if effect.route == route)) for route in ROUTES
        },
    }
