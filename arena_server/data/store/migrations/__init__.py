"""Schema versions, read without Alembic. Importing it would be a tenth of the start-up of most commands."""

from sqlalchemy import Connection, inspect, text

VERSIONS = ("0001", "0002", "0003", "0004", "0005", "0006")  # One for each file in versions/, oldest first.


def version_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version
