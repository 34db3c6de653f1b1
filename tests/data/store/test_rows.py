"""What the stores promise, whichever database is under them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.store import Store
from arena_server.data.store.deletion import delete_finished
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.engine.decision import Decision
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup
from arena_server.wakeups import GALLERY, environment_topic
from tests.support.games import KUHN
from tests.support.server import eventually


def start(arena, caller, seats, game="tic_tac_toe", **setup):
    return arena.seating.start(caller, arena.library.find(caller.table, game), Setup(seats, **setup))


def test_any_text_comes_back_as_it_went_in(arena, caller):
    odd = "a\x00b\uffff0\uffff é😀%_\\"
    draft = arena.drafts.create(caller.table, f"// {odd}\n{KUHN}")
    assert arena.library.find(caller.table, draft.id).revision.source.startswith(f"// {odd}\n")
    match = start(arena, caller, ["agent", "random"], label=odd)
    arena.moves.resign(caller, match.id)
    (episode,) = stored_episodes(arena.store.episodes, EpisodeFilter())
    assert episode["seats"][0]["label"] == odd
    assert arena.tables.of_agent(odd) is None
    assert arena.library.browse(caller.table, odd, 0, 10) == ([], False)
    assert [edition.id for edition in arena.library.browse(caller.table, "TIC-tac", 0, 1)[0]] == ["tic_tac_toe"]


def test_finished_matches_are_read_in_order_rated_and_deleted(arena, caller):
    ids = [start(arena, caller, ["random", "random"]).id for _ in range(5)]
    live = start(arena, caller, ["agent", "random"])
    episodes = arena.store.episodes
    wanted = EpisodeFilter("tic_tac_toe", interface=("bot",), player_type=("bot",), table_id=caller.table.id)
    read = list(stored_episodes(episodes, wanted))
    assert [episode["match_id"] for episode in read] == ids
    assert episodes.size(wanted) == (5, sum(episode["length"] for episode in read))
    assert sum(count for count, _ in delete_finished(arena.store.database, wanted)) == 5
    assert episodes.size(EpisodeFilter()) == (0, 0)
    assert arena.match_service.load(live.id).ending is None


def test_of_moves_that_race_from_two_processes_one_is_applied(arena, caller, second_arena):
    match = start(arena, caller, ["agent", "open"])
    revision = match.seats[0].revision

    def move(square):
        try:
            return [arena, second_arena][square % 2].moves.act(caller, match.id, Decision(str(square)), revision)
        except ArenaError as error:
            return error.code

    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(move, range(8)))
    assert replies.count("stale_revision") == 7
    assert arena.match_service.load(match.id).length == 1


def test_one_failing_write_spoils_none_that_share_its_commit(arena, caller):
    def write(number):
        def work(connection):
            connection.exec_driver_sql(f"INSERT INTO analyses VALUES ('hash', {number}, 'kind', '{{}}')")
            time.sleep(0.01)  # The others queue up meanwhile.
            return 1 // (number % 3)

        try:
            return arena.store.database.atomically(work) is not None
        except ZeroDivisionError:
            return False

    with ThreadPoolExecutor(12) as threads:
        acknowledged = [number for number, ok in enumerate(threads.map(write, range(12))) if ok]
    with arena.store.database.reading() as connection:
        stored = sorted(connection.exec_driver_sql("SELECT players FROM analyses").scalars())
    assert stored == acknowledged == [number for number in range(12) if number % 3]


def test_one_server_at_a_time_has_a_due_match_until_its_claim_lapses(arena, caller, second_arena):
    match = start(arena, caller, ["agent", "random"], move_seconds=5)
    ours, theirs, later = arena.store.matches, second_arena.store.matches, time.time() + 10
    assert ours.claim_due(later, later + 5, 10, []) == [match.id]
    assert theirs.claim_due(later + 1, later + 6, 10, []) == []
    ours.renew_claims({match.id: later + 5}, later + 9)
    assert theirs.claim_due(later + 6, later + 11, 10, []) == []
    assert theirs.claim_due(later + 9, later + 14, 10, []) == [match.id]


def test_another_processs_commits_are_noticed_and_ones_own_are_not(arena, caller, database_url):
    def heard(database, *topics):
        seen = set()

        def all_came():
            changes = database.changes_elsewhere(0.01)
            seen.update(topics if changes is None else changes)
            return seen >= set(topics)

        return eventually(all_came)

    match = start(arena, caller, ["agent", "random"])
    with closing(Store(database_url)) as other:
        for store in (other, arena.store):
            store.database.changes_elsewhere(0)
        arena.moves.resign(caller, match.id)
        assert heard(other.database, caller.table.id)
        arena.store.environments.withdraw("othello", "operator", time.time())
        assert heard(other.database, GALLERY, environment_topic("othello"))
        assert arena.store.database.changes_elsewhere(0.05) == []


@pytest.fixture
def second_arena(open_arena):
    return open_arena()


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_match_that_a_frozen_server_has_locked_holds_up_no_other(arena, caller, second_arena):
    locked, free = (start(arena, caller, ["agent", "random"], move_seconds=5).id for _ in range(2))
    with arena.store.database.transaction() as frozen:
        frozen.exec_driver_sql(f"UPDATE matches SET length = 0 WHERE id = '{locked}'")
        assert second_arena.store.matches.claim_due(time.time() + 10, time.time() + 15, 10, []) == [free]
