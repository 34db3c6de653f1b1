"""The tables as the newest migration leaves them. Times are seconds since the epoch, and JSON is kept as text."""

import re
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    TypeDecorator,
    literal_column,
    text,
    types,
)


class _TextWithNul(TypeDecorator[str]):
    """PostgreSQL cannot hold NUL, which a game's source or a label can. U+FFFF, which is no character, escapes it."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\uffff", "\uffff1").replace("\x00", "\uffff0")

    def process_result_value(self, value: Any, dialect: Dialect) -> str | None:
        return value and re.sub("\uffff([01])", lambda found: "\x00\uffff"[int(found[1])], value)


Text = types.Text().with_variant(_TextWithNul(), "postgresql")

# The order in which matches were added. SQLite keeps it by itself, and PostgreSQL has a column of the same name.
ARRIVAL_ORDER: ColumnElement[int] = literal_column("matches.rowid")

metadata = MetaData()

# One row. `url` is where the store was last served, for commands that print links.
identity = Table("identity", metadata, Column("id", Text, primary_key=True), Column("url", Text))

tables = Table(
    "tables",
    metadata,
    Column("id", Text, primary_key=True),
    Column("person_hash", Text, index=True),
    Column("agent_key", Text, nullable=False, unique=True),
    Column("page_token", Text, nullable=False, unique=True),
    Column("export_token", Text, nullable=False, unique=True),
    Column("screen", Text, nullable=False),
    Column("environment_id", Text),
    Column("match_id", Text),
    Column("agent_draft_id", Text),
    Column("agent_match_id", Text),
    Column("seats_taken", Integer, nullable=False),
    Column("visited_at", Double, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("shown_by_person", Text),
    Column("shown_by_agent", Text),
)

environments = Table(
    "environments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("origin", Text, nullable=False),
    Column("owner_table", Text, ForeignKey("tables.id"), index=True),
    Column("head_revision", Integer, nullable=False),
    Column("public_revision", Integer),
    Column("pending_revision", Integer),
    Column("declined_revision", Integer),
    Column("withdrawn_by", Text),
    Column("submitted_revision", Integer),
    Column("refusal", Text),
    Column("created_at", Double, nullable=False),
    Column("deleted_at", Double),
)

revisions = Table(
    "revisions",
    metadata,
    Column("environment_id", Text, ForeignKey("environments.id"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("source", Text, nullable=False),
    Column("code_hash", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("meta", Text),
    Column("report", Text),
    Column("parent_environment", Text),
    Column("parent_revision", Integer),
    Column("created_at", Double, nullable=False),
    Column("published_at", Double),
    Column("withdrawn_at", Double),
)

_IN_A_STUDY = text("study IS NOT NULL")

matches = Table(
    "matches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("environment_id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("document", Text, nullable=False),
    Column("length", Integer, nullable=False),
    Column("end_reason", Text),
    Column("due_at", Double, index=True),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("study", Text),  # No foreign key, since an imported match can name another server's study.
    ForeignKeyConstraint(["environment_id", "revision"], ["revisions.environment_id", "revisions.revision"]),
    Index("ix_matches_ended", "ended_at", "id"),
    Index("ix_matches_environment_ended", "environment_id", "ended_at", "id", "study"),
    Index("ix_matches_study", "study", sqlite_where=_IN_A_STUDY, postgresql_where=_IN_A_STUDY),
)

attendance = Table(
    "attendance",
    metadata,
    Column("table_id", Text, ForeignKey("tables.id"), primary_key=True),
    Column("match_id", Text, ForeignKey("matches.id"), primary_key=True, index=True),
)

invites = Table(
    "invites",
    metadata,
    Column("code", Text, primary_key=True),
    Column("match_id", Text, ForeignKey("matches.id"), nullable=False, index=True),
    Column("audience", Text, index=True),  # As on its seat, for as long as that can be taken.
)

steps = Table(
    "steps",
    metadata,
    Column("match_id", Text, ForeignKey("matches.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("seat", Integer, nullable=False),
    Column("seat_revision", BigInteger, nullable=False),
    Column("interface", Text, nullable=False),
    Column("turn_reward", Double, nullable=False),
    Column("document", Text, nullable=False),
    Index("ix_steps_seat_revision", "match_id", "seat", "seat_revision", unique=True),
)

messages = Table(
    "messages",
    metadata,
    Column("match_id", Text, ForeignKey("matches.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("steps_before", Integer, nullable=False),
    Column("seat", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Column("interface", Text, nullable=False),
)

# One row for each seat of a finished match, written with its ending. Ratings, plots and filters read these.
results = Table(
    "results",
    metadata,
    Column("match_id", Text, ForeignKey("matches.id"), primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("player_type", Text),
    Column("player_id", Text),
    Column("label", Text),
    Column("model", Text),
    Column("interface", Text),
    Column("shared_table", Boolean, nullable=False),
    Column("total_reward", Double, nullable=False),
    Column("forfeited", Boolean, nullable=False),
    Column("fallbacks", Integer, nullable=False),
    Column("seed_chosen", Boolean, nullable=False),
    Column("validated", Boolean, nullable=False),
    Column("has_secrets", Boolean, nullable=False),
)

# What has been worked out from a game's code. Any row can be deleted, and is then worked out again.
analyses = Table(
    "analyses",
    metadata,
    Column("code_hash", Text, primary_key=True),
    Column("players", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("document", Text, nullable=False),
)

audits = Table(
    "audits",
    metadata,
    Column("id", Text, primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id"), nullable=False, index=True),
    Column("status", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("capability_hash", Text, unique=True),
    Column("approved_at", Double),
    Column("alive_at", Double),
    Column("verdict", Text),
    Column("problem", Text),
    Column("commitments", Text, nullable=False),
    Column("report", Text),
    Column("proof", Text),
)

# Signed when a revision's publication is confirmed.
game_proofs = Table(
    "game_proofs",
    metadata,
    Column("environment_id", Text, primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("proof", Text, nullable=False),
    ForeignKeyConstraint(["environment_id", "revision"], ["revisions.environment_id", "revisions.revision"]),
)

# One row for each trial of a game bout. It was played on a scratch server, so it points at no match here.
bouts = Table(
    "bouts",
    metadata,
    Column("bout_id", Text, primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("player_id", Text, nullable=False),
    Column("model", Text),
    Column("game", Text, nullable=False),
    Column("errand", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("fact", Text, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("ended_at", Double, nullable=False),
)

studies = Table(
    "studies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("token", Text, nullable=False, unique=True),
    Column("title", Text, nullable=False),
    Column("consent", Text, nullable=False),
    Column("environment_id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("players", Integer, nullable=False),
    Column("opponent", Text),  # Several are joined by ", ".
    Column("matches", Integer, nullable=False),
    Column("places", Integer),
    Column("move_seconds", Double),
    Column("created_at", Double, nullable=False),
    Column("closed_at", Double),
    Column("participant_param", Text),
    Column("completion_url", Text),
    Column("survey", Text),
    Column("wait_seconds", Double),
    ForeignKeyConstraint(["environment_id", "revision"], ["revisions.environment_id", "revisions.revision"]),
)

participants = Table(
    "participants",
    metadata,
    Column("study_id", Text, ForeignKey("studies.id"), primary_key=True),
    Column("visitor_hash", Text, primary_key=True),
    Column("table_id", Text, ForeignKey("tables.id"), nullable=False, unique=True),
    Column("player_id", Text, nullable=False),
    Column("code", Text, nullable=False, unique=True),
    Column("first_seat", Integer, nullable=False),
    Column("begun", Integer, nullable=False),
    Column("agreed_at", Double, nullable=False),
    Column("completed_at", Double),
    Column("withdrawn_at", Double),
    Column("site_id", Text),
    Column("condition", Text),
    Column("waiting_since", Double),
    Column("seen_at", Double),
    Column("timed_out_at", Double),
    Column("waited", Double, nullable=False, server_default="0"),
)

# One row for each form of a survey that a participant has sent. `about` is a match's id, or "end".
answers = Table(
    "answers",
    metadata,
    Column("table_id", Text, ForeignKey("tables.id"), primary_key=True),
    Column("about", Text, primary_key=True),
    Column("document", Text, nullable=False),
    Column("answered_at", Double, nullable=False),
)

# What a participant keeps of a match that a partner's withdrawal deleted. `place` counts the ones they began before it.
erased_attempts = Table(
    "erased_attempts",
    metadata,
    Column("table_id", Text, ForeignKey("tables.id"), primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("match_id", Text, nullable=False),
    Column("end_reason", Text, nullable=False),
    Column("ended_at", Double, nullable=False),
    Column("other_left", Boolean, nullable=False),
)

# A game of another library has a row in `environments` only once it has been played, so there is no foreign key.
policies = Table(
    "policies",
    metadata,
    Column("environment_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("code_hash", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("settings", Text, nullable=False),
    Column("owner_table", Text, ForeignKey("tables.id"), index=True),
    Column("status", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("is_current", Boolean, nullable=False),
    Column("note", Text),
)

league_matches = Table(
    "league_matches",
    metadata,
    Column("match_id", Text, ForeignKey("matches.id"), primary_key=True),
    Column("bytes", BigInteger, nullable=False),
)
