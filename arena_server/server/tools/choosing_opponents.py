"""The opponents that a person is offered on the page. Each has been found able to play the game."""

import asyncio
from collections.abc import Iterable, Iterator

from arena_server.agents.registry import RANDOM
from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.data.ratings.bradley_terry import AVERAGE
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import InEnvironment
from arena_server.server.tools.definition import Reply, ToolList

COMMANDS = ToolList()

_SEARCH_LEVELS = ("mcts:easy", "mcts", "mcts:hard")


def _able(arena: Arena, caller: Caller, edition: Edition, words: Iterable[str]) -> Iterator[str]:
    game = arena.library.playable(edition)
    for word in words:
        try:
            agent = arena.opponents.parse(word, edition.id, caller.table.id)
            arena.opponents.check(agent, game, edition.spec, game.meta.usual_seat_count)
        except ArenaError as error:
            if error.code != "invalid_arguments":
                raise
        else:
            yield word


def _searches(edition: Edition) -> tuple[str, ...]:
    """Random playouts make a poor partner, so a cooperative game's own bot is the only one worth offering."""
    has_partner = edition.utility == "cooperative" and edition.meta and edition.meta.has_house_bot
    return () if has_partner else _SEARCH_LEVELS


@COMMANDS.tool()
def list_bots(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    edition = arena.library.find(caller.table, arguments.environment)
    return {"bots": list(_able(arena, caller, edition, (RANDOM.name, "house", *_searches(edition))))}


@COMMANDS.tool()
def usual_bot(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """Search in another library's game is slow, so there it is the easy level."""
    edition = arena.library.find(caller.table, arguments.environment)
    return {
        "bot": next(
            _able(arena, caller, edition, ("house", "mcts:easy" if edition.is_foreign else "mcts", RANDOM.name))
        )
    }


@COMMANDS.tool()
async def opponent_of_my_level(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """The bot, policy or model whose rating is nearest the person's. With none rated, it is the usual bot."""
    edition = await asyncio.to_thread(arena.library.find, caller.table, arguments.environment)
    tables = await asyncio.to_thread(arena.tables.siblings, caller.table)
    try:
        rows = (await arena.ladder_threads.run(arena.ladders.of, edition.id, tables))["rows"]
    except ArenaError as error:
        if error.code != "not_found":  # Nobody has played another library's game yet.
            raise
        rows = []
    rated = [row for row in rows if row["rating"] is not None and row["matches"]]
    own = next((row["rating"] for row in rated if row["own"] and row["kind"] == "human"), None)
    rated.sort(key=lambda row: (row["rank"] is None, abs(row["rating"] - (AVERAGE if own is None else own))))
    ratings = {word: row["rating"] for row in rated if (word := _seat_word(row))}
    nearest = await asyncio.to_thread(next, _able(arena, caller, edition, ratings), None)
    bot = nearest or (await asyncio.to_thread(usual_bot, arena, caller, arguments))["bot"]
    return {"bot": bot, "rating": ratings.get(bot), "own_rating": own}


def _seat_word(row: Reply) -> str | None:
    words = {"bot": row["name"], "policy": f"policy:{row['name']}", "model": row["player_id"]}
    return words.get(row["kind"])
