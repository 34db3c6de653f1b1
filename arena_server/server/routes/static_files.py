"""The page's scripts and styles. A page load asks for some 70, so they are served from memory and cached by browsers.

A document links to them under a hash of them all, so a browser never mixes the files of two releases.
"""

import hashlib
from functools import cache

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, request_response

from arena_server import assets

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_KEPT = {"Cache-Control": "max-age=31536000, immutable"}


@cache
def _files() -> dict[str, tuple[bytes, str]]:
    paths = sorted(path for path in assets.WEB.rglob("*") if path.suffix in _MEDIA_TYPES and path.is_file())
    return {path.relative_to(assets.WEB).as_posix(): (path.read_bytes(), _MEDIA_TYPES[path.suffix]) for path in paths}


@cache
def _version() -> str:
    return hashlib.sha256(repr(_files()).encode()).hexdigest()[:16]


def with_versioned_links(document: str) -> str:
    return document.replace('="/static/', f'="/static/@{_version()}/')


async def _file(request: Request) -> Response:
    """Another version's address gets this version's file, uncached. That happens while servers are being upgraded."""
    if request.method not in ("GET", "HEAD"):
        raise HTTPException(405)
    path = request.scope["path"].removeprefix("/static/")
    version, _, name = path[1:].partition("/") if path.startswith("@") else ("", "", path)
    if (found := _files().get(name)) is None:
        raise HTTPException(404)
    content, media_type = found
    return Response(content, media_type=media_type, headers=_KEPT if version == _version() else None)


ROUTE = Mount("/static", request_response(_file))
