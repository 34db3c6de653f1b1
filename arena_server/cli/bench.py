"""`arena bench` and `drill`."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_server.cli.common import FINDING, UNDECIDED, Commands, JsonOption, print_json, printable, require_among
from arena_server.errors import ArenaError, how_to_install

if TYPE_CHECKING:
    from arena_server.bench.drills.report import Report
    from arena_server.bench.measure import Figure

app = Commands()

_MAX_ROUNDS = 1000


@app.command()
def bench(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: all of them.")] = None,
    seconds: Annotated[float, typer.Option(min=0.01, help="For each side, in each round.")] = 2,
    rounds: Annotated[int, typer.Option(min=1, help="A figure is their median.")] = 3,
    scale: Annotated[float, typer.Option(min=0.001, max=1, help="Shrinks the numbers of matches and clients.")] = 1,
    folder: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="For scratch files: the disk to measure.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure our speed beside each peer's, in one run. All of it takes a quarter of an hour."""
    from arena_server.bench.measure import Bench
    from arena_server.bench.suite import BENCHMARKS, machine

    figures, skipped, ran_on = [], {}, machine()

    def say(text: str) -> None:
        if not as_json:
            print(text, flush=True)

    require_among(names or (), BENCHMARKS)
    say("{processor}, {cores} cores, load {load}, {system}, Python {python}".format(**ran_on))
    for name in names or BENCHMARKS:
        if missing := BENCHMARKS[name].missing_extras:
            skipped[name] = f"It needs an extra of ArenaMCP's. {how_to_install(*missing)}"
            say(f"Skipped {name}. {skipped[name]}")
            continue
        with tempfile.TemporaryDirectory(prefix="arena-bench-", dir=folder) as scratch:
            for figure in BENCHMARKS[name].run(Bench(Path(scratch).absolute(), seconds, rounds, scale)):
                figures.append({"benchmark": name, **asdict(figure)})
                say(_line(figure))
    if as_json:
        print_json({"ok": True, "machine": ran_on, "figures": figures, "skipped": skipped})


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _line(figure: "Figure") -> str:
    line = f"{figure.name}: {_number(figure.ours)} {figure.unit}"
    if figure.peer is None or figure.ratio is None:
        return line
    line = f"{line}. {figure.beside}: {_number(figure.peer)}. Ratio {figure.ratio:.2f}"
    if figure.target is None:
        return line
    return f"{line}, which {'meets' if figure.ratio >= figure.target else 'misses'} the aim of {figure.target:g}"


@app.command()
def drill(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="kill, workers, disk, sockets or runaways. Default: all of them."),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, max=_MAX_ROUNDS, help="Of each drill. Default: its full length.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the drill's own choices. Timing varies all the same.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Kill and overload a temporary server, and count what it lost. Your own store is never touched."""
    from arena_server.bench.drills.suite import DRILLS, run_drill

    reports = {}
    require_among(names or (), DRILLS)
    for name in dict.fromkeys(names or DRILLS):
        length = rounds or DRILLS[name].rounds
        if not as_json:
            print(f"{name}: ", end="", flush=True)
        try:
            reports[name] = run_drill(DRILLS[name], length, seed)
        except KeyboardInterrupt:
            raise ArenaError("unavailable", f"The {name} drill was interrupted, and has cleaned up.") from None
        if not as_json:
            print(printable("\n".join(_report_lines(reports[name]))), flush=True)
    statuses = {report.status for report in reports.values()}
    if as_json:
        replies = {name: report.reply() for name, report in reports.items()}
        print_json({"ok": statuses == {"held"}, "seed": seed, "drills": replies})
    raise typer.Exit(FINDING if "failed" in statuses else UNDECIDED if "undecided" in statuses else 0)


def _report_lines(report: "Report") -> list[str]:
    return [
        report.status,
        *([f"  Stand-in: {report.stand_in}"] if report.stand_in else []),
        *(f"  {count:>9,}  {name.replace('_', ' ')}" for name, count in report.counts.items()),
        *(f"  Finding: {finding}" for finding in report.findings),
        *(f"  Undecided: {doubt}" for doubt in report.doubts),
    ]
