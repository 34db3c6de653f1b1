"""`arena selfplay` and `tournament`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from arena_server.cli.common import Commands, GameArgument, JsonOption, ModelsOption, Storage
from arena_server.errors import ArenaError

app = Commands()

_BOTS = "random, house, mcts, mcts:easy, mcts:hard, cfr, llm:<name>, policy:<name>, or a .py or .js file"
_OUTPUT = "A .jsonl, .jsonl.gz or .parquet file."

SeedOption = Annotated[str | None, typer.Option(help="Any text. The same seed gives the same matches.")]
WorkersOption = Annotated[int | None, typer.Option(min=1, max=256, help="Default: one for each core.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


class _OptionalAddress(TyperCommand):
    """Typer has no option whose value may be left out, as that of `--ray` may."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for place, (word, following) in enumerate(zip(args, [*args[1:], ""], strict=False)):
            if word == "--ray" and not re.fullmatch(r"auto|local|ray://.+|.+:\d+", following):
                args[place] = "--ray=local"
        return super().parse_args(ctx, args)


@app.command(cls=_OptionalAddress)
def selfplay(
    storage: Storage,
    game: GameArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)],
    episodes: Annotated[int, typer.Option(min=1, help="How many matches.")] = 100,
    seats: Annotated[str | None, typer.Option(help=f"One for each seat, with commas between: {_BOTS}.")] = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    engine: Annotated[Literal["quickjs", "v8"], typer.Option(help="v8 is faster, and needs the v8 extra.")] = "quickjs",
    ray: Annotated[
        str | None,
        typer.Option(metavar="[ADDRESS]", help="Play on a Ray cluster, or on a new local one. -o is then a folder."),
    ] = None,
    shard_format: Annotated[
        Literal["jsonl", "parquet"] | None, typer.Option("--format", help="Of the shards. Default: jsonl.")
    ] = None,
    shard_size: Annotated[int | None, typer.Option(min=1, help="Matches in each shard.")] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
    models: ModelsOption = None,
) -> None:
    """Play bots or models against each other, and write the matches to a file. Exits with 1 if the game broke."""
    from arena_server.cli.selfplay_running import RayOptions, Run

    if not ray and (shard_format or shard_size):
        raise ArenaError("invalid_arguments", f"--format and --shard-size are for --ray. Without it, -o is: {_OUTPUT}")
    kind = shard_format or ("parquet" if output.suffix == ".parquet" else "jsonl")
    places = (storage.url, storage.models_file(models), output)
    run = Run(
        game,
        *places,
        force,
        workers,
        as_json,
        engine,
        RayOptions(ray, kind, shard_size) if ray else None,
        storage.folder,
    )
    raise typer.Exit(run.selfplay(seats, episodes, seed))


@app.command()
def tournament(
    storage: Storage,
    game: GameArgument,
    entrants: Annotated[str, typer.Option(help=f"Two or more, with commas between: {_BOTS}.")] = "random,mcts",
    deals: Annotated[int, typer.Option(min=1, help="Each deal is played by every line-up.")] = 20,
    players: Annotated[int | None, typer.Option(help="How many seats, for a game that allows a range.")] = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
    models: ModelsOption = None,
) -> None:
    """Rate bots or models against each other, with seats swapped over the same deals."""
    from arena_server.cli.selfplay_running import Run

    run = Run(
        game, storage.url, storage.models_file(models), output, force, workers, as_json, data_folder=storage.folder
    )
    raise typer.Exit(run.tournament(entrants, deals, players, seed))
