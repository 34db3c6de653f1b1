"""Deleting a game. The revisions that matches or studies were played on stay for as long as those do."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, func, select, update

from arena_server.data.store.database import Database
from arena_server.data.store.schema import environments, game_proofs, matches, policies, revisions, studies, tables
from arena_server.errors import ArenaError


def delete_game(database: Database, game_id: str, now: float) -> None:
    unpublished = update(environments).filter_by(id=game_id, public_revision=None)
    mark = unpublished.values(deleted_at=now, pending_revision=None, submitted_revision=None, refusal=None)
    with database.transaction() as connection:
        owner = connection.scalar(mark.returning(environments.c.owner_table))
        if owner is None:
            raise ArenaError("forbidden", "A published game cannot be deleted. Withdraw it first.")
        if connection.scalar(select(studies.c.id).filter_by(environment_id=game_id, closed_at=None).limit(1)):
            raise ArenaError("forbidden", "An open study uses this game. It can be deleted once that study is closed.")
        _pass_on_parent(connection, game_id)
        connection.execute(update(policies).filter_by(environment_id=game_id).values(is_current=False))
        remove_unused(connection, [game_id])
        # On PostgreSQL this wakes the owner's page, whichever screen it is on.
        connection.execute(update(tables).filter_by(id=owner).values(screen=tables.c.screen))


def _pass_on_parent(connection: Connection, game_id: str) -> None:
    """Its forks become forks of its own parent, so that deleting it does not hide where they came from."""
    parent = select(revisions.c.parent_environment, revisions.c.parent_revision)
    if found := connection.execute(parent.filter_by(environment_id=game_id, revision=1)).mappings().first():
        forks = update(revisions).filter_by(parent_environment=game_id, revision=1)
        connection.execute(forks.values(dict(found)))


def remove_unused(connection: Connection, game_ids: Collection[str]) -> None:
    """Of those games that are deleted, removes what no match or study needs."""
    deleted = select(environments.c.id).where(environments.c.id.in_(game_ids), environments.c.deleted_at.is_not(None))
    for game_id in connection.scalars(deleted).all():
        # On PostgreSQL this waits for a match that is being started, which the statements below then see.
        connection.execute(select(revisions.c.revision).filter_by(environment_id=game_id).with_for_update()).all()
        used = [select(user.c.revision).filter_by(environment_id=game_id) for user in (matches, studies)]
        for part in (game_proofs, revisions):
            unused = (part.c.revision.not_in(numbers) for numbers in used)
            connection.execute(delete(part).where(part.c.environment_id == game_id, *unused))
        if newest := connection.scalar(select(func.max(revisions.c.revision)).filter_by(environment_id=game_id)):
            connection.execute(update(environments).filter_by(id=game_id).values(head_revision=newest))
        else:
            connection.execute(delete(policies).filter_by(environment_id=game_id))
            connection.execute(delete(environments).filter_by(id=game_id))
