"""Removing matches for good."""

from collections.abc import Iterator

from sqlalchemy import Connection, delete, select, update

from arena_server.data.store.database import Database
from arena_server.data.store.deleted_games import remove_unused
from arena_server.data.store.episodes import EpisodeFilter, apply_filter
from arena_server.data.store.schema import (
    attendance,
    invites,
    league_matches,
    matches,
    messages,
    results,
    steps,
    tables,
)

# Every move on the server waits for the transaction that is under way, so each one is kept short.
_MATCHES_AT_ONCE = 200
_STEPS_AT_ONCE = 5000


def delete_finished(database: Database, wanted: EpisodeFilter) -> Iterator[tuple[int, set[str]]]:
    """Each match goes whole or not at all. After each transaction: how many went, and the tables that it touched."""
    batch: list[str] = []
    length = 0
    for row in database.rows(apply_filter(select(matches.c.id, matches.c.length), wanted).order_by(matches.c.id)):
        batch.append(row["id"])
        length += row["length"]
        if len(batch) == _MATCHES_AT_ONCE or length >= _STEPS_AT_ONCE:
            yield _delete(database, batch)
            batch, length = [], 0
    if batch:
        yield _delete(database, batch)


def _delete(database: Database, ids: list[str]) -> tuple[int, set[str]]:
    with database.transaction() as connection:
        return remove_matches(connection, ids)


def remove_matches(connection: Connection, ids: list[str]) -> tuple[int, set[str]]:
    # `agent_match_id` stays. Without it, an agent that names no match would be told the result of some other one.
    current = update(tables).where(tables.c.match_id.in_(ids))
    connection.execute(current.where(tables.c.screen == "match").values(screen="data"))
    touched = set(connection.scalars(current.values(match_id=None).returning(tables.c.id)))
    attended = delete(attendance).where(attendance.c.match_id.in_(ids))
    touched.update(connection.scalars(attended.returning(attendance.c.table_id)))
    for part in (steps, messages, results, invites, league_matches):
        connection.execute(delete(part).where(part.c.match_id.in_(ids)))
    games = connection.scalars(delete(matches).where(matches.c.id.in_(ids)).returning(matches.c.environment_id)).all()
    remove_unused(connection, set(games))
    return len(games), touched
