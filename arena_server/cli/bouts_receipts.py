"""`arena receipt`, `arena tape` and `arena docker`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_server.bouts.flags import EngineOption
from arena_server.cli.common import FINDING, Commands, printable
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.bouts.receipt_reader import StoredBout
    from arena_server.bouts.targets.container_engine import Engine

app = Commands()
docker = Commands(help="The containers and the image of `arena bout --target docker`.", no_args_is_help=True)
app.add_typer(docker, name="docker")

ReceiptArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A receipt of `arena bout` or of mcp-arcade.")]
TrialOption = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Which trial, from 0. Default: the one at the receipt's top.")
]


def _trial(evidence: "StoredBout", chosen: int | None) -> int:
    if chosen is not None and chosen >= len(evidence.trials):
        raise ArenaError("invalid_arguments", f"--trial must be from 0 to {len(evidence.trials) - 1}.")
    return evidence.shown if chosen is None else chosen


@app.command()
def receipt(
    file: ReceiptArgument,
    timeline: Annotated[bool, typer.Option("--timeline", help="Print a row for each event, and no score.")] = False,
    score: Annotated[bool, typer.Option("--score", help="After the timeline, print the result.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="After it, print containers, seats and stderr.")] = False,
    trial: TrialOption = None,
) -> None:
    """Print a bout's receipt, with its scores worked out again. Exits with 1 if the receipt claimed others."""
    from arena_server.bouts.receipt_reader import load_receipt
    from arena_server.bouts.rejudge import rejudge
    from arena_server.bouts.tape import tape_of
    from arena_server.cli import bouts_output

    reviewed = rejudge(load_receipt(file))
    evidence, shown = reviewed.stored, _trial(reviewed.stored, trial)
    if timeline or score or verbose or trial is not None:
        bouts_output.print_timeline(tape_of(evidence, shown), evidence, shown)
        if verbose:
            bouts_output.print_details(evidence.trials[shown])
        if score:
            bouts_output.print_verdicts(reviewed.trials, shown, None)
    else:
        print(json.dumps(reviewed.corrected, indent=1))
    if reviewed.differences:
        details = [] if timeline and not score else reviewed.differences
        for line in ("arena: what this receipt claims does not follow from its wire.", *details):
            print(bouts_output.sanitized(line), file=sys.stderr)
        raise typer.Exit(FINDING)


@app.command()
def tape(
    file: ReceiptArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print it.")] = None,
    trial: TrialOption = None,
) -> None:
    """Make a receipt's tape, which the page plays. It has the events, and no score."""
    from dataclasses import asdict

    from arena_server.bouts.receipt_reader import load_receipt, stored_bout_of
    from arena_server.bouts.tape import tape_of
    from arena_server.cli.bouts_output import write_json

    evidence = stored_bout_of(load_receipt(file))
    made = asdict(tape_of(evidence, _trial(evidence, trial)))
    if output is None:
        print(json.dumps(made, indent=1))
        return
    if output.exists() and output.samefile(file):
        raise ArenaError("invalid_arguments", "The tape would replace its receipt. Give it another name.")
    write_json(output, made)
    print(f"The tape is in {output}. To play it, press Tapes on the page.")


@contextmanager
def _engine(chosen: str | None) -> Iterator["Engine"]:
    from arena_server.bouts.limits import AtomError
    from arena_server.bouts.targets.container_engine import Engine

    try:
        yield Engine(chosen)
    except AtomError as fault:
        raise ArenaError("unavailable", str(fault)) from None


@docker.command()
def leftovers(engine: EngineOption = None) -> None:
    """List the containers of bouts that are still there. Exits with 1 if there are any."""
    with _engine(engine) as found:
        names = found.leftovers()
    if not names:
        print("No container is left.")
        return
    print(printable("\n".join(names)))
    print(f"If no bout is running, remove these with `{found.name} rm --force`.", file=sys.stderr)
    raise typer.Exit(FINDING)


@docker.command()
def build_fixture(engine: EngineOption = None) -> None:
    """Build the fixture's image, and print its id. The engine may pull a Python image for it."""
    with _engine(engine) as found:
        print(found.build_fixture())


@docker.command()
def rm_fixture(engine: EngineOption = None) -> None:
    """Remove the fixture's image."""
    from arena_server.bouts.targets.container_engine import fixture_image

    with _engine(engine) as found:
        if found.image_id(fixture_image()):
            found.require("rmi", fixture_image())
