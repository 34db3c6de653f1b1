"""Plays the matches of `arena selfplay` and `tournament`, and prints the results."""

import os
import shlex
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table

from arena_server.agents.llm.config import load_models
from arena_server.agents.registry import parse_agent
from arena_server.cli.common import FINDING, UNDECIDED, print_json, printable
from arena_server.data.catalog.resolver import find_game
from arena_server.data.exports.destination import require_other_than
from arena_server.data.policies.catalog import operators_policies
from arena_server.data.selfplay import output, tournament
from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.cluster import play_shards
from arena_server.data.selfplay.engines import engine_warning
from arena_server.data.selfplay.interruption import Interruption
from arena_server.data.selfplay.plan import Plan, prepared, utility_of
from arena_server.data.selfplay.shards import ShardFormat, Shards
from arena_server.data.selfplay.summary import Summary
from arena_server.data.selfplay.workers import play_all
from arena_server.data.store import Store
from arena_server.data.store.urls import store_exists
from arena_server.engine import seeds
from arena_server.engine.meta import Meta
from arena_server.engine.move_validation import seat_count
from arena_server.engine.sandbox.calls import Engine
from arena_server.engine.sandbox.worker import Worker


class RayOptions(NamedTuple):
    address: str
    kind: ShardFormat
    shard_size: int | None


@dataclass
class Run:
    game: str
    database_url: str
    models_file: Path | None
    output: Path | None
    force: bool
    workers: int | None
    as_json: bool
    engine: Engine = "quickjs"
    ray: RayOptions | None = None
    data_folder: Path | None = None

    def __post_init__(self) -> None:
        if self.output and not self.ray:
            require_other_than(self.output, map(Path, filter(None, [self.game, self.models_file])))
            output.check_free(self.output, replace=self.force)
        self._models = load_models(self.models_file)
        self._warnings: list[str] = []
        self._interruption = Interruption()
        self._console = Console(stderr=True, quiet=self.as_json)

    def selfplay(self, seats: str | None, episodes: int, seed: str | None) -> int:
        plan = self._plan(seats, lambda names, meta: [tuple(names or ["random"] * meta.usual_seat_count)], seed)
        summary = self._play_on_ray(plan, episodes, self.ray) if self.ray else self._play(plan, episodes)
        seated = zip(plan.lineups[0], summary.returns, summary.fallback_matches, strict=True)
        rows = [{"player": name, **mean.described(), **counts} for name, mean, counts in seated]
        table = _table(rows, {"Seat": map(str, range(len(rows))), "Player": plan.lineups[0]})
        return self._report(summary, {"seats": rows}, table)

    def tournament(self, entrants: str, deals: int, players: int | None, seed: str | None) -> int:
        seed = seeds.new_seed() if seed is None else seed
        plan = self._plan(entrants, lambda names, meta: tournament.lineups(names, seat_count(meta, players)), seed)
        if self.output and self.output.suffix.lower() == ".parquet":  # It has no seeds, so no reader could tell.
            self._warnings.append(
                "This file's splits share deals. Write .jsonl, and use `arena export --split-by deal`."
            )
            self._console.print(self._warnings[-1], markup=False)
        standings = tournament.Standings(len(plan.lineups), utility_of(plan))
        summary = self._play(plan, deals * len(plan.lineups), standings.add)
        found = standings.described()
        rows = found["standings"]
        columns = {"Player": [row["player"] for row in rows]}
        if found["ranked_by"] == "rating":
            columns["Rating ± 1 s.d."] = [f"{row['rating']:.0f} ± {row['uncertainty']:.0f}" for row in rows]
        columns["Matches"] = [str(row["matches"]) for row in rows]
        status = self._report(summary, {"seed": seed, **found}, _table(rows, columns))
        if any(row["failures"] for row in rows):
            self._console.print("A failure counts as a loss, with the lowest return of the tournament.")
        if standings.deals < deals:
            self._console.print(f"Only {standings.deals} of the {deals} deals count.")
        return status or (0 if standings.deals else UNDECIDED)

    def _plan(
        self, words: str | None, lineups: Callable[[list[str], Meta], list[tuple[str, ...]]], seed: str | None
    ) -> Plan:
        named = find_game(self.game, self.database_url)
        find_policy = cache(operators_policies(named.id, self.database_url, self.data_folder))
        listed = [] if words is None else words.split(",")
        agents = [parse_agent(word.strip(), self._models, find_policy=find_policy) for word in listed]
        policies = {agent.name: agent.policy for agent in agents if agent.policy}
        with ExitStack() as held:
            game = named.load(held.enter_context(Worker()))
            plan = Plan(
                named, lineups([agent.name for agent in agents], game.meta), seed, self.engine, policies=policies
            )
            plan = replace(plan, models={name: one for name, one in self._models.items() if name in plan.model_names})
            store = None
            if plan.needs_solution:
                held.enter_context(self._console.status("Solving the game"))
                if store_exists(self.database_url):
                    store = held.enter_context(closing(Store(self.database_url)))
            plan = prepared(plan, game, store)
        if warning := engine_warning(plan):
            self._warnings.append(warning)
            self._console.print(warning, markup=False)
        return plan

    def _play(self, plan: Plan, total: int, *listeners: Callable[[Batch], None]) -> Summary:
        summary, workers = Summary(plan.players), min(total, self.workers or os.cpu_count() or 1)
        with (
            self._counting(total, summary.add, *listeners) as counted,
            closing(self._interruption.during(play_all(plan, range(total), workers))) as batches,
        ):
            if self.output:
                output.write_matches(self.output, map(counted, batches))
            else:
                deque(map(counted, batches), maxlen=0)
        return summary

    def _play_on_ray(self, plan: Plan, total: int, ray: RayOptions) -> Summary:
        assert self.output is not None
        summary, shards = Summary(plan.players), Shards(self.output, plan, total, ray.kind, ray.shard_size)
        missing = shards.missing()
        if (left := sum(map(len, missing))) < total:
            self._console.print(f"Resuming: {total - left:,} of {total:,} matches are there already.")
        if missing:
            played = self._interruption.during(play_shards(plan, missing, ray.address, self.workers))
            with self._counting(left, summary.add) as counted, closing(played):
                for numbers, batch in played:
                    shards.write(numbers, counted(batch))
        return summary

    @contextmanager
    def _counting(self, total: int, *listeners: Callable[[Batch], None]) -> Iterator[Callable[[Batch], Batch]]:
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        bar = Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        task = bar.add_task("", total=total)

        def counted(batch: Batch) -> Batch:
            for listener in listeners:
                listener(batch)
            bar.advance(task, len(batch.outcomes))
            return batch

        with self._interruption, bar:
            yield counted

    def _report(self, summary: Summary, details: dict[str, Any], table: Table) -> int:
        counts, stopped_by = summary.described(), self._interruption.signal
        if self.as_json:
            file = self.output and str(self.output)
            print_json(
                {
                    "ok": not counts["fault"],
                    "file": file,
                    "interrupted": bool(stopped_by),
                    **counts,
                    **details,
                    "warnings": self._warnings,
                }
            )
        else:
            Console(highlight=False).print(table)
            self._print_counts(counts, interrupted=bool(stopped_by))
        return 128 + stopped_by if stopped_by else FINDING if counts["fault"] else 0

    def _print_counts(self, counts: dict[str, Any], *, interrupted: bool) -> None:
        played = f"{'Stopped after' if interrupted else 'Played'} {counts['episodes']:,} matches"
        print(f"{played} with {counts['steps']:,} steps." + (f" They are in {self.output}." if self.output else ""))
        if truncated := counts["by_end_reason"].get("max_steps"):
            print(f"{truncated:,} of them reached max_steps.")
        for name, count in counts["fallbacks"].items():
            print(f"{name} could not choose {count:,} times. Those moves are random, and marked as fallbacks.")
        for name, reason in counts["forfeits"].items():
            print(printable(f"{name} forfeited, first {reason}."), file=sys.stderr)
        if fault := counts["fault"]:
            trace = shlex.join(["arena", "validate", self.game])
            broken = counts["by_end_reason"]["game_error"]
            message = f"The game broke in {broken:,} of them, first with seed {fault['seed']}: {fault['message']}"
            print(printable(f"{message}\nTry: {trace}"), file=sys.stderr)


def _table(rows: list[dict[str, Any]], first_columns: Mapping[str, Iterable[str]]) -> Table:
    counts = ("failures", "outages") if any(row["failures"] or row["outages"] for row in rows) else ()
    table = Table(*first_columns, "Mean return ± 95%", *map(str.capitalize, counts), box=None, pad_edge=False)
    for row, *cells in zip(rows, *first_columns.values(), strict=True):
        mean = "" if row["mean_return"] is None else f"{row['mean_return']:+.3f}"
        margin = "" if row["margin"] is None else f" ± {row['margin']:.3f}"
        table.add_row(*map(escape, cells), mean + margin, *(f"{row[name]:,}" for name in counts))
    return table
