"""The page, and the links that lead to it."""

import asyncio
import html
from functools import cache

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from arena_server import assets
from arena_server.checks.paint import frame
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.routes import identity, static_files
from arena_server.server.routes.http import arena_of, json_response
from arena_server.server.routes.previews import is_preview


@cache
def document(name: str) -> str:
    return static_files.with_versioned_links((assets.WEB / name).read_text("utf-8"))


def html_page(request: Request, content: str, status: int = 200, *, has_form: bool = False) -> Response:
    socket_origin = request.scope["base_url"].replace("http", "ws", 1)
    forms = "'self'" if has_form else "'none'"
    # The boards' frames inherit this, so it allows their one script and inline styles. frame-src stops a board from
    # navigating its own frame.
    policy = (
        f"default-src 'none'; script-src 'self' {frame.script_source()}; style-src 'self' 'unsafe-inline'; "
        f"img-src 'self'; connect-src 'self' {socket_origin}; frame-src 'none'; frame-ancestors 'none'; "
        f"base-uri 'none'; form-action {forms}"
    )
    return HTMLResponse(content, status, headers={"Content-Security-Policy": policy})


def notice_page(request: Request, error: ArenaError) -> Response:
    """A refusal as a page, with the status and Retry-After that a program would get."""
    request.scope["error"] = error.code
    title = "The server is not available" if error.code == "unavailable" else "This link cannot be used"
    notice = document("notice.html").replace("{title}", title).replace("{message}", html.escape(error.message))
    response = html_page(request, notice, json_response(error.reply()).status_code)
    if "retry_after" in error.details:
        response.headers["Retry-After"] = str(error.details["retry_after"])
    return response


def is_visit(request: Request) -> bool:
    """Another site's image or frame comes without the cookie, and must not earn a new one that replaces it."""
    return request.method == "GET" and request.headers.get("sec-fetch-dest", "document") in ("document", "empty")


async def _known_secret(request: Request) -> str | None:
    """A cookie that no table knows is never adopted, since someone else could have planted it."""
    secret = identity.person_secret(request)
    return secret if await asyncio.to_thread(arena_of(request).tables.of_person, secret) else None


async def page(request: Request) -> Response:
    """Links to a game, a match or an invite are acted on by the page's script, which a link preview does not run."""
    response = html_page(request, document("index.html"))
    for token in request.app.state.addresses.origin_trials:
        response.headers.append("Origin-Trial", token)
    secret = await _known_secret(request)
    if is_visit(request):
        if secret is None:
            secret = new_token("c")
            try:
                await asyncio.to_thread(arena_of(request).tables.create, secret)
            except ArenaError as error:
                return notice_page(request, error)
        identity.remember_person(request, response, secret)
    return response


async def take_table(request: Request) -> Response:
    """A script takes the table with a bare GET. What looks like a preview is asked first, in case it is a person."""
    if is_preview(request.headers) and "take" not in request.query_params:
        return html_page(request, document("take-table.html"), has_form=True)
    response = RedirectResponse("/", 303)
    if is_visit(request):
        secret = await _known_secret(request) or new_token("c")
        try:
            arena, token = arena_of(request), request.path_params["token"]
            await asyncio.to_thread(arena.tables.seat_person, token, secret, arena.seating.check_may_take_table)
        except ArenaError as error:
            return notice_page(request, error)
        identity.remember_person(request, response, secret)
    return response


async def board_shell(_request: Request) -> Response:
    """As text, for the page to put in a sandboxed frame. It must never be a document of this origin."""
    return PlainTextResponse(frame.shell_document())


ROUTES: list[BaseRoute] = [
    *(Route(path, page) for path in ("/", "/data", "/audit", "/games/{id:path}", "/matches/{id}", "/join/{code}")),
    Route("/table/{token}", take_table),
    Route("/api/page/board-shell", board_shell),
    static_files.ROUTE,
]
