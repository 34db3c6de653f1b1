"""Where a store was last served, so that a command can print a link without asking a server."""

from sqlalchemy import select, update

from arena_server.data.store.database import Database
from arena_server.data.store.schema import identity


def remember_url(database: Database, url: str) -> None:
    database.write(update(identity).values(url=url))


def last_url(database: Database) -> str | None:
    url: str | None = database.rows(select(identity.c.url))[0]["url"]
    return url
