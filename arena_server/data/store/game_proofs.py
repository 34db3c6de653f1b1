"""The signed proof of each published revision."""

from typing import cast

from sqlalchemy import delete, insert, select

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import game_proofs


class GameProofStore(Queries):
    def put(self, environment_id: str, revision: int, proof: str) -> None:
        """A revision that is withdrawn and published again gets the proof of its new confirmation."""
        key = {"environment_id": environment_id, "revision": revision}
        with self._database.transaction() as connection:
            connection.execute(delete(game_proofs).filter_by(**key))
            connection.execute(insert(game_proofs).values(**key, proof=proof))

    def get(self, environment_id: str, revision: int) -> str | None:
        query = select(game_proofs.c.proof).filter_by(environment_id=environment_id, revision=revision)
        return cast(str | None, self._database.value(query))

    def has(self, environment_id: str, revision: int) -> bool:
        query = select(game_proofs.c.revision).filter_by(environment_id=environment_id, revision=revision)
        return self._database.row(query) is not None
