import pytest

from arena_server.data.ratings import plots
from arena_server.data.store import summaries
from arena_server.data.store.environments import Environment, Revision
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.server.matches.tables import Tables
from arena_server.wakeups import Wakeups
from tests.data.ratings.support import NONSENSE, OUTAGE, record, seat


@pytest.fixture(params=[0, 10_000], ids=["by date", "by table"])
def table(store, request, monkeypatch):
    monkeypatch.setattr(summaries, "_BUSY_TABLE_MATCHES", request.param)
    tables = Tables(store.tables, Wakeups())
    record(store, seat("h1", 99), seat("bot:random", -99), table=tables.create(), moves=[("http", 1)])
    return tables.create()


def figures(store, table):
    return plots.figures(summaries.Summaries(store.database, table.id), EpisodeFilter(), "kuhn_poker")


def means(rows):
    return {row["key"]: (row["matches"], pytest.approx(row["mean"]), row["interval"] is not None) for row in rows}


def test_returns_are_of_one_games_played_out_matches_and_count_each_once(store, table):
    store.environments.add(Environment("other", "shipped", 0), Revision("other", 1, "", "", "Other", None, 0))
    for reward in (2, 2, -1, 1):
        record(store, seat("h1", reward), seat("bot:random", -reward), table=table)
    record(store, seat("bot:random", 1), seat("bot:random", -1), table=table)
    record(store, seat("h1", 0), seat("bot:random", 0), table=table, ending="game_error")
    record(store, seat("h1", 50), seat("bot:random", -50), table=table, game="other")
    returns = figures(store, table)["returns"]
    assert means(returns["by_seat"]) == {0: (5, 1, True), 1: (5, -1, True)}
    assert means(returns["by_interface"]) == {"bot": (5, -0.8, True), "human_ui": (4, 1, False)}
    # Squares of 6 in the seat and 22 over all ten returns, with Student's t for six degrees of freedom.
    reach = 2.4469 * ((6 + 2 * 22 / 9) / 6 / 5) ** 0.5
    assert returns["by_seat"][0]["interval"] == pytest.approx((1 - reach, 1 + reach), abs=1e-3)


def test_leaving_or_failing_counts_as_the_lowest_return_and_an_outage_not_at_all(store, table):
    record(store, seat("h1", 0, forfeited=True), seat("bot:random", 0), table=table, ending="resigned")
    assert figures(store, table)["returns"] == {"by_seat": [], "by_interface": []}
    record(store, seat("h1", 2), seat("bot:random", -2), table=table)
    for reason in (NONSENSE, OUTAGE):
        record(store, seat("llm:a", 1, interface="llm", fallbacks=[reason]), seat("bot:random", -1), table=table)
    found = means(figures(store, table)["returns"]["by_interface"])
    assert found == {"human_ui": (2, 0, False), "llm": (1, -2, False), "bot": (2, -1.5, False)}


def test_lengths_fall_into_even_bins_and_latency_into_percentiles(store, table):
    for moves in ([], [("bot", 0)] * 9, [("bot", None)] * 10, [("mcp", n) for n in range(1, 101)]):
        record(store, seat("h1", 0), table=table, moves=moves)
    found = figures(store, table)
    assert [one["from"] for one in found["lengths"]] == list(range(0, 101, 10))
    assert {one["to"]: one["matches"] for one in found["lengths"] if one["matches"]} == {9: 2, 19: 1, 109: 1}
    assert found["latency"]["by_interface"] == [
        {"key": "bot", "moves": 9, "percentiles": [0] * 5},
        {"key": "mcp", "moves": 100, "percentiles": [10, 25, 50, 75, 90]},
    ]


def test_what_is_left_out_of_a_large_table_is_said(store, table, monkeypatch):
    for name, value in {"MOST_MATCHES": 3, "LATENCY_MATCHES": 2, "LATENCY_MOVES": 100}.items():
        monkeypatch.setattr(plots, name, value)
    for reward in (100, 1, 2, 3):
        assert figures(store, table)["only_latest"] is None
        record(store, seat("h1", reward), table=table, moves=[("mcp", n) for n in range(200)])
    found = figures(store, table)
    assert (found["only_latest"], found["returns"]["by_seat"][0]["mean"]) == (3, 2)
    latency = found["latency"]
    assert (latency["matches"], latency["of_moves"], latency["by_interface"][0]["moves"]) == (2, 400, 100)
    assert 75 < latency["by_interface"][0]["percentiles"][2] < 125
