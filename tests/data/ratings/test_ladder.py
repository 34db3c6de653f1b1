import json
import re
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from arena_server.cli import app
from arena_server.data.callers import pseudonym
from arena_server.data.ratings import ladder as ladder_module
from arena_server.data.ratings.bradley_terry import rate
from arena_server.data.ratings.ladder import Ladders
from arena_server.data.ratings.means import Sample
from arena_server.data.store import Store
from arena_server.data.store.deletion import delete_finished
from arena_server.data.store.environments import Environment, Revision
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.engine.meta import Meta
from arena_server.errors import ArenaError
from arena_server.server.matches.tables import Tables
from arena_server.wakeups import Wakeups
from tests.data.ratings.support import NONSENSE, OUTAGE, SLOW, record, seat
from tests.support.games import KUHN
from tests.support.server import seat_two_agents

ANN, BOB, AGENT, BOT = "h" + "a" * 16, "h" + "b" * 16, "a" + "c" * 16, "bot:random"


def ladder(store, **options):
    return Ladders(store).of("kuhn_poker", **options)


def publish(store, declared=None, measured=None):
    """Returns a function that reads the ladder of the new game, `mine`."""
    meta, report = Meta(utility=declared).model_dump_json(), json.dumps({"utility": measured})
    revision = Revision("mine", 1, "", "1", "Mine", meta, 0.0, report=report, published_at=0.0)
    store.environments.add(Environment("mine", "authored", 0.0, public_revision=1), revision)
    return lambda: Ladders(store).of("mine")


def model(name, total_reward, *fallbacks):
    return seat(f"llm:{name}", total_reward, model=name, fallbacks=fallbacks)


def column(board, name):
    return {row["player_id"]: row[name] for row in board["rows"]}


def beat(store, winner, loser, times=1, by=1, **options):
    return [record(store, seat(winner, by), seat(loser, -by), **options) for _ in range(times)]


def test_ratings_follow_wins_and_the_mean_return_shows_their_size(store):
    beat(store, ANN, BOT, 6)
    beat(store, BOT, ANN, 4, by=2)
    found = ladder(store)
    expected = rate({((ANN, 1), (BOT, -1)): 6, ((ANN, -2), (BOT, 2)): 4})
    assert (found["ranked_by"], found["matches"], found["unrated"]) == ("rating", 10, {})
    assert [(row["rank"], row["kind"], row["name"]) for row in found["rows"]] == [
        (1, "human", "aaaaaaaa"),
        (2, "bot", "random"),
    ]
    assert column(found, "rating") == {one.player: round(one.rating, 1) for one in expected}
    assert column(found, "mean_return") == pytest.approx({ANN: -0.2, BOT: 0.2})


def test_matches_count_only_while_the_report_that_validated_them_does(store):
    read = publish(store, "zero_sum")
    beat(store, ANN, BOT, 2, game="mine")
    for ok, cut_short, unrated in [(True, True, 2), (False, False, 2), (True, False, 0)]:
        report = {"ok": ok, "depth": "full", "checks": [], "coverage": {"cut_short": cut_short}}
        store.environments.save_report("mine", 1, json.dumps(report, separators=(",", ":")))
        assert (read()["matches"], read()["unrated"].get("unvalidated", 0)) == (2 - unrated, unrated)


def test_one_lucky_match_earns_no_rank(store):
    beat(store, ANN, BOT, 3)
    beat(store, BOT, ANN, 2)
    beat(store, BOB, ANN)
    found = ladder(store)
    assert [(row["player_id"], row["rank"]) for row in found["rows"]][-1] == (BOB, None)
    assert found["rows"][-1]["rating"] > found["rows"][0]["rating"]


def test_what_does_not_count_is_counted_by_its_reason(store):
    beat(store, ANN, BOT, seed_chosen=True)
    beat(store, ANN, BOT, validated=False)
    beat(store, ANN, BOT, ending="game_error")
    record(store, seat(ANN, 0), seat(BOT, 0), ending="abandoned")
    record(store, seat(ANN, 0), seat(BOB, 0), ending="timeout")
    record(store, seat(ANN, 0, forfeited=True), seat(None, 0), ending="resigned")
    record(store, seat(ANN, -1), model("small", 1, OUTAGE))
    beat(store, BOT, BOT)
    record(store, seat(ANN, 5))
    found = ladder(store)
    assert (found["matches"], column(found, "matches"), column(found, "outages")) == (
        0,
        {"llm:small": 0},
        {"llm:small": 1},
    )
    reasons = {"seed_chosen": 1, "unvalidated": 1, "no_result": 3, "empty_seat": 1, "fallback": 1, "no_opponent": 2}
    assert found["unrated"] == reasons


@pytest.mark.parametrize("ending", ["resigned", "timeout"])
def test_a_forfeit_is_a_loss_even_from_in_front_and_does_not_spare_the_mean_return(store, ending):
    beat(store, AGENT, BOT, by=9)
    record(store, seat(ANN, 3, forfeited=True), seat(BOB, -3), ending=ending)
    found = ladder(store)
    assert column(found, "rating")[ANN] == column(found, "rating")[BOT] < 1500
    assert (column(found, "mean_return")[ANN], column(found, "mean_return")[BOB]) == (-9, None)
    assert column(found, "forfeits") == {ANN: 1, BOB: 0, AGENT: 0, BOT: 0}


@pytest.mark.parametrize("ending", ["terminal", "abandoned", "game_error", "resigned"])
def test_a_failure_is_a_loss_however_the_match_goes_on(store, ending):
    beat(store, AGENT, BOT, by=9)
    record(store, model("a", 3, NONSENSE, OUTAGE), seat(ANN, -3, forfeited=ending == "resigned"), ending=ending)
    found = ladder(store)
    assert column(found, "rating")["llm:a"] == column(found, "rating")[BOT] < 1500
    theirs = {"terminal": -3, "resigned": -9}.get(ending)
    assert (column(found, "mean_return")["llm:a"], column(found, "mean_return")[ANN]) == (-9, theirs)
    assert (column(found, "failures")["llm:a"], column(found, "outages")["llm:a"]) == (1, 0)


def test_one_seats_failure_leaves_the_others_in_the_order_of_their_returns(store):
    record(store, seat(ANN, 5), seat(BOB, -5), model("a", 9, NONSENSE))
    ratings = column(ladder(store), "rating")
    assert ratings[ANN] > ratings[BOB] > ratings["llm:a"]


def test_two_models_that_both_fail_both_get_the_lowest_return(store):
    record(store, model("a", 2, NONSENSE), model("b", -2, NONSENSE))
    found = ladder(store)
    assert [(row["rating"], row["mean_return"], row["failures"]) for row in found["rows"]] == [(1500, -2, 1)] * 2


@pytest.mark.parametrize(("reason", "rank"), [(OUTAGE, 1), (SLOW, None)])
def test_outages_change_no_rating_but_a_model_that_is_often_too_slow_has_no_rank(store, reason, rank):
    for _ in range(9):
        record(store, model("a", 1), seat(BOT, -1))
    before = ladder(store)
    record(store, model("a", -2, reason), seat(BOT, 2))
    found = ladder(store)
    assert all(column(found, name) == column(before, name) for name in ("rating", "mean_return", "matches"))
    assert column(found, "rank")["llm:a"] == rank
    record(store, model("a", 1), seat(BOT, -1))
    assert column(ladder(store), "rank")["llm:a"] == 1


def test_only_games_with_secrets_at_a_shared_table_stand_apart(store):
    beat(store, ANN, AGENT, 2, shared_table=True)
    beat(store, AGENT, ANN, 3, shared_table=True, has_secrets=False)
    found = ladder(store)
    assert (found["matches"], found["rows"][0]["player_id"]) == (3, AGENT)
    assert (found["shared_table"]["matches"], found["shared_table"]["rows"][0]["player_id"]) == (2, ANN)


@pytest.mark.parametrize("partners", [0, 2], ids=["solo", "cooperative"])
def test_without_rivals_players_rank_by_mean_return(store, partners):
    read = publish(store)
    for score in range(10, 15):
        record(store, seat(ANN, score), *[seat(BOT, score)] * partners, game="mine")
        record(store, seat(BOB, 20), *[seat(AGENT, 20)] * partners, game="mine")
    record(store, seat(BOB, 2, forfeited=True), *[seat(AGENT, 2)] * partners, ending="resigned", game="mine")
    found = read()
    assert found["ranked_by"] == "mean_return"
    assert set(column(found, "rating").values()) == {None}
    means = {ANN: 12, BOB: 17} | ({BOT: 12, AGENT: 17} if partners else {})
    assert column(found, "mean_return") == pytest.approx(means)
    assert column(found, "rank") == ({AGENT: 1, BOB: 1, ANN: 3, BOT: 3} if partners else {BOB: 1, ANN: 2})
    assert column(found, "forfeits") == dict.fromkeys(means, 0) | {BOB: 1}
    assert all(row["return_interval"][0] < row["mean_return"] < row["return_interval"][1] for row in found["rows"])


@pytest.mark.parametrize(
    ("known", "utility", "returns", "measure"),
    [
        ("declared", "cooperative", (5, 1), "mean_return"),
        ("measured", "cooperative", (5, 5), "mean_return"),
        ("measured", "cooperative", (1, 0), "rating"),
        *((known, "general", (3, 3), "rating") for known in ("declared", "measured")),
        *((known, "zero_sum", (0, 0), "rating") for known in ("declared", "measured")),
    ],
)
def test_a_games_utility_decides_unless_a_match_disproves_what_was_measured(store, known, utility, returns, measure):
    read = publish(store, **{known: utility})
    record(store, *map(seat, (ANN, BOT), returns), game="mine")
    assert read()["ranked_by"] == measure


def test_a_game_for_one_is_no_contest_whatever_it_declares(store):
    read = publish(store, "general")
    record(store, seat(ANN, 4), game="mine")
    record(store, model("a", 9, OUTAGE), game="mine")
    assert (read()["ranked_by"], column(read(), "mean_return")) == ("mean_return", {ANN: 4, "llm:a": None})


def test_with_no_utility_only_a_match_played_out_makes_seats_rivals(store):
    read = publish(store)
    record(store, seat(ANN, 1, forfeited=True), seat(BOT, 0), ending="resigned", game="mine")
    assert read()["ranked_by"] == "mean_return"
    beat(store, ANN, BOT, 2, by=0, game="mine")
    record(store, seat(ANN, 3), seat(BOT, 3), game="mine")
    assert column(read(), "rating") == {ANN: None, BOT: None}
    beat(store, ANN, BOT, game="mine")
    assert column(read(), "matches") == {ANN: 5, BOT: 5}
    assert column(read(), "rating") == {ANN: 1500, BOT: 1500}


def test_the_interval_of_a_mean_is_students_and_is_never_nothing():
    values = np.random.default_rng(0).normal(size=200)
    sample = Sample.of(dict.fromkeys(values, 1))
    assert sample.interval(sample.variance) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), 1e-3)
    assert Sample.of({1.0: 3}).interval(1.0)[0] < 0
    assert Sample.of({1.0: 3}).interval(0.0) is None
    assert Sample.of({1e308: 1, -1e308: 1}).interval(1.0) is None


def test_a_label_cannot_take_another_players_row(store):
    other = "a" + "d" * 16
    record(store, seat(AGENT, 1, label="old"), seat(BOT, -1, label="random"))
    record(store, seat(AGENT, 1, label="random"), seat(other, -1, label="\u202eyou\n\x1b[31m"))
    record(store, seat(AGENT, 1), seat(ANN, -1, label="Ann Example"))
    for name in ("first", "second"):
        record(store, seat("llm:small", 1, model=name), seat(other, -1))
    assert {(row["kind"], row["name"], row["label"], row["matches"]) for row in ladder(store)["rows"]} == {
        ("agent", "cccccccc", "random", 3),
        ("agent", "dddddddd", "you [31m", 3),
        ("bot", "random", None, 1),
        ("human", "aaaaaaaa", None, 1),
        ("model", "first", None, 1),
        ("model", "second", None, 1),
    }


def test_ones_own_players_are_marked_and_listed_below_the_top(store):
    table = Tables(store.tables, Wakeups()).create("secret")
    you, yours = pseudonym(table, "human"), pseudonym(table, "agent")
    beat(store, ANN, BOT, 5)
    beat(store, BOT, you)
    beat(store, BOT, yours)
    ladders = Ladders(store)
    found = ladders.of("kuhn_poker", [table], top=1)
    assert (column(found, "own"), found["players"]) == ({ANN: False, you: True, yours: True}, 4)
    assert not any(column(ladders.of("kuhn_poker"), "own").values())


def test_a_draft_and_its_matches_stay_private(store):
    tables = Tables(store.tables, Wakeups())
    owner, stranger, ladders = tables.create(), tables.create(), Ladders(store)
    store.environments.add(Environment("mine", "authored", 0, owner.id), Revision("mine", 1, "", "1", "One", None, 0))
    beat(store, ANN, BOT, game="mine")
    for outsider in ([], [stranger]):
        with pytest.raises(ArenaError, match='no game "mine"'):
            ladders.of("mine", outsider)
    assert ladders.of("mine", [owner])["matches"] == ladders.of("mine", operator=True)["matches"] == 1
    store.environments.publish("mine", 1, 1, if_pending=False)
    published = ladders.of("mine")
    store.environments.add_revision(Revision("mine", 2, "", "2", "Rigged", None, 0))
    beat(store, BOB, BOT, game="mine", revision=2)
    assert ladders.of("mine") == published
    store.environments.withdraw("mine", "owner", 2)
    with pytest.raises(ArenaError):
        ladders.of("mine")


def test_the_cache_follows_another_process_and_fits_only_after_a_change(store, tmp_path):
    ladders = Ladders(store)
    (first,) = beat(store, ANN, BOT)
    with closing(Store(f"sqlite:///{tmp_path}/arena.db")) as other:
        ladders.of("kuhn_poker")
        beat(other, BOB, BOT)
        assert ladders.of("kuhn_poker") == ladder(store)
        # The count and the latest time stay the same.
        assert list(delete_finished(other.database, EpisodeFilter(match_id=first))) == [(1, set())]
        beat(other, AGENT, BOT, at=1000)
        assert set(column(ladders.of("kuhn_poker"), "rank")) == {BOB, AGENT, BOT}
    with patch.object(ladder_module, "standings", side_effect=AssertionError):
        assert ladders.of("kuhn_poker")["matches"] == 2


def test_a_large_ladder_waits_for_new_matches_but_never_for_a_deletion(store, monkeypatch):
    monkeypatch.setattr(ladder_module, "_REFIT_AT_ONCE_BELOW", 0.001)
    ladders = Ladders(store)
    (first,) = beat(store, ANN, BOT)
    before = ladders.of("kuhn_poker")
    beat(store, BOB, BOT)
    assert ladders.of("kuhn_poker") == before
    list(delete_finished(store.database, EpisodeFilter(match_id=first)))
    assert set(column(ladders.of("kuhn_poker"), "rank")) == {BOB, BOT}


def test_the_command(store, tmp_path):
    def run(*words, data=tmp_path):
        return CliRunner().invoke(app, ["ladder", *words, "--data", str(data)])

    assert "0 rated matches" in run("kuhn_poker").stdout
    record(store, seat(AGENT, 1, label="[bold]:smile:"), seat(BOT, -1))
    beat(store, ANN, AGENT, shared_table=True)
    beat(store, ANN, BOT, seed_chosen=True)
    record(store, model("a", 1, NONSENSE), seat(BOT, -1))
    assert json.loads(run("kuhn_poker", "--json").stdout) == json.loads(json.dumps({"ok": True, **ladder(store)}))
    text = run("kuhn_poker").stdout
    for part in ('"[bold]:smile:"', "bot random", " ± ", "At a shared table", "1 with a chosen seed"):
        assert part in text
    assert re.search(r"Failures +Outages\s.*model a .* 1 +0 +1 +0\s", text, re.DOTALL)
    missing = run("nothing", "--json")
    assert (missing.exit_code, json.loads(missing.stdout)["error"]["code"]) == (2, "not_found")
    assert run("kuhn_poker", data=tmp_path / "elsewhere").exit_code == 2
    assert not (tmp_path / "elsewhere").exists()


def test_the_route_after_real_play(server):
    def get(client, **params):
        return client.get("/api/ladder", params=params)

    host, guest, match_id = seat_two_agents(server, "goofspiel", label="challenger")
    before = get(host.http, environment="goofspiel").json()
    assert not any(row["own"] for row in before["rows"])
    guest.leave_match()
    episode, _ = server.episode(match_id)
    (own,) = [row for row in get(host.http, environment="goofspiel").json()["rows"] if row["own"]]
    assert (own["player_id"], own["label"], own["matches"]) == (episode["seats"][0]["player_id"], "challenger", 1)
    (loser,) = [row for row in get(guest.http, environment="goofspiel").json()["rows"] if row["own"]]
    assert loser["rating"] < own["rating"]

    anyone, draft = server.client(), host.draft(KUHN)
    assert get(anyone, environment="goofspiel").json()["matches"] == before["matches"] + 1
    assert [get(client, environment=draft).status_code for client in (host.http, guest.http, anyone)] == [200, 404, 404]
    assert [get(anyone).status_code, get(anyone, environment="goofspiel", top=1).status_code] == [400, 400]
    assert get(server.client(headers={"Authorization": "Bearer wrong"}), environment="goofspiel").status_code == 401
