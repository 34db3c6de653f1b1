"""The manual, for agents and other programs."""

import asyncio

import orjson
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from arena_server.errors import ArenaError
from arena_server.server.routes import manual

# All else goes as plain text, so that an example's HTML never becomes a document of this origin.
_MEDIA_TYPES = {".md": "text/markdown", ".json": "application/json", ".png": "image/png"}


async def llms_txt(request: Request) -> Response:
    return PlainTextResponse(await asyncio.to_thread(manual.llms_txt, request.scope["base_url"]))


async def index(request: Request) -> Response:
    listed = await asyncio.to_thread(manual.index, request.scope["base_url"])
    return Response(orjson.dumps(listed), media_type="application/json")


async def file(request: Request) -> Response:
    if (path := (await asyncio.to_thread(manual.files)).get(request.path_params["path"])) is None:
        problem = "The manual has no such page. GET /docs/index.json lists them."
        if request.path_params["path"].partition("/")[0] == "proof":
            problem += " The sample receipts and tapes are in the repository's docs/proof, and are not installed."
        raise ArenaError("not_found", problem)
    return FileResponse(path, media_type=_MEDIA_TYPES.get(path.suffix, "text/plain"))


ROUTES = [Route("/llms.txt", llms_txt), Route("/docs/index.json", index), Route("/docs/{path:path}", file)]
