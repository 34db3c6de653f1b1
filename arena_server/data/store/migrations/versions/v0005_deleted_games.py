"""A game that its owner has deleted, and that matches or studies still name."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("environments", sa.Column("deleted_at", sa.Double))
