"""`arena drill`."""

from typing import TYPE_CHECKING, Annotated

import typer

from arena_server.cli.common import FINDING, UNDECIDED, JsonOption, clear_errors, print_json, printable, require_among
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.bench.drills.report import Report

app = typer.Typer()

_MAX_ROUNDS = 1000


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
    with clear_errors(as_json=as_json):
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
                print(printable("\n".join(_lines(reports[name]))), flush=True)
    statuses = {report.status for report in reports.values()}
    if as_json:
        replies = {name: report.reply() for name, report in reports.items()}
        print_json({"ok": statuses == {"held"}, "seed": seed, "drills": replies})
    raise typer.Exit(FINDING if "failed" in statuses else UNDECIDED if "undecided" in statuses else 0)


def _lines(report: "Report") -> list[str]:
    return [
        report.status,
        *([f"  Stand-in: {report.stand_in}"] if report.stand_in else []),
        *(f"  {count:>9,}  {name.replace('_', ' ')}" for name, count in report.counts.items()),
        *(f"  Finding: {finding}" for finding in report.findings),
        *(f"  Undecided: {doubt}" for doubt in report.doubts),
    ]
