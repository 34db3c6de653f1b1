"""The page's WebSocket. The server sends the whole page state when it changes, and asks the page to paint."""

import asyncio
import itertools
import time
from contextlib import suppress
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from arena_server import limits
from arena_server.data.callers import Caller
from arena_server.engine.scheduling.semaphore import Tenant, working_for
from arena_server.errors import ArenaError
from arena_server.server.routes import identity
from arena_server.server.routes.http import arena_of
from arena_server.server.routes.page_state import Window, page_state
from arena_server.wakeups import GALLERY, environment_topic

_RELOAD = 4401  # The cookie is unknown, or now belongs with another table.
_BAD_MESSAGE = 1008
_TRY_LATER = 1013
_REASONS = {_BAD_MESSAGE: f"Send a JSON object that the page would, nested at most {limits.REQUEST_NESTING} levels."}


class _Incoming(BaseModel):
    sync: int | None = None  # Asks for the state as of now, marked with this number.
    window: Window | None = None
    painted: int | None = None  # Answers the request with this number.
    paint: Any = None


class _Connection:
    def __init__(self, socket: WebSocket, caller: Caller, window: Window) -> None:
        self._socket = socket
        self._arena = arena_of(socket)
        self._table_id = caller.table.id
        self._window = window
        self._sync = 0
        self._changed = asyncio.Event()
        self._paints: dict[int, asyncio.Future[Any]] = {}
        self._paint_numbers = itertools.count(1)

    async def run(self) -> int:
        """Returns the code to close with."""
        await self._keep_to_rate()
        with self._arena.painter.offer(self._table_id, self._paint), working_for(Tenant(self._table_id, "human")):
            tasks = [asyncio.create_task(self._push()), asyncio.create_task(self._listen())]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                return done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _push(self) -> int:
        sent: tuple[int, bytes] | None = None
        topics = [self._table_id]
        while True:
            with self._arena.wakeups.listen(*topics, event=self._changed):
                self._changed.clear()
                sync = self._sync
                caller = await identity.page_caller(self._socket, "human_ui")
                if caller.table.id != self._table_id:
                    return _RELOAD
                state = await asyncio.to_thread(page_state, self._arena, caller, self._window)
                # A push that changed nothing would still tell the person when a hidden move was made.
                if (current := (sync, orjson.dumps(state))) != sent:
                    sent = current
                    await self._send({"sync": sync, "now": time.time(), "state": orjson.Fragment(current[1])})
                if (needed := [self._table_id, *_topics_of(state)]) == topics:
                    await self._changed.wait()
                topics = needed

    async def _listen(self) -> int:
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            try:
                message = _Incoming.model_validate_json(received.get("text") or "")
            except ValidationError:
                break
            if (waiting := self._paints.get(message.painted or 0)) and not waiting.done():
                waiting.set_result(message.paint)
            if message.sync is not None:
                self._sync, self._window = message.sync, message.window or self._window
                self._changed.set()
            await self._keep_to_rate()
        return _BAD_MESSAGE

    async def _keep_to_rate(self) -> None:
        """A socket that asks too often is slowed and not refused, so that its page stays live."""
        while wait := self._arena.admission.calls.take((self._table_id, "socket")):  # noqa: ASYNC110
            await asyncio.sleep(wait)

    async def _paint(self, request: dict[str, Any]) -> Any:
        number = next(self._paint_numbers)
        answer = self._paints[number] = asyncio.get_running_loop().create_future()
        try:
            await self._send({"paint": number, **request})
            return await answer
        except (WebSocketDisconnect, RuntimeError):
            return None
        finally:
            del self._paints[number]

    async def _send(self, message: dict[str, Any]) -> None:
        await self._socket.send_text(orjson.dumps(message).decode())


def _topics_of(state: dict[str, Any]) -> list[str]:
    if state["screen"] in ("data", "audit"):
        return []
    if state["screen"] == "gallery":
        return [GALLERY]
    return [environment_topic(state.get("match", state)["environment"]["id"])]


async def _serve(socket: WebSocket) -> int:
    caller, sockets = await identity.page_caller(socket, "human_ui"), arena_of(socket).admission.sockets
    try:  # In the address, so that even the first state is of the tab's own screen.
        window = Window.model_validate_json(socket.query_params.get("window", "{}"))
    except ValidationError:
        return _BAD_MESSAGE
    sockets.open(caller.table.id, "Close one.")
    try:
        return await _Connection(socket, caller, window).run()
    finally:
        sockets.close(caller.table.id)


async def page_socket(socket: WebSocket) -> None:
    await socket.accept()
    reason = None
    try:
        code = await _serve(socket)
    except identity.UnknownSecretError:
        code = _RELOAD
    except ArenaError as error:
        code, reason = _TRY_LATER, error.message if error.code == "rate_limited" else None
    except WebSocketDisconnect:
        return
    with suppress(WebSocketDisconnect, RuntimeError):  # The page closed first.
        await socket.close(code, reason or _REASONS.get(code))


ROUTES = [WebSocketRoute("/api/page/socket", page_socket)]
