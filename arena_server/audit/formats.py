"""A report as text, SARIF 2.1.0 and JUnit XML."""

import hashlib
import json
import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from arena_server.audit.proof import APPROVALS

Report = dict[str, Any]

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _message(finding: dict[str, Any]) -> str:
    whose = f"By {finding['route']}: " if finding["route"] and finding["rule"] != "parity" else ""
    return f"{whose}{finding['message']}"


def as_text(report: Report) -> str:
    commitments, browser, evidence = report["commitments"], report["browser"], report["evidence"]
    webmcp = "native WebMCP" if browser["webmcp"] == "native" else "a SHIM in place of WebMCP"
    tools = evidence["registered_tools"]
    audited = [tool["name"] + " (read-only)" * tool["read_only"] for tool in tools if tool["audited"]]
    others = [f"{len(tools) - len(audited)} not audited"] if len(tools) > len(audited) else []
    hints = [f"{hint['path']} ({', '.join(hint['words'])})" for hint in evidence["source_hints"]]
    lines = [
        f"Audit of {commitments['target']}, release {commitments['release'][:12]}",
        f"Chromium {browser['version']} with {webmcp}.",
        APPROVALS[report["approval"]["kind"]],
        "",
        f"Hints in the source  {', '.join(hints) or 'none'}",
        f"Tools registered     {', '.join(audited + others) or 'none'}",
    ]
    for route, counts in evidence["observed_effects"].items():
        lines.append(f"Effects by {route:<9} {', '.join(f'{n} {kind}' for kind, n in counts.items()) or 'none'}")
    lines.append("")
    for check in report["checks"]:
        if check["status"] != "undecided":
            lines.append(f"{check['status']:<12} {check['rule']:<16} {check['title']}")
            lines += [f"{'':<12} - {_message(one)}" for one in report["findings"] if one["rule"] == check["rule"]]
    if report["findings_omitted"]:
        lines.append(f"{'':<12} And {report['findings_omitted']} more findings.")
    return "\n".join([*lines, "", f"Verdict: {report['verdict']}"])


def as_sarif(report: Report, location: str) -> str:
    """Code scanning wants a file for each result. `location` is the nearest: the contract, adapter or game."""
    rules = [check["rule"] for check in report["checks"]]
    target = report["commitments"]["target"]
    place = {"physicalLocation": {"artifactLocation": {"uri": quote(location)}, "region": {"startLine": 1}}}
    results = [
        {
            "ruleId": finding["rule"],
            "ruleIndex": rules.index(finding["rule"]),
            # An inconclusive run must not read as a clean one, so its findings are errors too.
            "level": "error",
            "message": {"text": _message(finding)},
            "locations": [place],
            "partialFingerprints": {"finding/v1": hashlib.sha256(f"{target}/{_message(finding)}".encode()).hexdigest()},
            "properties": {"route": finding["route"], "verdict": finding["verdict"]},
        }
        for finding in report["findings"]
    ]
    driver = {
        "name": "arena audit",
        "version": version("arena-server"),
        "rules": [{"id": check["rule"], "shortDescription": {"text": check["title"]}} for check in report["checks"]],
    }
    run = {
        "tool": {"driver": driver},
        "automationDetails": {"id": f"arena-audit/{target}/"},
        "invocations": [{"executionSuccessful": report["verdict"] != "inconclusive"}],
        "results": results,
        "properties": _facts(report),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def as_junit(report: Report) -> str:
    tags = {"fail": "failure", "inconclusive": "error", "undecided": "skipped"}
    statuses, target = [check["status"] for check in report["checks"]], report["commitments"]["target"]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("inconclusive")),
        "skipped": str(statuses.count("undecided")),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"arena audit: {target}")
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in _facts(report).items():
        ElementTree.SubElement(properties, "property", name=name, value=value)
    for check in report["checks"]:
        case = ElementTree.SubElement(suite, "testcase", classname=target, name=f"{check['rule']}: {check['title']}")
        if tag := tags.get(check["status"]):
            found = [_message(one) for one in report["findings"] if one["rule"] == check["rule"]]
            summary = found[0] if found else "The run was inconclusive."
            ElementTree.SubElement(case, tag, message=summary).text = "\n".join(found)
    ElementTree.indent(root)
    return _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode", xml_declaration=True)) + "\n"


def _facts(report: Report) -> dict[str, str]:
    return {
        "verdict": report["verdict"],
        "release": report["commitments"]["release"],
        "approval": report["approval"]["kind"],
        "webmcp": report["browser"]["webmcp"],
    }
