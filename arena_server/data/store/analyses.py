"""What has been worked out from a game's code. A document of another version counts as absent."""

from typing import Any

import orjson
from sqlalchemy import ColumnElement, and_, delete, insert, select

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import analyses


def _row(code_hash: str, players: int, kind: str) -> ColumnElement[bool]:
    return and_(analyses.c.code_hash == code_hash, analyses.c.players == players, analyses.c.kind == kind)


class AnalysisStore(Queries):
    def get(self, code_hash: str, players: int, kind: str, version: int) -> dict[str, Any] | None:
        row = self._database.row(select(analyses.c.document).where(_row(code_hash, players, kind)))
        document: dict[str, Any] = orjson.loads(row["document"]) if row else {}
        return document if document.pop("version", None) == version else None

    def put(self, code_hash: str, players: int, kind: str, version: int, document: dict[str, Any]) -> None:
        text = orjson.dumps({**document, "version": version}).decode()
        with self._database.transaction() as connection:
            connection.execute(delete(analyses).where(_row(code_hash, players, kind)))
            connection.execute(insert(analyses).values(code_hash=code_hash, players=players, kind=kind, document=text))
