"""Runs the tests of declared paths at each seat count."""

from collections.abc import Sequence

from arena_server.checks.declared.declared_paths import unmatched_paths
from arena_server.checks.declared.flows import Flows
from arena_server.checks.declared.matrix import declared_matrix
from arena_server.checks.declared.ownership import check_ownership
from arena_server.checks.declared.proposal import SeatCountSample, propose
from arena_server.checks.declared.verdict import look_for_leaks, verdict
from arena_server.checks.declared.visibility import Visibility
from arena_server.checks.explore import Exploration
from arena_server.checks.field_values import FieldValues
from arena_server.checks.findings import Finding
from arena_server.checks.paths import Path
from arena_server.checks.playouts import Point, interleaved
from arena_server.checks.runner import Runner
from arena_server.checks.secrets import Measurements
from arena_server.engine.meta import Meta


class DeclaredSecrets:
    def __init__(self, runner: Runner, meta: Meta) -> None:
        self._runner, self._meta = runner, meta
        self._samples: dict[int, SeatCountSample] = {}
        self._found: list[Finding] = []
        self._is_done = False

    @property
    def _flows(self) -> list[Flows]:
        return [sample.flows for sample in self._samples.values()]

    @property
    def found(self) -> list[Finding]:
        return self._found + [verdict([flows], ()) for flows in self._flows if flows.leaks and not self._is_done]

    def add_sample(self, play: Exploration, points: list[Point]) -> None:
        visibility = Visibility(self._meta.declared_paths, self._meta.deducible, play.rules.players)
        flows = Flows(FieldValues(play.rules, points), visibility)
        self._samples[play.rules.players] = SeatCountSample(flows, play.playouts, play.rng)

    def is_secret(self, players: int, path: Path | None) -> bool:
        flows = self._samples[players].flows
        return bool(flows.secrets if path is None else flows.hidden_from(path))

    def run(self, plays: Sequence[Exploration], budget: float) -> None:
        if self._meta.visibility is None:
            self._found.append(propose(self._runner, list(self._samples.values()), budget))
            return
        budget /= len(self._samples)
        for flows, playouts, rng in self._samples.values():
            self._found += check_ownership(self._runner, flows, rng, 0.15 * budget)
            look_for_leaks(self._runner, flows, playouts, rng, budget)
        if len(self._samples) == len(plays) or any(flows.leaks for flows in self._flows):
            endings = interleaved([list(play.endings.values()) for play in plays])
            self._found.append(verdict(self._flows, unmatched_paths(self._flows, endings, self._runner.program.source)))
        self._is_done = True

    def measurements(self) -> Measurements:
        """The matrix is of the seat count that leaks, else of the usual one."""
        shown = next((flows for flows in self._flows if flows.leaks), next(iter(self._flows), None))
        return Measurements(
            matrix=declared_matrix(shown) if shown else None,
            perturbations=sum(flows.perturbations for flows in self._flows),
            twins=sum(flows.twins for flows in self._flows),
        )
