"""A game that its owner has deleted, and that matches or studies still name."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("environments", sa.Column("deleted_at", sa.Double))
