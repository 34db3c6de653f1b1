"""A match to and from its rows in the store."""

import orjson
from pydantic import TypeAdapter

from arena_server.matches.match import Match
from arena_server.store.matches import MatchRecord

_MATCH = TypeAdapter(Match)


def from_record(record: MatchRecord) -> Match:
    return _MATCH.validate_python({**orjson.loads(record.document), "version": record.version})


def to_record(match: Match, due_at: float | None) -> MatchRecord:
    """The match's next version."""
    document = {name: value for name, value in vars(match).items() if name not in ("version", "unsaved_steps")}
    return MatchRecord(
        id=match.id,
        version=match.version + 1,
        environment_id=match.environment.id,
        revision=match.environment.revision,
        document=orjson.dumps(document).decode(),
        length=match.length,
        end_reason=match.ending.reason if match.ending else None,
        due_at=due_at,
        started_at=match.started_at,
        ended_at=match.ending.at if match.ending else None,
    )
