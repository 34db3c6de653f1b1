"""Studies and their participants, and the operator's review of the gallery."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("identity", sa.Column("url", sa.Text))
    op.add_column("environments", sa.Column("submitted_revision", sa.Integer))
    op.add_column("environments", sa.Column("refusal", sa.Text))
    op.add_column("matches", sa.Column("study", sa.Text))
    in_a_study = sa.text("study IS NOT NULL")
    op.create_index("ix_matches_study", "matches", ["study"], sqlite_where=in_a_study, postgresql_where=in_a_study)
    op.drop_index("ix_matches_environment_ended", "matches")
    op.create_index("ix_matches_environment_ended", "matches", ["environment_id", "ended_at", "id", "study"])
    op.create_table(
        "studies",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("token", sa.Text, nullable=False, unique=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("consent", sa.Text, nullable=False),
        sa.Column("environment_id", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("players", sa.Integer, nullable=False),
        sa.Column("opponent", sa.Text),
        sa.Column("matches", sa.Integer, nullable=False),
        sa.Column("places", sa.Integer),
        sa.Column("move_seconds", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("closed_at", sa.Double),
        sa.ForeignKeyConstraint(["environment_id", "revision"], ["revisions.environment_id", "revisions.revision"]),
    )
    op.create_table(
        "participants",
        sa.Column("study_id", sa.Text, sa.ForeignKey("studies.id"), primary_key=True),
        sa.Column("visitor_hash", sa.Text, primary_key=True),
        sa.Column("table_id", sa.Text, sa.ForeignKey("tables.id"), nullable=False, unique=True),
        sa.Column("player_id", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False, unique=True),
        sa.Column("first_seat", sa.Integer, nullable=False),
        sa.Column("begun", sa.Integer, nullable=False),
        sa.Column("agreed_at", sa.Double, nullable=False),
        sa.Column("completed_at", sa.Double),
        sa.Column("withdrawn_at", sa.Double),
    )
