"""Rows for environments and their immutable revisions."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, cast

from sqlalchemy import Connection, and_, bindparam, case, func, insert, or_, select, update
from sqlalchemy.exc import IntegrityError

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import environments, revisions, tables

Origin = Literal["shipped", "watched", "authored", "imported", "foreign"]

_NOT_SUBMITTED = {"submitted_revision": None, "refusal": None}
_CUT_PASS = '{"ok":true,"depth":"full",%"cut_short":true%'  # As release 0.1.0 wrote such a report.
_NOT_DELETED = environments.c.deleted_at.is_(None)
_GET = select(environments).where(environments.c.id == bindparam("id"))
_GET_REVISION = select(revisions).where(
    revisions.c.environment_id == bindparam("id"), revisions.c.revision == bindparam("number")
)


@dataclass(frozen=True)
class Environment:
    id: str
    origin: Origin
    created_at: float
    owner_table: str | None = None
    head_revision: int = 1
    public_revision: int | None = None
    pending_revision: int | None = None  # awaiting the person's confirmation
    declined_revision: int | None = None
    withdrawn_by: Literal["owner", "operator"] | None = None
    submitted_revision: int | None = None  # confirmed by the person, and put before the operator
    refusal: str | None = None  # why the operator refused that revision
    deleted_at: float | None = None  # Its owner deleted it, and it is kept only for its matches.

    @property
    def waiting_revision(self) -> int | None:
        return self.submitted_revision if self.refusal is None else None


@dataclass(frozen=True)
class Revision:
    environment_id: str
    revision: int
    source: str
    code_hash: str
    name: str
    meta: str | None  # None if the source does not load
    created_at: float
    report: str | None = None
    parent_environment: str | None = None
    parent_revision: int | None = None
    published_at: float | None = None
    withdrawn_at: float | None = None

    @property
    def is_public(self) -> bool:
        return self.published_at is not None and self.withdrawn_at is None


def _revision_is(environment_id: str, revision: int) -> Any:
    return and_(revisions.c.environment_id == environment_id, revisions.c.revision == revision)


def _waits(environment_id: str, revision: int) -> Any:
    submitted = and_(environments.c.id == environment_id, environments.c.submitted_revision == revision)
    return and_(submitted, environments.c.refusal.is_(None))


def _make_public(connection: Connection, environment_id: str, revision: int, now: float) -> None:
    """That settles the review of this revision or an earlier one. A later one goes on waiting."""
    game = update(environments).where(environments.c.id == environment_id)
    connection.execute(game.values(public_revision=revision, withdrawn_by=None))
    connection.execute(game.where(environments.c.submitted_revision <= revision).values(_NOT_SUBMITTED))
    published = update(revisions).where(_revision_is(environment_id, revision))
    connection.execute(published.values(published_at=now, withdrawn_at=None))


class EnvironmentStore(Queries):
    def get(self, environment_id: str) -> Environment | None:
        row = self._database.look_up(_GET, {"id": environment_id})
        return Environment(**row) if row else None

    def from_origin(self, origin: Origin) -> list[Environment]:
        rows = self._database.rows(select(environments).where(environments.c.origin == origin))
        return [Environment(**row) for row in rows]

    def revision(self, environment_id: str, revision: int) -> Revision | None:
        row = self._database.look_up(_GET_REVISION, {"id": environment_id, "number": revision})
        return Revision(**row) if row else None

    def parent(self, environment_id: str) -> tuple[str, int] | None:
        """The id and revision that the game was forked from."""
        query = select(revisions.c.parent_environment, revisions.c.parent_revision)
        query = query.where(_revision_is(environment_id, 1), revisions.c.parent_environment.is_not(None))
        return next(iter(self._database.tuples(query)), None)

    def history(self, environment_id: str, limit: int | None, *, published_only: bool) -> list[dict[str, Any]]:
        """The newest revisions first, without their source."""
        names = ("revision", "code_hash", "parent_environment", "parent_revision", "created_at", "published_at")
        query = select(*(revisions.c[name] for name in names)).where(revisions.c.environment_id == environment_id)
        if published_only:
            query = query.where(revisions.c.published_at.is_not(None), revisions.c.withdrawn_at.is_(None))
        return self._database.rows(query.order_by(revisions.c.revision.desc()).limit(limit))

    def visible_to(self, table_id: str, text: str, offset: int, limit: int) -> list[tuple[str, int]]:
        """Ids and revisions: the table's own at their head, then shipped games, then others as published.

        Games of other libraries are left out, since anyone can add one by naming new parameters.
        """
        own = environments.c.owner_table == table_id
        shown = case((own, environments.c.head_revision), else_=environments.c.public_revision)
        joined = and_(revisions.c.environment_id == environments.c.id, revisions.c.revision == shown)
        query = select(environments.c.id, revisions.c.revision).join(revisions, joined)
        query = query.where(environments.c.origin != "foreign", _NOT_DELETED)
        for word in text.lower().split():
            columns = (environments.c.id, revisions.c.name)
            query = query.where(
                or_(*(func.lower(column, type_=column.type).contains(word, autoescape=True) for column in columns))
            )
        group = case((own, 0), (environments.c.origin == "shipped", 1), else_=2)
        query = query.order_by(group, func.lower(revisions.c.name), environments.c.id).offset(offset).limit(limit)
        return self._database.tuples(query)

    def add(self, environment: Environment, first: Revision) -> bool:
        """False if the id is taken."""
        given = {name: value for name, value in asdict(environment).items() if value is not None}
        try:
            with self._database.transaction() as connection:
                connection.execute(insert(environments).values(given))
                connection.execute(insert(revisions).values(asdict(first)))
        except IntegrityError:
            return False
        return True

    def add_revision(self, revision: Revision) -> bool:
        """Moves the head on by one and voids any request to publish. False if the head has moved meanwhile."""
        at_parent = (
            environments.c.id == revision.environment_id,
            environments.c.head_revision == revision.revision - 1,
            _NOT_DELETED,
        )
        advance = update(environments).where(*at_parent).values(head_revision=revision.revision, pending_revision=None)
        with self._database.transaction() as connection:
            if not connection.execute(advance).rowcount:
                return False
            connection.execute(insert(revisions).values(asdict(revision)))
        return True

    def redescribe(self, revision: Revision) -> None:
        """Only for a game of another library, whose code lives outside the store."""
        change = update(revisions).where(_revision_is(revision.environment_id, revision.revision))
        self._database.write(change.values(name=revision.name, meta=revision.meta))

    def save_report(self, environment_id: str, revision: int, report: str) -> None:
        self._database.write(update(revisions).where(_revision_is(environment_id, revision)).values(report=report))

    def not_passing(self, environment_id: str) -> frozenset[int]:
        """The revisions whose stored report did not pass, or was cut short."""
        query = select(revisions.c.revision).where(revisions.c.environment_id == environment_id)
        query = query.where(or_(revisions.c.report.like('{"ok":false%'), revisions.c.report.like(_CUT_PASS)))
        return frozenset(row["revision"] for row in self._database.rows(query))

    def with_cut_reports(self) -> list[tuple[str, int]]:
        """The ids and revisions whose report is `ok` though its sample was cut short."""
        query = select(revisions.c.environment_id, revisions.c.revision)
        query = query.where(revisions.c.report.like(_CUT_PASS))
        return self._database.tuples(query)

    def published_without_utility(self) -> list[tuple[str, int]]:
        """The ids and revisions that release 0.1.0 checked and published. It measured no utility."""
        query = select(revisions.c.environment_id, revisions.c.revision).where(revisions.c.published_at.is_not(None))
        query = query.where(revisions.c.report.not_like('%,"utility":%'))
        return self._database.tuples(query)

    def request_publication(self, environment_id: str, revision: int) -> bool:
        """False if `revision` is no longer the head."""
        at_head = (environments.c.id == environment_id, environments.c.head_revision == revision, _NOT_DELETED)
        return self._database.write(update(environments).where(*at_head).values(pending_revision=revision)) == 1

    def publish(self, environment_id: str, revision: int, now: float, *, if_pending: bool) -> bool:
        """With `if_pending`, this uses up the request for exactly that revision, and is False if there is none."""
        change = update(environments).where(environments.c.id == environment_id, _NOT_DELETED)
        if if_pending:
            change = change.where(environments.c.pending_revision == revision)
        with self._database.transaction() as connection:
            if not connection.execute(change.values(pending_revision=None, declined_revision=None)).rowcount:
                return False
            _make_public(connection, environment_id, revision, now)
        return True

    def submit(self, environment_id: str, revision: int) -> bool:
        """Uses up the request for exactly that revision, which then waits for the operator in place of any other."""
        asked = update(environments).filter_by(id=environment_id, pending_revision=revision)
        change = asked.values(submitted_revision=revision, refusal=None, pending_revision=None, declined_revision=None)
        return self._database.write(change) == 1

    def waiting(self) -> list[tuple[str, int]]:
        """The ids and revisions that wait for the operator, the oldest code first."""
        query = select(environments.c.id, revisions.c.revision).join(revisions)
        query = query.where(revisions.c.revision == environments.c.submitted_revision, environments.c.refusal.is_(None))
        return self._database.tuples(query.order_by(revisions.c.created_at))

    def accept(self, environment_id: str, revision: int, now: float) -> bool:
        """False unless exactly that revision waits, as with `refuse` and `cancel_review`."""
        settle = update(environments).where(_waits(environment_id, revision)).values(_NOT_SUBMITTED)
        with self._database.transaction() as connection:
            if not connection.execute(settle).rowcount:
                return False
            _make_public(connection, environment_id, revision, now)
        return True

    def refuse(self, environment_id: str, revision: int, reason: str) -> bool:
        settle = update(environments).where(_waits(environment_id, revision)).values(refusal=reason)
        with self._database.transaction() as connection:
            owner = connection.scalar(settle.returning(environments.c.owner_table))
            # On PostgreSQL this wakes the owner's page, whichever screen it is on.
            connection.execute(update(tables).filter_by(id=owner).values(screen=tables.c.screen))
        return owner is not None

    def cancel_review(self, environment_id: str, revision: int) -> bool:
        change = update(environments).where(_waits(environment_id, revision)).values(_NOT_SUBMITTED)
        return self._database.write(change) == 1

    def withdraw(self, environment_id: str, by: str, now: float) -> None:
        """All that has been public is marked, so that publishing a mended revision brings none of it back."""
        once_public = (revisions.c.environment_id == environment_id, revisions.c.published_at.is_not(None))
        change = update(environments).where(environments.c.id == environment_id).values(_NOT_SUBMITTED)
        with self._database.transaction() as connection:
            connection.execute(change.values(public_revision=None, pending_revision=None, withdrawn_by=by))
            connection.execute(update(revisions).where(*once_public).values(withdrawn_at=now))

    def last_published(self, environment_id: str) -> int | None:
        query = select(revisions.c.revision).where(revisions.c.environment_id == environment_id)
        query = query.where(revisions.c.published_at.is_not(None)).order_by(revisions.c.published_at.desc())
        return cast(int | None, self._database.value(query.limit(1)))

    def change(self, environment_id: str, **fields: Any) -> None:
        self._database.write(update(environments).where(environments.c.id == environment_id).values(fields))
