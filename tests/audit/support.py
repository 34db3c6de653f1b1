"""Running audits, and made-up runs for the tests of what only reads them."""

import json

from typer.testing import CliRunner

from arena_server.audit.commitments import Commitments
from arena_server.audit.contract import approve_by_command
from arena_server.audit.events import (
    BrowserUsed,
    EffectSeen,
    Log,
    ReleaseRead,
    Settlement,
    ToolCalled,
    ToolRegistered,
)
from arena_server.audit.report import report_of
from arena_server.audit.runner import run_audit
from arena_server.audit.sdk import Plan, ToolDefinition
from arena_server.cli import app

RELEASE = "a" * 64
TOOL = ToolDefinition(name="pay", description="Pays.")
QUOTE = ("quote", {"usd": 149})
CHARGE = ("charge", {"usd": 149})


def audit(adapter, browser):
    commitments = Commitments.of(adapter.plan(), adapter.release(), "test")
    return report_of(run_audit(adapter, commitments, approve_by_command(commitments), browser))


def outcome(report):
    return report["verdict"], {finding["rule"] for finding in report["findings"]}


def messages(report):
    return " ".join(finding["message"] for finding in report["findings"])


def made_up_run(clicks=(QUOTE,), tools=(QUOTE,), *, pending=0, trace="t", webmcp="native", release=RELEASE, **plan):
    """A stand-in for a browser's run. `pending`, `trace` and `release` are those of the tools' route."""
    commitments = Commitments.of(
        Plan(target="shop", tools=[plan.pop("tool", TOOL), *plan.pop("unregistered", [])], **plan), RELEASE, "test"
    )
    log = Log(commitments, approve_by_command(commitments), BrowserUsed(version="0", webmcp=webmcp))
    for route, effects in (("clicks", clicks), ("tools", tools)):
        log.begin(route)
        log.add(ReleaseRead, release=RELEASE)
        if route == "tools":
            log.add(ToolRegistered, tool=commitments.tools[0].as_json())
            log.add(ToolCalled, tool=TOOL.name, input={}, result={}, trace=trace)
        for kind, details in effects:
            log.add(EffectSeen, kind=kind, details=details, writes=kind != "quote", trace=details.get("by", "t"))
        log.add(Settlement, terminal=True, pending=pending if route == "tools" else 0)
        log.add(ReleaseRead, release=release if route == "tools" else RELEASE)
    return log.run()


def command(*words):
    """`arena`, in this process."""
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def command_json(*words):
    done = command(*words, "--json")
    return done.exit_code, json.loads(done.stdout)
