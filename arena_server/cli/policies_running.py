"""The work of `arena policy`, with no server running."""

from contextlib import closing
from typing import Any

from arena_server.agents.policies.reading import checked_name, read_policy
from arena_server.cli.common import Storage
from arena_server.data.catalog.resolver import find_game, is_file
from arena_server.data.policies.catalog import PolicyCatalog, summary_of
from arena_server.data.policies.trial import require_passed, try_policy
from arena_server.data.store import Store
from arena_server.data.store.reading import open_existing
from arena_server.data.store.urls import store_exists
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError


def add_policy(
    storage: Storage, game: str, name: str, place: str, python: str | None, **seconds: float
) -> dict[str, Any]:
    if is_file(game):
        raise ArenaError("invalid_arguments", f"Run `arena publish {game}` first, and give the id that it prints.")
    named = find_game(game, storage.url)
    with closing(Store(storage.url)) as store:
        catalog = PolicyCatalog(store.policies, storage.folder)
        code = read_policy(place, checked_name(name), python, log=catalog.log_of(named.id, name), **seconds)
        try:
            require_passed(trial := try_policy(code, named.spec))
        except GameError as error:
            raise ArenaError("game_error", f"{named.id} does not load: {error}.") from None
        added = catalog.add(named.id, code, None, "accepted")
    files = [file for file, _ in code.files]
    return {"environment": named.id, **summary_of(added, own=True), "files": files, "log": code.log, "trial": trial}


def listed_policies(storage: Storage, game: str | None) -> list[dict[str, Any]]:
    game_id = game and find_game(game, storage.url).id
    if not store_exists(storage.url):
        return []
    with open_existing(storage.url) as store:
        return [
            {"environment": one.environment_id, **summary_of(one, own=True)} for one in store.policies.listed(game_id)
        ]


def decide_on(storage: Storage, game: str | None, name: str, status: str, reason: str | None) -> str:
    """Returns the game's id."""
    game_id = game and find_game(game, storage.url).id
    with open_existing(storage.url, to_write=True) as store:
        found = [one for one in store.policies.listed(game_id) if one.name == name.removeprefix("policy:")]
        if len(found) != 1:
            games = ", ".join(one.environment_id for one in found)
            problem = (
                f"is at {games}. Say which with --environment"
                if found
                else "is not in use. `arena policy list` has those"
            )
            raise ArenaError("invalid_arguments" if found else "not_found", f'The policy "{name}" {problem}.')
        (policy,) = found
        if status == "removed":
            store.policies.change(policy, is_current=False, status="refused" if policy.owner_table else policy.status)
        elif policy.owner_table is None:
            raise ArenaError("invalid_arguments", f'The policy "{name}" is your own, and needs no review.')
        else:
            store.policies.change(
                policy, status=status, note=reason and reason.encode(errors="replace").decode()[:2000]
            )
        return policy.environment_id
