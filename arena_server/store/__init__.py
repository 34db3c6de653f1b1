"""The database. Nothing outside this package knows SQL."""

from arena_server.store.database import Database
from arena_server.store.environments import EnvironmentStore
from arena_server.store.matches import MatchStore
from arena_server.store.tables import TableStore


class Store:
    def __init__(self, url: str) -> None:
        self.database = Database(url)
        self.tables = TableStore(self.database)
        self.environments = EnvironmentStore(self.database)
        self.matches = MatchStore(self.database)

    def close(self) -> None:
        self.database.close()
