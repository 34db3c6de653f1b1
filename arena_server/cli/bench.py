"""`arena bench`."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_server.cli.common import JsonOption, clear_errors, print_json, require_among
from arena_server.errors import how_to_install

if TYPE_CHECKING:
    from arena_server.bench.measure import Figure

app = typer.Typer()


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
    """Measure our speed beside each peer's, in one run. All of it takes about ten minutes."""
    from arena_server.bench.measure import Bench
    from arena_server.bench.suite import BENCHMARKS, machine

    figures, skipped, ran_on = [], {}, machine()

    def say(text: str) -> None:
        if not as_json:
            print(text, flush=True)

    with clear_errors(as_json=as_json):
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
