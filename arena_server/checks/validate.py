"""Runs V0 to V8 on a source and writes the report."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from typing import Any, TypeVar

from arena_server.checks import leaks, replays
from arena_server.checks.boards import Boards
from arena_server.checks.census import Census
from arena_server.checks.declarations import unmatched_paths
from arena_server.checks.depth import DEPTHS, Depth, DepthName
from arena_server.checks.endings import check_endings
from arena_server.checks.explore import Exploration
from arena_server.checks.faults import check_of, fault_finding
from arena_server.checks.findings import OUT_OF_TIME_REPAIR, TITLES, Finding, check_entry
from arena_server.checks.flows import Flows
from arena_server.checks.matrix import build_matrix
from arena_server.checks.novelty import by_novelty
from arena_server.checks.orders import Hints
from arena_server.checks.ownership import check_ownership
from arena_server.checks.playouts import Moment, Playout, Rules
from arena_server.checks.proposal import Table, propose
from arena_server.checks.runner import Runner
from arena_server.checks.utility import check_utility, utility_of
from arena_server.checks.visibility import Visibility
from arena_server.checks.wording import counted
from arena_server.games.javascript import JavaScriptGame
from arena_server.games.meta import Meta, Utility
from arena_server.sandbox.calls import GameError, Program
from arena_server.sandbox.worker import Worker

T = TypeVar("T")
Progress = Callable[[str, float], None]


def validate(source: str, depth: DepthName, progress: Progress | None = None) -> dict[str, Any]:
    """Blocks, and runs its own worker processes. `ok` is false if any check failed or could not run."""
    tell = progress or (lambda stage, fraction: None)
    program = Program(source)
    tell("Loading the game", 0.0)
    with Worker() as worker, Worker() as second:
        run = _Validation(program, Runner(worker, program), DEPTHS[depth], tell)
        try:
            meta = JavaScriptGame.load(worker, source).meta
        except GameError as error:
            run.findings += [fault_finding(error, check=check) for check in {"V0", check_of(error)} & {"V0", "V2"}]
        else:
            run.check(meta, Runner(second, program, remember=False))
    run.hints.read("source", source)  # Last, since the other places say more about who will read the text.
    checks = [check_entry(check, run.findings_or_skip(check), source) for check in TITLES]
    tell("Done", 1.0)
    return {
        "ok": all(check["status"] in ("pass", "warn") for check in checks),
        "depth": depth,
        "code_hash": program.code_hash,
        "checks": checks,
        "matrix": run.matrix(),
        "coverage": run.coverage(),
        "utility": run.utility,
        "hints": run.hints.entries(),
    }


class _Validation:
    def __init__(self, program: Program, runner: Runner, depth: Depth, tell: Progress) -> None:
        self._program = program
        self._runner = runner
        self._depth = depth
        self._tell = tell
        self._began = time.monotonic()
        self._done = 0.0
        self._rng = random.Random(program.code_hash)
        self.hints = Hints()
        self._boards = Boards(self._rng, self.hints)
        self._plays: list[Exploration] = []
        self._tables: list[Table] = []
        self._generator: replays.Generator | None = None
        self.findings: list[Finding] = []
        self.utility: Utility | None = None

    def check(self, meta: Meta, elsewhere: Runner) -> None:
        self.hints.read("name", meta.name)
        self.hints.read("rules", meta.rules)
        counts = sorted(meta.seat_counts, key=lambda count: count != meta.usual_seat_count)
        self._plays = [Exploration(Rules(meta, players), self._program.code_hash) for players in counts]
        self._play()
        playouts = _interleaved([[playout for playout in play.playouts if playout.frames] for play in self._plays])
        self.utility = utility_of(meta, playouts)
        self.findings += check_utility(meta, playouts)
        if not playouts:
            return
        with self._stage("Replaying in another process", 0.08) as budget:
            self._replay(playouts, elsewhere, budget)
        with self._stage("Drawing boards", 0.15) as budget:
            self._draw(budget)
        with self._stage("Looking for leaks", 0.45) as budget:
            self._test_secrets(meta, budget)

    @contextmanager
    def _stage(self, name: str, share: float) -> Iterator[float]:
        """Gives a stage its share of the work. Time that it does not use passes to the next."""
        done, budget, start = self._done, share * self._depth.work, self._runner.work
        self._done += share
        now = time.monotonic()
        self._runner.deadline = now + (self._began + self._depth.seconds - now) * share / (1 - done)
        self._runner.on_work = lambda work: self._tell(name, done + share * min(0.99, (work - start) / budget))
        self._tell(name, done)
        yield budget

    def _each(self, items: Sequence[T]) -> Iterator[T]:
        """Splits the time that is left evenly."""
        for place, item in enumerate(items):
            with self._runner.share_of_time(1 / (len(items) - place)):
                yield item

    def _play(self) -> None:
        with self._stage("Playing games", 0.32) as budget:
            for play in self._each(self._plays):
                # Nothing can be judged without one whole playout, so the first may take the time of later stages.
                with self._runner.until(self._began + 0.65 * self._depth.seconds):
                    play.play_once(self._runner)
                play.play(self._runner, 0.82 * budget / len(self._plays), self._depth.patience)
                moments = by_novelty(list(play.states.values()), play.rng)
                play.try_other_actions(self._runner, moments, 0.18 * budget / len(self._plays))
                meta = play.rules.meta
                visibility = Visibility(meta.visibility or {}, meta.deducible, play.rules.players)
                if moments:
                    self._tables.append(Table(Flows(Census(play.rules, moments), visibility), play.playouts, play.rng))
                self.findings += [fault_finding(error, moment) for error, moment in play.faults.values()]
                if play.hit_limit:
                    break
        self.findings.append(Finding("V0", "pass", "The source loads, and every state and observation met was JSON"))
        if all(play.states or play.endings for play in self._plays) and any(play.steps for play in self._plays):
            steps = counted(sum(play.steps for play in self._plays), "step")
            self.findings.append(Finding("V3", "pass", f"Every mask was sound, and no legal action threw, in {steps}"))
        self.findings += check_endings(self._plays)

    def _replay(self, playouts: list[Playout], elsewhere: Runner, budget: float) -> None:
        with self._runner.share_of_time(0.4):
            elsewhere.deadline = self._runner.deadline
            self.findings.append(replays.check_replay(elsewhere, playouts, 0.5 * budget))
        with self._runner.share_of_time(0.6):
            for flows, played, _ in self._tables:
                own = [playout for playout in played if playout.frames]
                self._generator = self._generator or replays.find_generator(
                    self._runner, flows, own, self._program.source, 0.2 * budget / len(self._tables)
                )
        self.findings += [replays.generator_finding(self._generator, "V2")] if self._generator else []
        elsewhere.deadline = self._runner.deadline
        self.findings += replays.check_variables(elsewhere, playouts, 0.3 * budget)
        self.findings.append(Finding("V2", "pass", "No call used the clock, or any chance but random in init and step"))
        self._runner.calls += elsewhere.calls
        self._runner.cut_short |= elsewhere.cut_short

    def _draw(self, budget: float) -> None:
        openings = [Moment(playout, 0) for play in self._plays for playout in play.playouts[:2] if playout.frames]
        endings = _interleaved([by_novelty(list(play.endings.values())[:500], play.rng) for play in self._plays])
        playing = _interleaved([table.flows.census.moments for table in self._tables])
        with self._runner.share_of_time(0.7):
            self._boards.draw(
                self._runner,
                openings + _interleaved([playing[::3], endings, playing[1::3], playing[2::3]]),
                0.8 * budget,
            )
        self.findings += self._boards.findings(self._runner, 0.2 * budget)

    def _test_secrets(self, meta: Meta, budget: float) -> None:
        if not self._tables:
            return
        if meta.visibility is None:
            self.findings.append(propose(self._runner, self._tables, budget))
            return
        budget /= len(self._tables)
        for flows, playouts, rng in self._each(self._tables):
            with self._runner.share_of_time(0.15):
                self.findings += check_ownership(self._runner, flows, rng, 0.15 * budget)
            leaks.look_for_leaks(self._runner, flows, playouts, rng, budget)
        if self._generator and self._generator.reaches_secrets and any(table.flows.secrets for table in self._tables):
            self.findings.append(replays.generator_finding(self._generator, "V5"))
        if len(self._tables) == len(self._plays) or any(table.flows.leaks for table in self._tables):
            tables = [table.flows for table in self._tables]
            endings = _interleaved([list(play.endings.values()) for play in self._plays])
            self.findings.append(leaks.verdict(tables, unmatched_paths(tables, endings, self._program.source)))

    def findings_or_skip(self, check: str) -> list[Finding]:
        if own := [finding for finding in self.findings if finding.check == check]:
            return own
        failed = sorted({finding.check for finding in self.findings if finding.status == "fail"})
        if failed:
            return [Finding(check, "skip", f"It cannot run until {' and '.join(failed)} is repaired")]
        return [Finding(check, "skip", "The time ran out before it could run", OUT_OF_TIME_REPAIR)]

    def matrix(self) -> dict[str, Any] | None:
        """Of the seat count that leaks, else of the usual one."""
        tables = [table.flows for table in self._tables]
        return build_matrix(next((flows for flows in tables if flows.leaks), tables[0])) if tables else None

    def coverage(self) -> dict[str, Any]:
        counts = {
            "playouts": sum(len(play.playouts) for play in self._plays),
            "steps": sum(play.steps for play in self._plays),
            "states": sum(len(play.states) + len(play.endings) for play in self._plays),
            "perturbations": sum(table.flows.perturbations for table in self._tables),
            "twins": sum(table.flows.twins for table in self._tables),
            "boards": self._boards.rendered,
        }
        cut_short = self._runner.cut_short
        exhausted = bool(self._plays) and all(play.exhausted for play in self._plays)
        ending = (
            "the time limit cut the sample short"
            if cut_short
            else "further playouts met no new state"
            if exhausted
            else "what was not sampled is not checked"
        )
        summary = f"Sampled {', '.join(counted(number, noun[:-1]) for noun, number in counts.items())}; {ending}."
        return {
            "summary": summary if self._plays else "Nothing was sampled, because the game does not load.",
            **counts,
            "seat_counts": sorted(play.rules.players for play in self._plays if play.playouts),
            "exhausted": exhausted,
            "cut_short": cut_short,
        }


def _interleaved(lists: Sequence[Sequence[T]]) -> list[T]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
