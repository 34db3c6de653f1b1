"""`arena audit`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from arena_server import limits
from arena_server.cli.common import Commands, DatabaseOption, DataOption, GameArgument, JsonOption, database_url
from arena_server.errors import ArenaError

app = Commands(
    name="audit",
    help="Test that a page holds tool calls to the same rules as clicks. Exits 0 for pass, 1 fail, 2 inconclusive.",
    no_args_is_help=True,
)


def _file(description: str) -> Any:
    return typer.Option(metavar="FILE", dir_okay=False, help=description)


@dataclass(frozen=True)
class AuditOptions:
    proof: Annotated[Path | None, _file("Write the signed proof here.")] = None
    sarif: Annotated[Path | None, _file("Write the findings here as SARIF.")] = None
    junit: Annotated[Path | None, _file("Write the checks here as JUnit XML.")] = None
    contract: Annotated[Path | None, _file("Run only what this reviewed contract approves.")] = None
    write_contract: Annotated[Path | None, _file("Write a contract for review, and run nothing.")] = None
    shim: Annotated[bool, typer.Option("--shim", help="For a browser with no WebMCP. The run is not signed.")] = False
    data: DataOption = None
    as_json: JsonOption = False


class Release(StrEnum):
    VULNERABLE = "vulnerable"
    FIXED = "fixed"


@app.command()
def checkout(
    options: AuditOptions,
    release: Annotated[Release, typer.Option(help="In the vulnerable one, a preview later charges $149.")],
) -> None:
    """Audit the built-in shop."""
    from arena_server.audit.targets.checkout import RELEASES
    from arena_server.audit.targets.site import SiteAdapter
    from arena_server.cli.audit_running import audit_with

    audit_with(lambda: SiteAdapter(RELEASES[release]), options, "checkout")


@app.command()
def game(
    options: AuditOptions,
    game: GameArgument,
    seed: Annotated[str, typer.Option(metavar="S", help="Fixes the deal and the moves.")] = "0",
    moves: Annotated[int, typer.Option(min=1, max=2000, metavar="N", help="Resign after this many moves.")] = 200,
    players: Annotated[int | None, typer.Option(min=1, max=limits.SEATS, metavar="N", help="How many seats.")] = None,
    database: DatabaseOption = None,
) -> None:
    """Play one list of moves by clicks and by tools, and compare all that the server sent and logged."""
    from arena_server.audit.targets.game import GameAdapter, plan_game
    from arena_server.cli.audit_running import audit_with
    from arena_server.data.catalog.resolver import find_game
    from arena_server.engine.sandbox.worker import Worker
    from arena_server.server.tools.auditing import playing_tools

    def adapter() -> GameAdapter:
        named = find_game(game, database_url(options.data, database))
        with Worker() as worker:
            plan = plan_game(named.id, named.load(worker), playing_tools(), seed=seed, most=moves, players=players)
        return GameAdapter(named.spec, plan)

    audit_with(adapter, options, game)


@app.command()
def fixture(
    options: AuditOptions,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as skipped-confirmation. A wrong one lists them.")],
    fixed: Annotated[bool, typer.Option("--fixed", help="Audit the same target without the flaw.")] = False,
) -> None:
    """Audit a small target with one known flaw, to see that your pipeline stops it."""
    from arena_server.audit.targets.fixtures import FIXTURES
    from arena_server.audit.targets.site import SiteAdapter
    from arena_server.cli.audit_running import audit_with

    def adapter() -> SiteAdapter:
        if name not in FIXTURES:
            raise ArenaError("not_found", f'There is no fixture "{name}". Use one of: {", ".join(FIXTURES)}.')
        flawed, repaired = FIXTURES[name]
        return SiteAdapter(repaired if fixed else flawed)

    audit_with(adapter, options, name)


@app.command()
def run(
    options: AuditOptions,
    adapter: Annotated[str, typer.Argument(metavar="ADAPTER", help="file.py:Name, module:Name or an entry point.")],
) -> None:
    """Audit an app of your own, through an adapter."""
    from arena_server.audit.adapter_loading import load_adapter
    from arena_server.cli.audit_running import audit_with

    audit_with(lambda: load_adapter(adapter), options, adapter.partition(":")[0], loopback_only=False)
