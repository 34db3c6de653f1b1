"""What the two ways of checking secrets have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from arena_server.checks.explore import Exploration
from arena_server.checks.findings import Finding
from arena_server.checks.paths import Path
from arena_server.checks.playouts import Point


@dataclass
class Measurements:
    matrix: dict[str, Any] | None = None
    reveals: list[dict[str, Any]] = field(default_factory=list)
    unreached: list[dict[str, Any]] = field(default_factory=list)
    perturbations: int = 0
    twins: int = 0
    # Whether the rule was proved. None where there is no proof to be had.
    exhausted: bool | None = None


class SecretsCheck(Protocol):
    @property
    def found(self) -> list[Finding]:
        """The findings so far, which may be asked for after the CPU time has run out."""

    def add_sample(self, play: Exploration, points: list[Point]) -> None:
        """The states of one seat count, the unusual ones first."""

    def is_secret(self, players: int, path: Path | None) -> bool:
        """With no path, whether anything is."""

    def run(self, plays: Sequence[Exploration], budget: float) -> None: ...

    def measurements(self) -> Measurements: ...
