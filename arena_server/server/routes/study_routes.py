"""A study's link, and what its page asks for. It knows visitors by an id in the link, or by a cookie of its own."""

import asyncio
import hashlib
import time
from contextlib import suppress

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from arena_server.data.store.studies import Study
from arena_server.engine.scheduling.semaphore import Tenant, working_for
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.routes import identity
from arena_server.server.routes.http import arena_of, json_response, read_arguments
from arena_server.server.routes.page_routes import document, html_page, notice_page
from arena_server.server.studies.participation import Visitor
from arena_server.server.studies.recruiting import site_id_among
from arena_server.server.studies.waiting_room import LOOK_SECONDS
from arena_server.server.tools.arguments import Arguments, Identifier
from arena_server.server.tools.definition import Reply
from arena_server.server.tools.missed_boards import Steps, missed_boards
from arena_server.server.tools.study_commands import COMMANDS, study_state

_LONGEST_WAIT_SECONDS = 25


class _Look(Arguments):
    seen: Identifier | None = None  # The stamp of the state that the page has, to wait for another.


async def _study(request: Request) -> Study:
    return await asyncio.to_thread(arena_of(request).participation.study_at, request.path_params["token"])


def _secret(request: Request, study: Study) -> str | None:
    """The page repeats its link's query in each request."""
    if study.participant_param:
        return site_id_among(request.query_params.getlist(study.participant_param))
    return identity.person_secret(request, f"_{study.id}")


async def page(request: Request) -> Response:
    """It writes nothing and sets no cookie, so a link preview leaves no trace."""
    try:
        _secret(request, await _study(request))
    except ArenaError as error:
        return notice_page(request, error)
    return html_page(request, document("study.html"))


def _stamped_state(arena: Arena, visitor: Visitor) -> Reply:
    state = study_state(arena, visitor)
    stamp = hashlib.sha256(orjson.dumps(state)).hexdigest()[:32]
    return {"ok": True, "state": state, "stamp": stamp, "now": time.time()}


async def look(request: Request) -> Response:
    """The cookie comes before Agree, so that a double click or a lost reply cannot enrol someone twice."""
    given = _Look.parse(await read_arguments(request))
    assert isinstance(given, _Look)
    study = await _study(request)
    secret = _secret(request, study) or new_token("c")
    visitor = Visitor(study, secret, request.scope["base_url"], time.time())
    with working_for(Tenant(visitor.digest, "human")):
        response = json_response(await _state_other_than(arena_of(request), visitor, given.seen))
    if not study.participant_param:
        identity.remember_person(request, response, secret, f"_{study.id}")
    return response


async def _state_other_than(arena: Arena, visitor: Visitor, seen: str | None) -> Reply:
    participant = await asyncio.to_thread(arena.participation.find, visitor) if seen else None
    if participant is None:
        return await asyncio.to_thread(_stamped_state, arena, visitor)
    with arena.wakeups.listen(participant.table_id) as changed:
        reply = await asyncio.to_thread(_stamped_state, arena, visitor)
        # Read again only when woken: the many who wait on a busy server must not hold up their opponents.
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOK_SECONDS if reply["state"]["waiting_until"] else _LONGEST_WAIT_SECONDS):
                while reply["stamp"] == seen and not arena.wakeups.closing:
                    await changed.wait()
                    changed.clear()
                    reply = await asyncio.to_thread(_stamped_state, arena, visitor)
    return reply | {"now": time.time()}


async def _known_visitor(request: Request) -> Visitor:
    arrived_at, study = time.time(), await _study(request)
    if not (secret := _secret(request, study)):
        raise ArenaError(
            "forbidden", "This study needs a cookie to keep your place. Allow cookies and reload the page."
        )
    return Visitor(study, secret, request.scope["base_url"], arrived_at)


async def boards(request: Request) -> Response:
    arena, steps = arena_of(request), Steps.parse(await read_arguments(request))
    assert isinstance(steps, Steps)
    visitor = await _known_visitor(request)
    with working_for(Tenant(visitor.digest, "human")):
        caller = await asyncio.to_thread(arena.participation.caller, visitor)
        return json_response({"ok": True, **await asyncio.to_thread(missed_boards, arena, caller, steps)})


async def command(request: Request) -> Response:
    if request.path_params["name"] not in COMMANDS:
        raise ArenaError("not_found", f"A study's page can ask for: state, {', '.join(COMMANDS)}.")
    arena, chosen = arena_of(request), COMMANDS[request.path_params["name"]]
    arguments = chosen.arguments.parse(await read_arguments(request))
    visitor = await _known_visitor(request)

    def run() -> Reply:
        chosen.run(arena, visitor, arguments)
        return _stamped_state(arena, visitor)

    with working_for(Tenant(visitor.digest, "human")):
        return json_response(await asyncio.to_thread(run))


ROUTES: list[BaseRoute] = [
    Route("/study/{token}", page),
    Route("/api/study/{token}/state", look, methods=["POST"]),
    Route("/api/study/{token}/missed_boards", boards, methods=["POST"]),
    Route("/api/study/{token}/{name}", command, methods=["POST"]),
]
