"""Proofs, and the keys that they are checked with."""

import asyncio
import re

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena_server.data.proofs.trust import KEYS_PATH
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.routes.http import arena_of


def _attachment(proof: str, name: str) -> Response:
    disposition = f'attachment; filename="{re.sub(r"[^A-Za-z0-9_-]", "_", name)}.proof.json"'
    return Response(proof + "\n", media_type="application/json", headers={"Content-Disposition": disposition})


async def signing_keys(request: Request) -> Response:
    jwks = await asyncio.to_thread(arena_of(request).keyring.jwks)
    return Response(orjson.dumps(jwks), media_type="application/jwk-set+json")


async def audit_proof(request: Request) -> Response:
    """As with a finished match, the unguessable id is the permission."""
    audit_id = request.path_params["id"]
    if proof := await asyncio.to_thread(arena_of(request).store.audits.document, audit_id, "proof"):
        return _attachment(proof, f"audit-{audit_id[:9]}")
    raise ArenaError("not_found", "No signed audit has that id. One that is unfinished or inconclusive has no proof.")


def _published_proof(arena: Arena, environment_id: str, wanted: str | None) -> Response:
    if wanted is not None and not re.fullmatch(r"[0-9]{1,9}", wanted):
        raise ArenaError("invalid_arguments", "revision must be a number. Leave it out for the newest.")
    environment = arena.store.environments.get(environment_id)
    number = environment and environment.public_revision and int(wanted or environment.public_revision)
    revision = arena.store.environments.revision(environment_id, number) if number else None
    if revision and revision.is_public and (proof := arena.store.game_proofs.get(environment_id, revision.revision)):
        return _attachment(proof, f"{environment_id}-{number}")
    raise ArenaError(
        "not_found", "There is no such proof. A game has one from when it is confirmed until it is withdrawn."
    )


async def game_proof(request: Request) -> Response:
    wanted = request.query_params.get("revision")
    return await asyncio.to_thread(_published_proof, arena_of(request), request.path_params["id"], wanted)


ROUTES = [
    Route(KEYS_PATH, signing_keys),
    Route("/api/proofs/audits/{id}", audit_proof),
    Route("/api/proofs/games/{id}", game_proof),
]
