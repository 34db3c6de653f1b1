"""The database. Nothing outside this package knows SQL."""

from arena_server.data.store.audits import AuditStore
from arena_server.data.store.database import Database
from arena_server.data.store.environments import EnvironmentStore
from arena_server.data.store.episodes import EpisodeStore
from arena_server.data.store.game_proofs import GameProofStore
from arena_server.data.store.matches import MatchStore
from arena_server.data.store.policies import PolicyStore
from arena_server.data.store.postgres import PostgresDatabase
from arena_server.data.store.sqlite import SqliteDatabase
from arena_server.data.store.studies import StudyStore
from arena_server.data.store.tables import TableStore
from arena_server.data.store.urls import is_postgres
from arena_server.data.store.usage import Usage


class Store:
    def __init__(self, url: str, sqlite: type[Database] = SqliteDatabase) -> None:
        self.database = PostgresDatabase(url) if is_postgres(url) else sqlite(url)
        self.tables = TableStore(self.database)
        self.environments = EnvironmentStore(self.database)
        self.matches = MatchStore(self.database)
        self.audits = AuditStore(self.database)
        self.game_proofs = GameProofStore(self.database)
        self.episodes = EpisodeStore(self.database)
        self.policies = PolicyStore(self.database)
        self.studies = StudyStore(self.database)
        self.usage = Usage(self.database)

    def close(self) -> None:
        self.database.close()
