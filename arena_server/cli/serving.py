"""`arena serve`, `mcp` and `copy-store`."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from arena_server.cli.common import Commands, JsonOption, ModelsOption, Storage, log_to_stderr, print_json

app = Commands()

_DAY_SECONDS = 24 * 3600


@app.command()
def serve(
    storage: Storage,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The address that visitors use. It makes the server a shared one."),
    ] = None,
    operator_token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Holds the operator's token. Default: ARENA_OPERATOR_TOKEN."),
    ] = None,
    trusted_proxy: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="Trust its X-Forwarded-For. Repeatable. Default when shared: loopback."),
    ] = None,
    origin_trial: Annotated[
        list[str] | None,
        typer.Option(metavar="TOKEN", help="A browser's origin-trial token, which turns WebMCP on. Repeatable."),
    ] = None,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Change a limit, or lift it with none. Repeatable.")
    ] = None,
    gallery: Annotated[
        Literal["review", "open"] | None,
        typer.Option(help="Whether a new game waits for the operator. Default: review when shared, otherwise open."),
    ] = None,
    watch: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, metavar="DIR", help="Offer the .js games here, reloaded on save."),
    ] = None,
    abandon_after: Annotated[
        float, typer.Option(min=1, metavar="SECONDS", help="End a match in which nobody has moved for this long.")
    ] = _DAY_SECONDS,
    models: ModelsOption = None,
    league: Annotated[bool, typer.Option("--league", help="Play rated matches between policies in idle time.")] = False,
    league_cpu: Annotated[
        float, typer.Option(min=0.01, max=1, metavar="SHARE", help="The league's share of one core.")
    ] = 0.25,
    league_disk: Annotated[
        float, typer.Option(min=0.01, max=1e9, metavar="MIB", help="The most that its matches' rows may take.")
    ] = 200,
    log_format: Annotated[
        Literal["text", "json"] | None, typer.Option(help="Default: json when shared, otherwise text.")
    ] = None,
    log_level: Annotated[
        Literal["info", "warning", "error"] | None,
        typer.Option(help="info logs each request, and is the default when shared."),
    ] = None,
) -> None:
    """Run the server: the page, the tools and the store."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Until there is a server to stop.
    import asyncio
    from importlib.metadata import version

    from arena_server.agents.llm.config import load_models
    from arena_server.data.store.urls import shown
    from arena_server.garbage_collection import collect_as_usual
    from arena_server.open_files import raise_open_file_limit
    from arena_server.server.arena import Arena
    from arena_server.server.authoring.watch import hide_watched_games
    from arena_server.server.limits.quotas import Quotas
    from arena_server.server.matches.league import LeagueBudget
    from arena_server.server.routes.addresses import checked_addresses
    from arena_server.server.routes.logs import log_event, start_logging
    from arena_server.server.routes.operator_token import chosen_token, operator_token
    from arena_server.server.routes.serving import ArenaServer, listen
    from arena_server.server.routes.sharing import check_sharing

    async def run() -> None:
        addresses = checked_addresses(host, public_url, trusted_proxy or (), origin_trial or ())
        url = storage.url
        token = chosen_token(operator_token_file)
        start_logging(log_format, log_level, shared=addresses.shared, operator_token=token)
        check_sharing(addresses, port, token)
        quotas = Quotas.parse(limit or [], shared=addresses.shared)
        raise_open_file_limit()
        with listen(host, port) as listener:
            arena = Arena(
                url,
                storage.folder,
                abandon_after_seconds=abandon_after,
                watch=watch,
                operator_token=token or operator_token(storage.folder),
                models=load_models(storage.models_file(models)),
                quotas=quotas,
                review_games=gallery == "review" if gallery else addresses.shared,
                league=LeagueBudget(league_cpu, round(league_disk * 2**20)) if league else None,
            )
            hide_watched_games(arena.store.environments)
            server = ArenaServer(arena, addresses, listener)
            server.stop_on_signals()
            arena.store.database.remember_url(server.url)
            serving = await server.start()
            collect_as_usual()
            log_event("started", url=server.url, version=version("arena-server"), shared=addresses.shared)
            where = shown(url) if storage.database else storage.folder
            behind = "" if server.own_url == server.url else f" (it listens on {server.own_url})"
            print(f"ArenaMCP is at {server.url}{behind}\nData is in {where}. Ctrl-C stops.", flush=True)
            await serving
            log_event("stopped")

    with suppress(KeyboardInterrupt):
        asyncio.run(run())


@app.command()
def mcp(
    storage: Storage,
    server: Annotated[
        str | None,
        typer.Option(
            envvar="ARENA_SERVER",
            metavar="URL",
            help="A running server, or a table's MCP address from its page. Default: start a server.",
        ),
    ] = None,
    models: ModelsOption = None,
) -> None:
    """Serve the tools over stdio, for MCP clients that cannot use HTTP."""
    import asyncio

    from arena_server.agents.llm.config import load_models
    from arena_server.server.routes import stdio

    async def run() -> None:
        if server:
            await stdio.serve_remote(server)
        else:
            offered = load_models(storage.models_file(models))
            await stdio.serve_own(storage.url, storage.folder, _DAY_SECONDS, offered)

    log_to_stderr()
    with suppress(KeyboardInterrupt):
        asyncio.run(run())


@app.command()
def copy_store(
    storage: Storage,
    target: Annotated[str, typer.Argument(metavar="URL", help="A new database: postgresql://… or sqlite:///…")],
    as_json: JsonOption = False,
) -> None:
    """Copy the whole store into another database, such as from SQLite into PostgreSQL. Stop the server first."""
    from arena_server.data.store import Store
    from arena_server.data.store.copying import copy_store
    from arena_server.data.store.reading import reading_store
    from arena_server.data.store.urls import shown

    source = storage.url
    with reading_store(source) as old, closing(Store(target)) as new:
        rows = copy_store(old.database, new.database)
    if as_json:
        print_json({"ok": True, "rows": rows})
    else:
        print(f"Copied {rows['matches']:,} matches with {rows['steps']:,} steps into {shown(target)}.")
