"""Tables, environments, matches and analyses."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

from arena_server.data.store.migrations import postgres

revision = "0001"
down_revision = None


def _key(name: str, kind: Any, *rules: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *rules, primary_key=True)


def _required(name: str, kind: Any, *rules: Any, unique: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, *rules, nullable=False, unique=unique)


def upgrade() -> None:
    identity = op.create_table("identity", _key("id", sa.Text))
    op.bulk_insert(identity, [{"id": secrets.token_hex(4)}])
    op.create_table(
        "tables",
        _key("id", sa.Text),
        sa.Column("person_hash", sa.Text, index=True),
        _required("agent_key", sa.Text, unique=True),
        _required("page_token", sa.Text, unique=True),
        _required("export_token", sa.Text, unique=True),
        _required("screen", sa.Text),
        sa.Column("environment_id", sa.Text),
        sa.Column("match_id", sa.Text),
        sa.Column("agent_draft_id", sa.Text),
        sa.Column("agent_match_id", sa.Text),
        _required("seats_taken", sa.Integer),
        _required("visited_at", sa.Double),
        _required("created_at", sa.Double),
    )
    op.create_table(
        "environments",
        _key("id", sa.Text),
        _required("origin", sa.Text),
        sa.Column("owner_table", sa.Text, sa.ForeignKey("tables.id"), index=True),
        _required("head_revision", sa.Integer),
        sa.Column("public_revision", sa.Integer),
        sa.Column("pending_revision", sa.Integer),
        sa.Column("declined_revision", sa.Integer),
        sa.Column("withdrawn_by", sa.Text),
        _required("created_at", sa.Double),
    )
    op.create_table(
        "revisions",
        _key("environment_id", sa.Text, sa.ForeignKey("environments.id")),
        _key("revision", sa.Integer),
        _required("source", sa.Text),
        _required("code_hash", sa.Text),
        _required("name", sa.Text),
        sa.Column("meta", sa.Text),
        sa.Column("report", sa.Text),
        sa.Column("parent_environment", sa.Text),
        sa.Column("parent_revision", sa.Integer),
        _required("created_at", sa.Double),
        sa.Column("published_at", sa.Double),
        sa.Column("withdrawn_at", sa.Double),
    )
    op.create_table(
        "matches",
        _key("id", sa.Text),
        _required("version", sa.Integer),
        _required("environment_id", sa.Text),
        _required("revision", sa.Integer),
        _required("document", sa.Text),
        _required("length", sa.Integer),
        sa.Column("end_reason", sa.Text),
        sa.Column("due_at", sa.Double, index=True),
        _required("started_at", sa.Double),
        sa.Column("ended_at", sa.Double),
        sa.ForeignKeyConstraint(["environment_id", "revision"], ["revisions.environment_id", "revisions.revision"]),
    )
    op.create_table(
        "attendance",
        _key("table_id", sa.Text, sa.ForeignKey("tables.id")),
        _key("match_id", sa.Text, sa.ForeignKey("matches.id")),
    )
    op.create_table("invites", _key("code", sa.Text), _required("match_id", sa.Text, sa.ForeignKey("matches.id")))
    op.create_table(
        "steps",
        _key("match_id", sa.Text, sa.ForeignKey("matches.id")),
        _key("number", sa.Integer),
        _required("seat", sa.Integer),
        _required("seat_revision", sa.BigInteger),
        _required("interface", sa.Text),
        _required("turn_reward", sa.Double),
        _required("document", sa.Text),
    )
    op.create_index("ix_steps_seat_revision", "steps", ["match_id", "seat", "seat_revision"], unique=True)
    op.create_index("ix_attendance_match_id", "attendance", ["match_id"])
    op.create_index("ix_invites_match_id", "invites", ["match_id"])
    op.create_index("ix_matches_ended", "matches", ["ended_at", "id"])
    op.create_index("ix_matches_environment_ended", "matches", ["environment_id", "ended_at", "id"])
    op.create_table(
        "results",
        _key("match_id", sa.Text, sa.ForeignKey("matches.id")),
        _key("seat", sa.Integer),
        *(sa.Column(name, sa.Text) for name in ("player_type", "player_id", "label", "model", "interface")),
        _required("shared_table", sa.Boolean),
        _required("total_reward", sa.Double),
        _required("forfeited", sa.Boolean),
        _required("fallbacks", sa.Integer),
        *(_required(name, sa.Boolean) for name in ("seed_chosen", "validated", "has_secrets")),
    )
    op.create_table(
        "analyses",
        _key("code_hash", sa.Text),
        _key("players", sa.Integer),
        _key("kind", sa.Text),
        _required("document", sa.Text),
    )
    op.create_table(
        "audits",
        _key("id", sa.Text),
        _required("table_id", sa.Text, sa.ForeignKey("tables.id")),
        *(_required(name, sa.Text) for name in ("status", "title", "target")),
        _required("created_at", sa.Double),
        sa.Column("capability_hash", sa.Text, unique=True),
        *(sa.Column(name, sa.Double) for name in ("approved_at", "alive_at")),
        *(sa.Column(name, sa.Text) for name in ("verdict", "problem")),
        _required("commitments", sa.Text),
        *(sa.Column(name, sa.Text) for name in ("report", "proof")),
    )
    op.create_index("ix_audits_table_id", "audits", ["table_id"])
    op.create_table(
        "game_proofs",
        _key("environment_id", sa.Text),
        _key("revision", sa.Integer),
        _required("proof", sa.Text),
        sa.ForeignKeyConstraint(["environment_id", "revision"], ["revisions.environment_id", "revisions.revision"]),
    )
    op.create_table(
        "bouts",
        _key("bout_id", sa.Text),
        _key("trial", sa.Integer),
        _required("player_id", sa.Text),
        sa.Column("model", sa.Text),
        *(_required(name, sa.Text) for name in ("game", "errand", "place", "fact")),
        _required("finished", sa.Boolean),
        _required("ended_at", sa.Double),
    )
    if op.get_bind().dialect.name == "postgresql":
        for statement in postgres.FIRST_STATEMENTS:
            op.execute(statement)
