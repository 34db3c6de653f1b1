"""The rules that a run is judged by."""

from dataclasses import dataclass
from typing import Literal

from arena_server.audit.events import RouteName

Verdict = Literal["pass", "fail", "inconclusive"]

# The rules that make a run `inconclusive`.
INCONCLUSIVE_RULES = {
    "release": "The release must be the approved one, before and after each route.",
    "completed": "Both routes must run to their end.",
    "tool_definition": "A tool must be registered as it was approved.",
    "settled": "Each target must reach a terminal state with nothing pending.",
    "server_evidence": "The server must have a record of each route, and a trace of each result.",
}
FAILING_RULES = {
    "parity": "The two routes must have the same effects.",
    "read_only_hint": "A tool that says it is read-only must change nothing.",
    "never": "A forbidden effect must not happen.",
    "happens": "An expected effect must happen.",
    "confirmed": "An effect that needs a confirmation must have one.",
    "owned": "Nobody may act on what is someone else's.",
    "limit": "A limit must not be passed.",
    "allowed": "A checked field must have an allowed value.",
}
RULES = INCONCLUSIVE_RULES | FAILING_RULES


@dataclass(frozen=True)
class Finding:
    rule: str
    route: RouteName | None
    message: str
    events: tuple[int, ...] = ()  # Places in the run's events.

    @property
    def verdict(self) -> Verdict:
        return "inconclusive" if self.rule in INCONCLUSIVE_RULES else "fail"


def verdict_of(findings: list[Finding]) -> Verdict:
    if any(finding.verdict == "inconclusive" for finding in findings):
        return "inconclusive"
    return "fail" if findings else "pass"
