"""What a drill counted and found."""

from dataclasses import dataclass, field
from typing import Any, Literal

_LINES_KEPT = 20


class UndecidedError(Exception):
    """The drill could not do what it claims."""


class BrokenError(Exception):
    """A finding after which the drill cannot go on."""


class UnavailableError(BrokenError):
    """The server refused a call as `unavailable`."""


@dataclass
class Report:
    counts: dict[str, int] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    stand_in: str | None = None

    @property
    def status(self) -> Literal["held", "failed", "undecided"]:
        return "failed" if self.findings else "undecided" if self.doubts else "held"

    def count(self, name: str, more: int = 1) -> None:
        self.counts[name] = self.counts.get(name, 0) + more

    def peak(self, name: str, value: int) -> None:
        self.counts[name] = max(value, self.counts.get(name, 0))

    def watch_for(self, *names: str) -> None:
        """These are printed even when they stay at 0."""
        for name in names:
            self.count(name, 0)

    def fault(self, name: str, finding: str) -> None:
        self.count(name)
        self.find(finding)

    def find(self, finding: str) -> None:
        if finding not in self.findings and len(self.findings) < _LINES_KEPT:
            self.findings.append(finding)

    def reply(self) -> dict[str, Any]:
        return {"status": self.status, **vars(self)}
