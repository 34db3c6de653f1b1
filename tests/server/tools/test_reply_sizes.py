import json
from pathlib import Path

import pytest

from arena_server.server.tools.folding import fold_paint, fold_report
from tests.support.games import game_source, shipped_source
from tests.support.server import quick_report

REVEALED_GAMES = Path(__file__).parents[2] / "checks" / "revealed" / "games"
DUEL = shipped_source("card_duel")


def pages(agent, **arguments):
    found = [agent.get_environment(**arguments, cursor=0)]
    while cursor := found[-1]["next_cursor"]:
        found.append(agent.get_environment(**arguments, cursor=cursor))
    assert all(len(json.dumps(page, ensure_ascii=False)) < 31_000 for page in found)
    assert not any({"source", "code"} & page.keys() for page in found)
    return found


def test_a_long_source_comes_whole_or_in_pages_of_whole_lines(server):
    agent, source = server.table(), DUEL + "// More.\n" * 500
    agent.draft(source)
    whole = agent.get_environment()
    assert (whole["source"], list(whole)[:2]) == (source, ["ok", "message"])
    first, second = pages(agent)
    assert first["part"] + second["part"] == source
    assert second["part"] == "".join(source.splitlines(keepends=True)[second["line"] - 1 :])
    assert "message" not in agent.get_environment(environment="kuhn_poker")


def test_a_long_line_and_a_long_function_are_paged_too(server):
    agent, constant = server.table(), "const LONG = '" + '"é😀' * 6000 + "';"
    agent.draft(game_source(top=constant))
    assert "".join(page["part"] for page in pages(agent, function="LONG")) == constant


def test_pages_of_two_sources_are_never_joined(server):
    agent = server.table()
    agent.open_environment(environment="card_duel")
    cursor = agent.get_environment(cursor="0")["next_cursor"]
    agent.person().open_environment(environment="fireworks")
    assert agent.refused("get_environment", cursor=cursor)["code"] == "stale_revision"
    assert agent.get_environment(environment="card_duel", cursor=cursor)["next_cursor"] is None


def test_one_function_is_read_by_name(server):
    agent = server.table()
    read = agent.get_environment(environment="card_duel", function="observe")
    start = DUEL.index("function observe(")
    assert read["code"] == DUEL[start : DUEL.index("\n}\n", start) + 2]
    assert DUEL.splitlines()[read["line"] - 1].startswith("function observe(")
    assert "source" not in read
    assert "legal_actions" in agent.refused("get_environment", environment="card_duel", function="legal")["message"]
    assert "own code" in agent.refused("get_environment", environment="openspiel:tic_tac_toe", cursor="0")["message"]


@pytest.mark.parametrize("seats", [2, 5])
def test_a_large_matrix_states_equal_rows_once_and_keeps_each_flagged_row(seats):
    def row(field, declared, flag=None):
        return {
            "field": field,
            "cells": [{"declared": declared, "measured": "seen", "flag": flag, "note": None}] * seats,
        }

    a, b, c, _, _, f = rows = [
        *(row(field, "hidden", "leak") for field in "ab"),
        *(row(field, "visible") for field in "cde"),
        row("f", "hidden"),
    ]
    report = {"ok": False, "utility": None, "checks": [], "matrix": {"seats": seats, "rows": rows, "omitted": 1}}
    folded = {"seats": 5, "rows": [a, b, {**c, "also": ["d", "e"]}, f], "omitted": 3}
    assert fold_report(report) == (report if seats == 2 else {**report, "matrix": folded})
    assert "also" not in c


def test_an_edit_gets_the_folded_report_and_the_stored_one_stays_whole(server):
    agent = server.table()
    source = game_source(
        {"players": 5, "visibility": {"*": "everyone"}}, init="return { n: 0, players: 5, a: 1, b: 1, c: 1 };"
    )
    folded = quick_report(agent, agent.create_environment(source=source))["matrix"]["rows"]
    whole = agent.get_environment()["report"]["matrix"]["rows"]
    assert len(folded) < len(whole)
    assert {field: row["cells"] for row in folded for field in (row["field"], *row.get("also", []))} == {
        row["field"]: row["cells"] for row in whole
    }


@pytest.mark.parametrize("name", ["cell", "cell.leak-count"])
@pytest.mark.slow
def test_the_report_of_five_seats_with_reveals_is_short_and_keeps_its_facts(server, name):
    agent = server.table()
    folded = quick_report(agent, agent.create_environment(source=(REVEALED_GAMES / f"{name}.js").read_text()))
    whole = agent.get_environment()["report"]
    assert len(json.dumps(folded, separators=(",", ":"))) < 7000  # About 2,300 tokens.
    assert (folded["ok"], folded["reveals"]) == (name == "cell", whole["reveals"])
    groups = {field: group for group in folded["matrix"]["groups"] for field in group["fields"]}
    for row in whole["matrix"]["rows"]:
        for seat, cell in enumerate(row["cells"]):
            assert (
                seat in groups[row["field"]][{"reveal": "partly", "leak": "leak"}.get(cell["flag"], cell["measured"])]
            )
    if not folded["ok"]:
        leak, views = folded["checks"][5], whole["checks"][5]["views"]
        own = {key: leak[key] for key in ("seed", "actions", "draws")}
        assert [own | play for play in leak["views"]["plays"]] == views["plays"]
        assert leak["views"]["first"] == {"observation": {"missions": views["first"]["observation"]["missions"]}}


def unfolded(paint):
    """A paint, compact or not, with one entry for each colour and control, in a fixed order."""

    def entries(group):
        shared = {key: value for key, value in group.items() if key not in ("columns", "rows")}
        return [shared | dict(zip(group.get("columns", []), row, strict=True)) for row in group.get("rows", [[]])]

    return paint | {
        name: sorted(json.dumps(entry, sort_keys=True) for group in paint[name] for entry in entries(group))
        for name in ("colours", "controls")
    }


def test_a_compact_paint_has_the_same_facts_in_less_room(server):
    agent = server.table()
    whole = agent.preview_view(environment="tic_tac_toe", actions=["4"])
    assert unfolded(fold_paint(whole)) == unfolded(whole)
    assert len(json.dumps(fold_paint(whole)["controls"])) < len(json.dumps(whole["controls"])) / 2
    agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
    for tool in (agent.preview_view, agent.inspect_view):
        assert [row[0] for group in tool(compact=True)["controls"] for row in group["rows"]] == list("012345678")
