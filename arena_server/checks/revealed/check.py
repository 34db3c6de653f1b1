"""Proves the rule where the game is small, searches for a leak, and gives the verdict."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from arena_server.checks.depth import Depth
from arena_server.checks.explore import Exploration
from arena_server.checks.faults import fault_finding
from arena_server.checks.field_values import FieldValues
from arena_server.checks.findings import Finding
from arena_server.checks.formatting import counted, listing
from arena_server.checks.paths import Path
from arena_server.checks.playouts import Playout, Point, play_again, render_call
from arena_server.checks.revealed.explain import Explanation, is_leak
from arena_server.checks.revealed.instrument import Instrumented
from arena_server.checks.revealed.matrix import MeasuredMatrix
from arena_server.checks.revealed.search import Search, StoppedError, playout_of
from arena_server.checks.revealed.summary import Summary
from arena_server.checks.runner import Runner
from arena_server.checks.secrets import Measurements
from arena_server.engine.games.rules import Rules
from arena_server.engine.meta import Meta
from arena_server.engine.move_validation import allows, without_inputs
from arena_server.engine.source.purity import init_ignores_its_seed

_MATRIX_SHARE = 0.12
# A proved game needs a sample only for its examples and warnings, and a larger one only if a reveal has none.
_WORK_WHEN_PROVED = (3000, 24_000)
_UNDECIDED_REPAIR = "Make the functions faster and the state smaller, and let them depend only on their arguments."


class RevealedSecrets:
    def __init__(self, runner: Runner, meta: Meta, depth: Depth) -> None:
        self._runner, self._meta, self._depth = runner, meta, depth
        self._samples: dict[int, list[Point]] = {}
        self.found: list[Finding] = []
        self._measured = Measurements(exhausted=False)

    def add_sample(self, play: Exploration, points: list[Point]) -> None:
        self._samples[play.rules.players] = points

    def is_secret(self, _players: int, _path: Path | None) -> bool:
        """The pairs vary only draws and moves, so they cannot test anything that comes from the seed."""
        return True

    def measurements(self) -> Measurements:
        return self._measured

    def run(self, plays: Sequence[Exploration], budget: float) -> None:
        leak = None
        try:
            leak = self._look_for_leaks(Search(self._runner, self._meta, list(self._samples)), len(plays))
        except StoppedError as stopped:
            self._explain_stop(str(stopped), stopped.playout)
        players, field = leak or (next(iter(self._samples)), None)
        matrix = MeasuredMatrix(FieldValues(self._rules(players), self._samples[players]))
        matrix.measure(self._runner, _MATRIX_SHARE * budget)
        self._measured.matrix = matrix.table(field)

    def _rules(self, players: int) -> Rules:
        return Rules(self._meta, players, inspect=True)

    def _look_for_leaks(self, search: Search, seat_counts: int) -> tuple[int, tuple[Path, int] | None] | None:
        """Gives a leak's seat count, and its field and seat."""
        source, is_whole = self._runner.program.source, len(self._samples) == seat_counts
        can_prove = is_whole and init_ignores_its_seed(source)
        # A proof that stops by itself, as when it fills the heap, leaves the verdict to the sample.
        proof = self._attempt(partial(search.prove, self._depth.proof_steps)) if can_prove else {}
        instrumented = Instrumented(source)
        for work in _WORK_WHEN_PROVED if proof else (self._depth.pair_work,):
            # A scout's play is not a real one, and may loop where no match would.
            run = partial(search.sample, instrumented, work)
            sample = self._attempt(run) or run(scouts=False)
            summary = Summary(source, instrumented, sample)
            self._measured.reveals, self._measured.twins = summary.reveals(), sample["pairs"]
            if all(reveal["to"] for reveal in self._measured.reveals):
                break
        # The sample's example is the plainer one, since its first play has the seed's own draws.
        if leak := sample["leak"] or proof.get("leak"):
            return self._confirm([playout_of(play) for play in leak["plays"]], leak["seat"])
        if is_whole:
            self._measured.exhausted = bool(proof)
            self._measured.unreached = [] if proof else summary.unreached()
            self.found += [Finding("V5", "pass", self._passed(proof, sample)), *summary.warnings()]
        return None

    def _attempt(self, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Empty if it stops by no fault of the game."""
        try:
            return run()
        except StoppedError as stopped:
            if self._fault_in(stopped.playout):
                raise
            return {}

    def _passed(self, proof: dict[str, Any], sample: dict[str, Any]) -> str:
        if proof:
            return (
                f"No seat is shown more than it was told: proved over all {counted(proof['steps'], 'step')} of the tree"
            )
        text = f"No leak in {counted(sample['pairs'], 'pair')} of plays, which is a sample and not a proof"
        unreached = [f"`{one['code']}` on line {one['line']} ({one['outcome']})" for one in self._measured.unreached]
        return f"{text}. It did not reach {listing(unreached, 3)}" if unreached else text

    def _confirm(self, plays: list[Playout], seat: int) -> tuple[int, tuple[Path, int] | None] | None:
        rules = self._rules(plays[0].players)
        self._runner.run([play_again(rules, play) for play in plays], at_least=2, limit_errors=2)
        if not is_leak(rules, plays, seat):
            self._explain_stop("gave a difference", next((play for play in plays if play.fault), None))
            return None
        explanation = Explanation(self._runner, rules, plays, seat)
        self.found.append(explanation.finding())
        return rules.players, None if explanation.field is None else (explanation.field, seat)

    def _explain_stop(self, reason: str, playout: Playout | None) -> None:
        text = f"The search for leaks stopped, because the game {reason} there, which a match did not repeat"
        self.found.append(self._fault_in(playout) or Finding("V5", "skip", text, _UNDECIDED_REPAIR))

    def _fault_in(self, playout: Playout | None) -> Finding | None:
        """A play that only this search reached may break the game. That is a fault like any other."""
        if playout is None:
            return None
        rules = self._rules(playout.players)
        self._runner.run([play_again(rules, playout)])
        # A scout may have made a move that a match would refuse.
        legal = (one.legal_actions for one in playout.positions)
        if not all(map(allows, repeat(self._meta), legal, map(without_inputs, playout.moves))):
            return None
        boards = () if playout.fault else map(render_call, playout.positions[-1].observations)
        fault = playout.fault or next(filter(None, (self._runner.call(call).error for call in boards)), None)
        return fault_finding(fault, Point(playout, len(playout.moves))) if fault else None
