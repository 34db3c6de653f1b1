"""The least that a JSON route can be, on the same web server as ours. Run as a script."""

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena_server.server.routes.serving import listen


async def _echo(request: Request) -> Response:
    return JSONResponse({"ok": True, **await request.json()})


if __name__ == "__main__":
    listener = listen("127.0.0.1", 0)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    app = Starlette(routes=[Route("/api/tools/{name}", _echo, methods=["POST"])])
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning", proxy_headers=False)).run([listener])
