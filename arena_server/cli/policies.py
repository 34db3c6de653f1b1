"""`arena policy`: the operator's own policies, and the review of visitors' names."""

from typing import Annotated

import typer

from arena_server.cli.common import Commands, JsonOption, Storage, escaped, print_json

app = Commands(name="policy", help="Add, list and remove the programs that can take a seat.", no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="Its seat word is policy:NAME.")]
GameOption = Annotated[str, typer.Option("--environment", metavar="GAME", help="The id of the game that it plays.")]


@app.command()
def add(
    storage: Storage,
    name: NameArgument,
    place: Annotated[str, typer.Argument(metavar="FILE_OR_URL", help="A .py file, a .js file or an http(s) address.")],
    game: GameOption,
    python: Annotated[str | None, typer.Option(metavar="PATH", help="The interpreter. Default: this one.")] = None,
    move_seconds: Annotated[float, typer.Option(min=0.1, max=100, help="For a move, of Python or a URL.")] = 10,
    load_seconds: Annotated[float, typer.Option(min=0.1, max=3600, help="For Python's imports and weights.")] = 120,
    as_json: JsonOption = False,
) -> None:
    """Add a policy, or a new version of one, once it has played trial matches."""
    from arena_server.cli.policies_running import add_policy

    added = add_policy(storage, game, name, place, python, move_seconds=move_seconds, load_seconds=load_seconds)
    if as_json:
        print_json({"ok": True, **added})
        return
    trial = added["trial"]
    result = "" if trial["mean_return"] is None else f", for a mean return of {trial['mean_return']:+.2f}"
    print(f"Added version {added['version']} of {added['seat']} to {added['environment']}.")
    print(
        f"In its trial it made {trial['moves']:,} moves and finished {trial['matches']} matches against random{result}."
    )
    if added["files"]:
        print(f"These are part of this version, and must not change: {escaped(', '.join(added['files']))}")


@app.command("list")
def list_policies(
    storage: Storage,
    game: Annotated[str | None, typer.Option("--environment", metavar="GAME", help="Default: all games.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the policies in use, and the visitors' names that wait for your review."""
    from arena_server.cli.policies_running import listed_policies

    found = listed_policies(storage, game)
    if as_json:
        print_json({"ok": True, "policies": found})
        return
    for one in found:
        facts = f"version {one['version']}, {one['code_hash'][:12]}, {one['kind']}, by the {one['by']}, {one['status']}"
        print(escaped(f"{one['environment']}  {one['seat']}  {facts}" + (f". {one['note']}" if one["note"] else "")))
    if not found:
        print("There is no policy. `arena policy add` adds one.")


@app.command()
def remove(
    storage: Storage,
    name: NameArgument,
    game: Annotated[str | None, typer.Option("--environment", metavar="GAME", help="If several games have it.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Take a policy out of new matches. Live matches and studies keep it. A visitor's name leaves the ladder too."""
    _decide(storage, game, name, "removed", None, as_json=as_json)


@app.command()
def accept(storage: Storage, name: NameArgument, game: GameOption, as_json: JsonOption = False) -> None:
    """Let everyone see and play a visitor's policy under its name."""
    _decide(storage, game, name, "accepted", None, as_json=as_json)


@app.command()
def refuse(
    storage: Storage,
    name: NameArgument,
    game: GameOption,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Its owner and their agent will read this.")],
    as_json: JsonOption = False,
) -> None:
    """Keep a visitor's policy to its own table."""
    _decide(storage, game, name, "refused", reason, as_json=as_json)


def _decide(storage: Storage, game: str | None, name: str, status: str, reason: str | None, *, as_json: bool) -> None:
    from arena_server.cli.policies_running import decide_on

    environment = decide_on(storage, game, name, status, reason)
    if as_json:
        print_json({"ok": True, "environment": environment, "name": name, "status": status})
    else:
        print(f"{status.capitalize()} policy:{name} at {environment}.")
