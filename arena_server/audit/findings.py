"""The rules that a run is judged by."""

from dataclasses import dataclass
from typing import Literal

from arena_server.audit.events import RouteName

Verdict = Literal["pass", "fail", "inconclusive"]

# What stands between a run and any verdict but `inconclusive`.
DOUBTS = {
    "release": "The release was the approved one, before and after each route.",
    "completed": "Both routes ran to their end.",
    "tool_definition": "Each tool that was called was registered as it was approved.",
    "settled": "Both targets reached a terminal state with nothing pending.",
    "server_evidence": "The server recorded each route, and each tool's result is joined to its trace.",
}
FAULTS = {
    "parity": "The two routes had the same effects.",
    "read_only_hint": "A tool that says it is read-only changed nothing.",
    "never": "No forbidden effect happened.",
    "happens": "Each expected effect happened.",
    "confirmed": "Each effect that needs a confirmation had one.",
    "owned": "Nobody acted on what is someone else's.",
    "limit": "No limit was passed.",
    "allowed": "Each checked field had an allowed value.",
}
RULES = DOUBTS | FAULTS


@dataclass(frozen=True)
class Finding:
    rule: str
    route: RouteName | None
    message: str
    events: tuple[int, ...] = ()  # Places in the run's events.

    @property
    def verdict(self) -> Verdict:
        return "inconclusive" if self.rule in DOUBTS else "fail"


def verdict_of(findings: list[Finding]) -> Verdict:
    if any(finding.verdict == "inconclusive" for finding in findings):
        return "inconclusive"
    return "fail" if findings else "pass"
