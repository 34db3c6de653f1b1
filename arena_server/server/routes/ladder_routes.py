"""A game's ladder over HTTP."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena_server.errors import ArenaError
from arena_server.server.routes import identity
from arena_server.server.routes.http import arena_of, json_response


async def ladder(request: Request) -> Response:
    """A published game's is open to anyone. A key adds its table's drafts, and marks its players."""
    query = request.query_params
    if [name for name, _ in query.multi_items()] != ["environment"] or not query["environment"]:
        raise ArenaError("invalid_arguments", "Pass one game's id and nothing else, as in ?environment=kuhn_poker.")
    operator = identity.is_operator(request)
    has_table = "authorization" in request.headers and not operator
    tables = [(await identity.bearer_caller(request)).table] if has_table else []
    arena = arena_of(request)
    found = await arena.ladder_threads.run(arena.ladders.of, query["environment"], tables, operator=operator)
    return json_response({"ok": True, **found})


ROUTES = [Route("/api/ladder", ladder)]
