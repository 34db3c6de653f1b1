"""Games of other libraries as editions. One is stored only once a match needs it, and never joins the gallery."""

import time
from typing import Any

from arena_server.data.catalog.editions import Edition
from arena_server.data.store.environments import Environment, EnvironmentStore, Revision
from arena_server.engine.games.foreign import game as foreign_game
from arena_server.engine.games.foreign.offers import Offer
from arena_server.engine.games.spec import GameSpec


def foreign_edition(name: str) -> Edition:
    game, now = foreign_game.load(name), time.time()
    code_hash = GameSpec(game.id, foreign=True).code_hash
    revision = Revision(
        game.id, 1, game.id, code_hash, game.meta.name, game.meta.model_dump_json(), now, published_at=now
    )
    return Edition(Environment(game.id, "foreign", now, public_revision=1), revision)


def record_foreign(store: EnvironmentStore, edition: Edition) -> None:
    """The stored description is what a match resumes with, so it follows the installed library."""
    stored = store.revision(edition.id, edition.number)
    if stored is None:
        store.add(edition.environment, edition.revision)
    elif stored.meta != edition.revision.meta:
        store.redescribe(edition.revision)


def offer_summary(offer: Offer) -> dict[str, Any]:
    """As `Edition.summary` would give, with no need to load the library."""
    return {"id": offer.id, "name": offer.name, "players": offer.players, "status": "external"}
