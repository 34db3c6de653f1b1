import re
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, insert, make_url, select

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.store import schema
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.engine.decision import Decision
from arena_server.server.arena import Arena
from arena_server.server.matches.seating import Setup
from tests.support.studies import LocalParticipant, new_study


def write_version(version, url, source):
    """A store as the migrations up to `version` leave it, with all that it can hold of `source`."""
    address = make_url(url)
    engine = create_engine(address.set(drivername="postgresql+psycopg") if "postgres" in address.drivername else url)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "arena_server.data.store:migrations")
        command.upgrade(config, version)
        old = MetaData()
        old.reflect(connection)
        assert "answers" not in old.tables
        for table in old.sorted_tables:
            if table.name not in ("identity", "alembic_version"):
                for row in source.rows(select(schema.metadata.tables[table.name])):
                    if table.name == "matches":
                        row["document"] = row["document"].replace('"study":null,', "")
                        row["document"] = re.sub(r'"condition":[^,]+,', "", row["document"])
                    connection.execute(insert(table), {name: row[name] for name in row if name in table.c})
    engine.dispose()


def everything_but_matches(database):
    wanted = (table for table in schema.metadata.sorted_tables if table.name not in ("identity", "matches"))
    return {table.name: database.rows(select(table).order_by(*table.primary_key)) for table in wanted}


@pytest.mark.sweep("sqlite")
def test_a_store_of_the_first_version_migrates_whole(request, arena, caller, database_url, tmp_path):
    game = arena.library.find(caller.table, "tic_tac_toe")
    arena.seating.start(caller, game, Setup(["random", "random"]))
    live = arena.seating.start(caller, game, Setup(["agent", "open"]))
    arena.store.tables.change(caller.table.id, shown_by_agent=None)  # The first version stored no such request.
    on_sqlite = database_url.startswith("sqlite")
    url = f"sqlite:///{tmp_path}/old.db" if on_sqlite else request.getfixturevalue("postgres").new_database()
    write_version("0001", url, arena.store.database)

    with closing(Arena(url, tmp_path, abandon_after_seconds=3600)) as new:
        assert everything_but_matches(new.store.database) == everything_but_matches(arena.store.database)
        before, after = (list(stored_episodes(one.store.episodes, EpisodeFilter())) for one in (arena, new))
        assert (len(after), after) == (1, before)
        assert new.moves.act(caller, live.id, Decision("4"), live.seats[0].revision)["to_move"] == [1]
        assert LocalParticipant(new, new_study(new)).finish()["code"]


def test_a_study_of_the_first_release_goes_on(request, arena, database_url, tmp_path):
    person = LocalParticipant(arena, new_study(arena, "tic_tac_toe", matches=3))
    person.do("agree")
    person.play_match()
    live = person.start()
    on_sqlite = database_url.startswith("sqlite")
    url = f"sqlite:///{tmp_path}/old.db" if on_sqlite else request.getfixturevalue("postgres").new_database()
    write_version("0002", url, arena.store.database)

    with closing(Arena(url, tmp_path, abandon_after_seconds=3600)) as new:
        returning, newcomer = LocalParticipant(new, person.study, person.secret), LocalParticipant(new, person.study)
        assert returning.do("state") == live
        assert returning.finish()["begun"] == 3
        assert [one.get("condition") for one in stored_episodes(new.store.episodes, EpisodeFilter())] == [
            None,
            None,
            "random",
        ]
        newcomer.do("agree")
        assert newcomer.start()["match"]["view"]["seat"] == 1
