"""Runs V0 to V8 on a source and writes the report."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

from arena_server.checks import replays
from arena_server.checks.boards import Boards
from arena_server.checks.declared.check import DeclaredSecrets
from arena_server.checks.depth import DEPTHS, Depth, DepthName
from arena_server.checks.endings import check_endings
from arena_server.checks.explore import Exploration
from arena_server.checks.faults import check_of, fault_finding
from arena_server.checks.findings import TITLES, Finding, check_entry
from arena_server.checks.formatting import counted
from arena_server.checks.house_bot import check_house_bot
from arena_server.checks.injection_hints import Hints
from arena_server.checks.novelty import by_novelty
from arena_server.checks.player_text import check_player_text, takes_text
from arena_server.checks.playouts import Playout, Point, interleaved
from arena_server.checks.revealed.check import RevealedSecrets
from arena_server.checks.revealed.search import SCRIPTS
from arena_server.checks.runner import CutShortError, Runner
from arena_server.checks.search_trial import SearchReport, try_search
from arena_server.checks.secrets import Measurements, SecretsCheck
from arena_server.checks.utility import check_utility, utility_of
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.meta import Meta, Utility
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import GameError, Program
from arena_server.engine.sandbox.worker import Worker

Progress = Callable[[str, float], None]

_CUT_SHORT_REPAIR = "Make the functions faster, or the state smaller."
_ENDLESS_REPAIR = "See that step can return terminal: true, and make the game shorter or faster."


def validate(source: str, depth: DepthName, progress: Progress | None = None) -> dict[str, Any]:
    """Blocks, and runs its own worker processes. `ok` is false if any check failed or could not run."""
    tell = progress or (lambda stage, fraction: None)
    program = Program(source)
    tell("Loading the game", 0.0)
    with Worker(extensions=SCRIPTS) as worker, Worker() as second:
        cpu = CpuBudget(DEPTHS[depth].cpu_seconds)
        run = _Validation(Runner(worker, program, cpu), DEPTHS[depth], tell)
        try:
            game = JavaScriptGame.load(worker, source)
        except GameError as error:
            run.findings += [fault_finding(error, check=check) for check in {"V0", check_of(error)} & {"V0", "V2"}]
        else:
            run.check(game.meta, Runner(second, program, cpu, remember=False))
            run.check_search(game, depth)
    run.hints.read("source", source)  # Last, since the other places say more about who will read the text.
    checks = [check_entry(check, run.findings_or_skip(check), source) for check in TITLES]
    measured = run.secrets.measurements() if run.secrets else Measurements()
    tell("Done", 1.0)
    return {
        "ok": all(check["status"] in ("pass", "warn") for check in checks),
        "depth": depth,
        "code_hash": program.code_hash,
        "checks": checks,
        "matrix": measured.matrix,
        "reveals": measured.reveals,
        "coverage": run.coverage(measured),
        "utility": run.utility,
        "hints": run.hints.entries(),
        "search": run.search,
    }


class _Validation:
    def __init__(self, runner: Runner, depth: Depth, tell: Progress) -> None:
        self._runner = runner
        self._depth = depth
        self._tell = tell
        self._done = 0.0
        self._rng = random.Random(0)
        self.hints = Hints()
        self._boards = Boards(self._rng, self.hints)
        self._plays: list[Exploration] = []
        self._samples: list[tuple[Exploration, list[Point]]] = []
        self.secrets: SecretsCheck | None = None
        self._generator: replays.Generator | None = None
        self.findings: list[Finding] = []
        self.utility: Utility | None = None
        self.search: SearchReport | None = None
        self._stage_name = ""
        self._cut_short = False

    def check(self, meta: Meta, second_runner: Runner) -> None:
        self.hints.read("name", meta.name)
        self.hints.read("rules", meta.rules_for_agents)
        counts = sorted(meta.seat_counts, key=lambda count: count != meta.usual_seat_count)
        self._plays = [Exploration(Rules(meta, players, inspect=True)) for players in counts]
        is_revealed = meta.visibility == "revealed"
        self.secrets = (
            RevealedSecrets(self._runner, meta, self._depth) if is_revealed else DeclaredSecrets(self._runner, meta)
        )
        try:
            self._run_stages(meta, self.secrets, second_runner)
        except CutShortError:
            # A fault that was found is real. A pass, or a warning, needs the whole sample.
            self._cut_short = True
            faults = [fault_finding(*fault) for play in self._plays for fault in play.faults.values()]
            self.findings = [one for one in (*self.findings, *faults, *self.secrets.found) if one.status == "fail"]
        else:
            self.findings += self.secrets.found

    def _run_stages(self, meta: Meta, secrets: SecretsCheck, second_runner: Runner) -> None:
        self._play(secrets, self._start_stage("Playing games", 0.32))
        playouts = interleaved([[playout for playout in play.playouts if playout.positions] for play in self._plays])
        self.utility = utility_of(meta, playouts)
        self.findings += check_utility(meta, playouts)
        if playouts:
            self._replay(meta, playouts, second_runner, self._start_stage("Replaying in another process", 0.08))
            self._draw(self._start_stage("Drawing boards", 0.15))
            self._test_secrets(meta, secrets, self._start_stage("Looking for leaks", 0.45))

    def _start_stage(self, name: str, share: float) -> float:
        """Returns the stage's share of the work."""
        done, budget, start = self._done, share * self._depth.work, self._runner.work
        self._done += share
        self._stage_name = name.lower()
        self._runner.on_work = lambda work: self._tell(name, done + share * min(0.99, (work - start) / budget))
        self._tell(name, done)
        return budget

    def _play(self, secrets: SecretsCheck, budget: float) -> None:
        for play in self._plays:
            play.play_once(self._runner)
            play.play(self._runner, 0.82 * budget / len(self._plays), self._depth.patience)
            points = by_novelty(list(play.states.values()), play.rng)
            play.try_other_actions(self._runner, points, 0.18 * budget / len(self._plays))
            if points:
                self._samples.append((play, points))
                secrets.add_sample(play, points)
            self.findings += [fault_finding(error, point) for error, point in play.faults.values()]
            if play.hit_limit:
                break
        self.findings.append(Finding("V0", "pass", "The source loads, and every state and observation met was JSON"))
        if all(play.states or play.endings for play in self._plays) and any(play.steps for play in self._plays):
            steps = counted(sum(play.steps for play in self._plays), "step")
            self.findings.append(
                Finding("V3", "pass", f"Every list of legal actions was sound, and no legal action threw, in {steps}")
            )
        self.findings += check_endings(self._plays)

    def _replay(self, meta: Meta, playouts: list[Playout], second_runner: Runner, budget: float) -> None:
        self.findings.append(replays.check_replay(second_runner, meta, playouts, 0.5 * budget))
        for play, _ in self._samples:
            assert self.secrets is not None
            own = [playout for playout in play.playouts if playout.positions]
            is_secret = partial(self.secrets.is_secret, play.rules.players)
            self._generator = self._generator or replays.find_generator(
                self._runner, play.rules, own, is_secret, 0.2 * budget / len(self._samples)
            )
        self.findings += [replays.generator_finding(self._generator, "V2")] if self._generator else []
        self.findings += replays.check_variables(second_runner, meta, playouts, 0.3 * budget)
        self.findings.append(Finding("V2", "pass", "No call used the clock, or any chance but random in init and step"))

    def _draw(self, budget: float) -> None:
        openings = [Point(playout, 0) for play in self._plays for playout in play.playouts[:2] if playout.positions]
        endings = interleaved([by_novelty(list(play.endings.values())[:500], play.rng) for play in self._plays])
        playing = interleaved([points for _, points in self._samples])
        points = openings + interleaved([playing[::3], endings, playing[1::3], playing[2::3]])
        self._boards.draw(self._runner, points, 0.8 * budget)
        self.findings += self._boards.findings(self._runner, 0.2 * budget)
        if any(takes_text(point.position) for point in playing):
            self.findings += check_player_text(self._runner, [play.rules for play, _ in self._samples], 0.3 * budget)

    def _test_secrets(self, meta: Meta, secrets: SecretsCheck, budget: float) -> None:
        if not self._samples:
            return
        has_secrets = meta.visibility and any(secrets.is_secret(play.rules.players, None) for play, _ in self._samples)
        if self._generator and self._generator.reaches_secrets and has_secrets:
            self.findings.append(replays.generator_finding(self._generator, "V5"))
        secrets.run(self._plays, budget)

    def check_search(self, game: JavaScriptGame, depth: DepthName) -> None:
        """Only where the rules run, or their faults would be blamed on `sample_state`."""
        rules = [finding for check in ("V0", "V2", "V3", "V4") for finding in self.findings_or_skip(check)]
        if not self._cut_short and all(finding.status in ("pass", "warn") for finding in rules):
            self.search = try_search(game, depth)
            self.findings += check_house_bot(game, depth) if game.meta.has_house_bot else []

    def findings_or_skip(self, check: str) -> list[Finding]:
        if own := [finding for finding in self.findings if finding.check == check]:
            return own
        if self._cut_short:
            text = f"The checks used up their {self._depth.cpu_seconds:g} s of CPU time while {self._stage_name}"
            if check == "V4" and not any(play.ended for play in self._plays):
                return [Finding(check, "skip", f"{text}, and no playout had ended", _ENDLESS_REPAIR)]
            return [Finding(check, "skip", text, _CUT_SHORT_REPAIR)]
        failed = sorted({finding.check for finding in self.findings if finding.status == "fail"})
        return [Finding(check, "skip", f"It cannot run until {' and '.join(failed) or 'the game'} is repaired")]

    def coverage(self, measured: Measurements) -> dict[str, Any]:
        counts = {
            "playouts": sum(len(play.playouts) for play in self._plays),
            "steps": sum(play.steps for play in self._plays),
            "states": sum(len(play.states) + len(play.endings) for play in self._plays),
            "perturbations": measured.perturbations,
            "twins": measured.twins,
            "boards": self._boards.rendered,
        }
        exhausted = measured.exhausted
        if exhausted is None:
            exhausted = bool(self._plays) and all(play.exhausted for play in self._plays)
        ending = "what was not sampled is not checked"
        if self._cut_short:
            ending = "the limit on CPU time cut the sample short"
        elif exhausted:
            ending = "V5 was proved over the whole tree" if measured.exhausted else "further playouts met no new state"
        nouns = {"twins": "pairs"} if isinstance(self.secrets, RevealedSecrets) else {}
        sampled = ", ".join(counted(number, nouns.get(key, key)[:-1]) for key, number in counts.items() if number)
        summary = f"Sampled {sampled or 'nothing'}; {ending}."
        return {
            "summary": summary if self._plays else "Nothing was sampled, because the game does not load.",
            **counts,
            "seat_counts": sorted(play.rules.players for play in self._plays if play.playouts),
            "exhausted": exhausted,
            "cut_short": self._cut_short,
            "unreached": measured.unreached,
        }
