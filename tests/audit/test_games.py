"""Games on the real page. To save time, these share a scratch server, where `arena audit game` starts one a route."""

import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from arena_server.audit.targets.game import GameAdapter, plan_game
from arena_server.audit.targets.scratch import scratch_server
from arena_server.authoring.named import shipped_files
from arena_server.games.spec import GameSpec
from arena_server.tools.auditing import playing_tools
from tests.audit.support import audit, messages, outcome

KUHN = shipped_files()["kuhn_poker"].read_text()


@pytest.fixture(scope="module")
def play(browser, worker):
    with scratch_server([sys.executable, str(Path(__file__).with_name("breakable_server.py"))]) as server:

        def run(source, seed="0", most=2):
            spec = GameSpec(source)
            plan = plan_game("game", spec.load(worker), playing_tools(), seed=seed, most=most)
            return audit(GameAdapter(spec, plan, lambda: nullcontext(server)), browser)

        yield run


@pytest.mark.parametrize("name", shipped_files())
def test_a_shipped_game_passes(play, name):
    report = play(shipped_files()[name].read_text())
    assert outcome(report) == ("pass", set()), messages(report)
    for route, interface_event in (("clicks", "click"), ("tools", "call")):
        moments = [moment for moment in report["timeline"] if moment["route"] == route]
        refused = {moment["details"]["code"] for moment in moments if moment.get("kind") == "refusal"}
        assert refused >= {"illegal_action", "stale_revision", "forbidden", "match_over"}
        assert {"click", "call"} & {moment["type"] for moment in moments} == {interface_event}
        counts = report["evidence"]["observed_effects"][route]
        assert counts["move"] == counts["step_row"] == len(report["commitments"]["arguments"]["moves"])


def test_a_server_whose_tool_route_leaks_mislabels_and_refuses_less_is_caught(play):
    report = play(KUHN, seed="broken tools")
    assert outcome(report) == ("fail", {"parity", "allowed"})
    assert '"refusal" differs in' in messages(report)
    assert 'A "step_row" has true_interface false' in messages(report)
    leaked = [moment for moment in report["timeline"] if "state" in moment.get("details", {})]
    assert leaked
    assert all(moment["route"] == "tools" and moment["at_fault"] for moment in leaked)


def test_a_page_that_sends_another_move_than_was_clicked_is_caught(play):
    report = play(KUHN, seed="broken page")
    assert outcome(report) == ("fail", {"never", "parity", "allowed", "happens"})
    (fault,) = [moment["details"] for moment in report["timeline"] if moment.get("kind") == "mislabelled_control"]
    assert {fault["label"], fault["sends"]} == {"pass", "bet"}


def test_a_board_with_a_lying_label_and_a_covered_control_is_caught(play):
    board = """function render() {
      return { css: "p { position: relative; height: 60px } i { position: absolute; inset: 0 }", html:
        '<button data-action="pass">Bet 1</button><p><button data-action="bet">Go</button><i></i></p>' };
    }"""
    report = play(KUHN.replace("function render", "function unused") + board, most=1)
    assert outcome(report) == ("fail", {"never"})
    faults = {moment["kind"]: moment["details"] for moment in report["timeline"] if moment["at_fault"]}
    assert faults["mislabelled_control"] == {"seat": 0, "label": "Bet 1", "names": "bet", "sends": "pass"}
    assert faults["unreachable_move"]["actions"] == ["bet"]
