"""Studies with conditions, a waiting room, a survey and a recruiting site's ids."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("participant_param", "completion_url", "survey"):
        op.add_column("studies", sa.Column(name, sa.Text))
    op.add_column("studies", sa.Column("wait_seconds", sa.Double))
    for name in ("site_id", "condition"):
        op.add_column("participants", sa.Column(name, sa.Text))
    for name in ("waiting_since", "seen_at", "timed_out_at"):
        op.add_column("participants", sa.Column(name, sa.Double))
    op.add_column("participants", sa.Column("waited", sa.Double, nullable=False, server_default="0"))
    op.execute("UPDATE participants SET condition = (SELECT opponent FROM studies WHERE id = participants.study_id)")
    op.create_table(
        "answers",
        sa.Column("table_id", sa.Text, sa.ForeignKey("tables.id"), primary_key=True),
        sa.Column("about", sa.Text, primary_key=True),
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("answered_at", sa.Double, nullable=False),
    )
    op.create_table(
        "erased_attempts",
        sa.Column("table_id", sa.Text, sa.ForeignKey("tables.id"), primary_key=True),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("match_id", sa.Text, nullable=False),
        sa.Column("end_reason", sa.Text, nullable=False),
        sa.Column("ended_at", sa.Double, nullable=False),
        sa.Column("other_left", sa.Boolean, nullable=False),
    )
