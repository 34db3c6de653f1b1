import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.store.deleted_games import delete_game
from arena_server.data.store.deletion import delete_finished
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.data.store.usage import Usage
from arena_server.engine.decision import Decision
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup
from tests.support.games import game_source
from tests.support.studies import new_study

GAME = game_source({"visibility": {"*": "everyone"}})


def test_a_deleted_game_keeps_only_what_its_matches_and_studies_need(arena, caller):
    database, environments, table = arena.store.database, arena.store.environments, caller.table

    def delete(game_id):
        delete_game(database, game_id, time.time())

    def kept(game_id):
        return [row["revision"] for row in environments.history(game_id, None, published_only=False)]

    first = arena.drafts.create(table, GAME, arena.library.find(table, "tic_tac_toe").revision)
    played = arena.drafts.revise(first, GAME + "// played")
    head = arena.drafts.revise(played, GAME + "// never played")
    fork = arena.drafts.create(table, GAME, head.revision)
    arena.seating.start(caller, played, Setup(["random", "random"]))
    live = arena.seating.start(caller, played, Setup(["agent", "random"]))
    before = list(stored_episodes(arena.store.episodes, EpisodeFilter()))
    environments.publish(first.id, 2, time.time(), if_pending=False)
    with pytest.raises(ArenaError, match="Withdraw it first"):
        delete(first.id)
    environments.withdraw(first.id, "owner", time.time())
    arena.library.playable(head)  # As for a match that is about to start.
    delete(first.id)

    assert (kept(first.id), Usage(database).drafts(table.id)) == ([2], 1)
    assert list(stored_episodes(arena.store.episodes, EpisodeFilter())) == before
    assert [one.id for one in arena.library.browse(table, "test game", 0, 9)[0]] == [fork.id]
    assert arena.library.lineage(table, fork.id)["forked_from"]["environment"] == "tic_tac_toe"
    assert not environments.publish(first.id, 2, time.time(), if_pending=False)
    for late in (
        lambda: arena.library.find(table, first.id, 2),
        lambda: arena.library.playable(first),
        lambda: arena.drafts.revise(played, GAME + "// late"),
        lambda: arena.seating.start(caller, head, Setup(["random", "random"])),
    ):
        with pytest.raises(ArenaError) as refused:
            late()
        assert refused.value.code == "not_found"

    list(delete_finished(database, EpisodeFilter()))
    assert arena.moves.act(caller, live.id, Decision("a"), live.seats[0].revision)["observation"] == {"n": 2}
    arena.moves.resign(caller, live.id)
    list(delete_finished(database, EpisodeFilter()))
    assert (environments.get(first.id), kept(first.id)) == (None, [])

    study = new_study(arena, GAME)
    with pytest.raises(ArenaError, match="open study"):
        delete(study.environment_id)
    assert environments.get(study.environment_id).deleted_at is None
    arena.participation.studies.close(study.id, time.time())
    delete(study.environment_id)
    assert kept(study.environment_id) == [1]

    # A match that starts as its game is deleted is either refused or kept whole.
    def start(edition):
        with suppress(ArenaError):
            return arena.seating.start(caller, edition, Setup(["random", "random"]))

    with ThreadPoolExecutor(1) as thread:
        for delay in range(8):
            draft = arena.drafts.create(table, GAME)
            starting = thread.submit(start, draft)
            time.sleep(delay / 400)
            delete(draft.id)
            started = starting.result()
            assert kept(draft.id) == ([1] if started else [])
