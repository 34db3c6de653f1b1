"""What each role last asked a table's tabs to show, and whom an open seat is announced to."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("shown_by_person", "shown_by_agent"):
        op.add_column("tables", sa.Column(name, sa.Text))
    op.add_column("invites", sa.Column("audience", sa.Text))
    op.create_index("ix_invites_audience", "invites", ["audience"])
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            """CREATE FUNCTION wake_invites() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               PERFORM wake(topic) FROM coalesce(NEW.audience, OLD.audience) AS topic WHERE topic IS NOT NULL;
               RETURN NULL; END $$"""
        )
        op.execute("CREATE TRIGGER wake AFTER INSERT OR UPDATE ON invites FOR EACH ROW EXECUTE FUNCTION wake_invites()")
