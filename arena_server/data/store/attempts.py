"""The matches that a study's participants have begun, with those that a partner's withdrawal has erased."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, bindparam, insert, null, select, union_all

from arena_server.data.store.schema import ARRIVAL_ORDER, attendance, erased_attempts, matches, participants, results


class Attempt(NamedTuple):
    match_id: str
    end_reason: str | None
    ended_at: float | None
    other_left: bool = False  # Another seat ended it by not moving, or by withdrawing.
    is_erased: bool = False


def _query(whose: ColumnElement[bool]) -> Executable:
    """One statement, so that a match which is being erased is seen exactly once."""
    others = (results.c.match_id == matches.c.id, results.c.player_id != participants.c.player_id)
    other_left = select(results.c.seat).where(*others, results.c.forfeited).exists().label("other_left")
    columns = (attendance.c.table_id, null().label("place"), attendance.c.match_id, matches.c.end_reason)
    stored = (
        select(*columns, matches.c.ended_at, other_left, ARRIVAL_ORDER.label("arrival"))
        .join_from(attendance, matches)
        .join(participants, participants.c.table_id == attendance.c.table_id)
    )
    erased = select(erased_attempts, null()).join(participants, participants.c.table_id == erased_attempts.c.table_id)
    return union_all(stored.where(whose), erased.where(whose))


AT_TABLE = _query(participants.c.table_id == bindparam("table"))
IN_STUDY = _query(participants.c.study_id == bindparam("study"))


def by_table(rows: Iterable[Mapping[Any, Any]]) -> defaultdict[str, list[Attempt]]:
    """In the order in which they were begun. The erased ones are read last, and put back in their places."""
    found = defaultdict[str, list[Attempt]](list)
    for row in sorted(rows, key=lambda row: (row["place"] is not None, row["place"] or row["arrival"] or 0)):
        own, is_erased = found[row["table_id"]], row["place"] is not None
        attempt = Attempt(row["match_id"], row["end_reason"], row["ended_at"], bool(row["other_left"]), is_erased)
        own.insert(row["place"] if is_erased else len(own), attempt)
    return found


def keep_for_partners(connection: Connection, leaver: str, match_ids: list[str], now: float) -> None:
    """Call it before the matches are deleted, so that nobody else loses a match that counted or a code."""
    partners = select(attendance.c.table_id).where(
        attendance.c.match_id.in_(match_ids), attendance.c.table_id != leaver
    )
    for table_id in set(connection.scalars(partners)):
        for place, attempt in enumerate(
            by_table(connection.execute(AT_TABLE, {"table": table_id}).mappings())[table_id]
        ):
            if attempt.match_id in match_ids:
                ending = attempt[1:4] if attempt.end_reason else ("resigned", now, True)
                connection.execute(insert(erased_attempts).values((table_id, place, attempt.match_id, *ending)))
