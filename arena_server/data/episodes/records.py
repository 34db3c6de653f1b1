"""Converts a match to and from its records in the store."""

import orjson
from pydantic import TypeAdapter

from arena_server.agents.registry import agent_named
from arena_server.data.store.matches import MatchRecord, ResultRecord
from arena_server.engine.match import Match

_MATCH = TypeAdapter(Match)
_NOT_IN_DOCUMENT = ("version", "unsaved_steps", "unsaved_messages", "ending_saved")


def from_record(record: MatchRecord) -> Match:
    stored = {"version": record.version, "ending_saved": record.ended_at is not None}
    match = _MATCH.validate_python(orjson.loads(record.document) | stored)
    for seat in match.seats:  # Release 0.1.0 did not store this trait.
        seat.instant = agent_named(seat.kind).instant
    return match


def to_record(match: Match, due_at: float | None) -> MatchRecord:
    """The match's next version."""
    document = {name: value for name, value in vars(match).items() if name not in _NOT_IN_DOCUMENT}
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
        study=match.study,
    )


def results(match: Match) -> list[ResultRecord]:
    """Empty until the match has ended."""
    if match.ending is None:
        return []
    return [
        ResultRecord(
            match_id=match.id,
            seat=number,
            player_type=seat.player_type,
            player_id=seat.player_id,
            label=seat.late_label or seat.label,
            model=seat.model,
            interface=seat.interface,
            shared_table=any(map(seat.shares_table_with, match.seats)),
            total_reward=seat.total_reward,
            forfeited=match.ending.by == number,
            fallbacks=seat.fallbacks,
            seed_chosen=match.seed_chosen,
            validated=match.environment.validated,
            has_secrets=not match.environment.is_open,
        )
        for number, seat in enumerate(match.seats)
    ]
