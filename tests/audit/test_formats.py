"""SARIF and JUnit, as other people's tools read them."""

import json

import pytest
from junitparser import Error, Failure, JUnitXml
from sarif.loader import load_sarif_file

from arena_server.audit.formats import as_junit, as_sarif, as_text
from arena_server.audit.report import report_of
from arena_server.audit.sdk import Never
from tests.audit.support import QUOTE, made_up_run

ODD = "<charge> & \x00\x1b"
RUNS = {
    "pass": ({}, []),
    "fail": ({"tools": [QUOTE, (ODD, {})], "invariants": [Never(effect=ODD)]}, ["never", "parity"]),
    "inconclusive": ({"pending": 2}, ["settled"]),
}


@pytest.mark.parametrize("verdict", RUNS)
def test_each_format_tells_the_same_story(verdict, tmp_path):
    options, rules = RUNS[verdict]
    report = report_of(made_up_run(**options))
    assert as_text(report).endswith(f"Verdict: {verdict}")

    (path := tmp_path / "audit.sarif").write_text(as_sarif(report, "my audit/contract.json"))
    records = load_sarif_file(str(path)).get_records()
    assert sorted((one["Code"], one["Severity"], one["Location"]) for one in records) == [
        (rule, "error", "my%20audit/contract.json") for rule in rules
    ]
    (run,) = json.loads(path.read_text())["runs"]
    assert run["invocations"][0]["executionSuccessful"] == (verdict != "inconclusive")
    assert all(run["tool"]["driver"]["rules"][one["ruleIndex"]]["id"] == one["ruleId"] for one in run["results"])

    (suite,) = JUnitXml.fromstring(as_junit(report).encode())
    kind = Error if verdict == "inconclusive" else Failure
    assert (
        sorted(case.name.partition(":")[0] for case in suite if case.result and type(case.result[0]) is kind) == rules
    )
    stated = (suite.tests, suite.failures, suite.errors, suite.skipped)
    suite.update_statistics()
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == stated
    assert any(case.is_passed for case in suite) == (verdict != "inconclusive")
