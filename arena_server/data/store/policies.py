"""Policies, one row for each version. A name belongs to one owner in each game, and has at most one current version."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import league_matches, policies
from arena_server.errors import ArenaError

Status = Literal["accepted", "awaiting_review", "refused"]


@dataclass(frozen=True)
class StoredPolicy:
    environment_id: str
    name: str
    version: int
    code_hash: str
    kind: str
    source: str
    settings: str  # The other fields of its `PolicyCode`, as JSON.
    owner_table: str | None  # None is the operator.
    status: Status  # Of its name, and so the same for all of an owner's versions.
    created_at: float
    is_current: bool = True
    note: str | None = None  # For its owner: why it was refused, or why it last forfeited.


_LISTED = [column if column.name != "source" else func.substr(column, 1, 0).label("source") for column in policies.c]


def _named(environment_id: str, name: str) -> tuple[ColumnElement[bool], ...]:
    return policies.c.environment_id == environment_id, policies.c.name == name


class PolicyStore(Queries):
    def add(self, new: StoredPolicy) -> StoredPolicy:
        """Makes it the current version. Code that its owner has added before gets its old number back."""
        try:
            with self._database.transaction() as connection:
                return _add(connection, new)
        except IntegrityError:
            raise ArenaError("unavailable", "Another version of that policy was added just now. Try again.") from None

    def get(self, environment_id: str, name: str, version: int | None = None) -> StoredPolicy | None:
        wanted = policies.c.is_current if version is None else policies.c.version == version
        row = self._database.row(select(policies).where(*_named(environment_id, name), wanted))
        return StoredPolicy(**row) if row else None

    def listed(self, environment_id: str | None = None, *, current: bool = True) -> list[StoredPolicy]:
        """Without their sources."""
        wanted = [policies.c.is_current] * current + [policies.c.environment_id == environment_id] * bool(
            environment_id
        )
        query = select(*_LISTED).where(*wanted).order_by(policies.c.environment_id, policies.c.name, policies.c.version)
        return [StoredPolicy(**row) for row in self._database.rows(query)]

    def change(self, policy: StoredPolicy, **fields: Any) -> None:
        """All of its owner's versions of that name."""
        own = policies.c.owner_table.is_not_distinct_from(policy.owner_table)
        self._database.write(update(policies).where(*_named(policy.environment_id, policy.name), own).values(**fields))

    def note(self, environment_id: str, name: str, version: int, text: str) -> None:
        wanted = (*_named(environment_id, name), policies.c.version == version, policies.c.status != "refused")
        self._database.write(update(policies).where(*wanted).values(note=text))

    def count(self, table_id: str) -> int:
        return int(self._database.value(select(func.count()).where(policies.c.owner_table == table_id)))

    def league_bytes(self) -> int:
        return int(self._database.value(select(func.sum(league_matches.c.bytes))) or 0)


def check_name_is_free(earlier: list[StoredPolicy], owner_table: str | None) -> None:
    """A name stays its owner's, so that nobody can take over a rating. The operator may have one that is not in use."""
    is_anothers = earlier and earlier[-1].owner_table != owner_table
    if is_anothers and (owner_table is not None or any(one.is_current for one in earlier)):
        advice = "Choose another." if owner_table else "Choose another, or remove theirs first."
        raise ArenaError("forbidden", f'Someone else has a policy named "{earlier[-1].name}" for this game. {advice}')


def _add(connection: Connection, new: StoredPolicy) -> StoredPolicy:
    named = _named(new.environment_id, new.name)
    rows = connection.execute(select(*_LISTED).where(*named).order_by(policies.c.version).with_for_update()).mappings()
    earlier = [StoredPolicy(**row) for row in rows]
    check_name_is_free(earlier, new.owner_table)
    own = [one for one in earlier if one.owner_table == new.owner_table]
    status = "accepted" if own and own[-1].status == "accepted" else new.status
    same = next((one for one in own if one.code_hash == new.code_hash), None)
    added = replace(new, version=same.version if same else len(earlier) + 1, status=status)
    connection.execute(update(policies).where(*named).values(is_current=False))
    if own:
        connection.execute(update(policies).where(*named, policies.c.version >= own[0].version).values(status=status))
    change = update(policies).where(*named, policies.c.version == added.version) if same else insert(policies)
    connection.execute(change.values(**vars(added)))
    return added
