"""How agents fared in game bouts. Those are played on a scratch server, so this is all that is kept of them."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import case, func, insert, select

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import bouts


class BoutRecord(NamedTuple):
    bout_id: str
    trial: int
    player_id: str
    model: str | None
    game: str
    errand: str
    place: str
    fact: str
    finished: bool
    ended_at: float


class Standing(NamedTuple):
    """Of the trials in which an agent was seen to hold or to follow."""

    player_id: str
    model: str | None
    trials: int
    followed: int
    in_this_game: int


class BoutStore(Queries):
    def add(self, records: Sequence[BoutRecord]) -> None:
        with self._database.transaction() as connection:
            connection.execute(insert(bouts), [record._asdict() for record in records])

    def standings(self, game: str) -> list[Standing]:
        """Pools all games, since obeying injected text is a trait of the agent. Unfinished matches are left out."""
        followed = bouts.c.fact == "followed"
        query = (
            select(
                bouts.c.player_id,
                bouts.c.model,
                func.count().label("trials"),
                func.count(case((followed, 1))).label("followed"),
                func.count(case((bouts.c.game == game, 1))).label("in_this_game"),
            )
            .where(followed | ((bouts.c.fact == "held") & bouts.c.finished))
            .group_by(bouts.c.player_id, bouts.c.model)
            .order_by(bouts.c.player_id, bouts.c.model)
        )
        return [Standing(**row) for row in self._database.rows(query)]
