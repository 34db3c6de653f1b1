"""Where a tab is, and how a call asks the table's tabs to go somewhere. Each tab decides whether to follow."""

import secrets
from dataclasses import dataclass
from typing import Annotated

import orjson
from pydantic import Field

from arena_server.data.callers import Caller
from arena_server.data.store.tables import Screen, Table


@dataclass(frozen=True)
class Place:
    screen: Screen
    id: Annotated[str, Field(max_length=1000)] | None = None  # The match or the game.


def last_place(table: Table) -> Place:
    """Where a tab without an address of its own begins."""
    return Place(table.screen, {"match": table.match_id, "environment": table.environment_id}.get(table.screen))


def showing(caller: Caller, screen: Screen, name: str = "", **current: str) -> dict[str, str]:
    """The table's fields after a call has shown a screen. `current` has its `environment_id` and `match_id`.

    Each role has a field of its own, so that a busy agent cannot overwrite what the person has just clicked.
    """
    request = {
        "place": Place(screen, current.get("match_id") or current.get("environment_id")),
        "name": name,
        "tab": caller.tab,
        "token": secrets.token_hex(4),  # It tells a second request for the same place from the first.
    }
    field = "shown_by_person" if caller.role == "human" else "shown_by_agent"
    return {"screen": screen, **current, field: orjson.dumps(request).decode()}
