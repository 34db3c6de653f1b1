"""Games on the real page. To save time, these share a scratch server, where `arena audit game` starts one a route."""

import random
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from arena_server.audit.targets.game import GameAdapter, plan_game
from arena_server.audit.targets.game_seats import mislabelled, survey
from arena_server.checks.paint.frame import shell_document
from arena_server.checks.paint.headless import host_document
from arena_server.data.catalog.resolver import shipped_files
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.inputs import random_move
from arena_server.engine.markup import sanitise
from arena_server.engine.seeds import chosen_seed
from arena_server.scratch_server import scratch_server
from arena_server.server.tools.auditing import playing_tools
from tests.audit.support import audit, messages, outcome
from tests.support.games import FAIR

KUHN = shipped_files()["kuhn_poker"].read_text()
TRIED = ["illegal_action", "stale_revision", "forbidden", "not_your_turn", "match_over"]


@pytest.fixture(scope="module")
def play(browser, worker):
    with scratch_server([sys.executable, str(Path(__file__).with_name("breakable_server.py"))]) as server:

        def run(source, seed="0", most=2):
            spec = GameSpec(source)
            plan = plan_game("game", spec.load(worker), playing_tools(), seed=seed, most=most)
            return audit(GameAdapter(spec, plan, lambda: nullcontext(server)), browser)

        yield run


# An audit loads the page four times. tests/browser/test_audit.py always runs one, of a game that needs picks.
@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_files())
@pytest.mark.sweep("goofspiel")
def test_a_shipped_game_passes(play, name):
    report = play(shipped_files()[name].read_text())
    assert outcome(report) == ("pass", set()), messages(report)
    for route, interface_event in (("clicks", "click"), ("tools", "call")):
        moments = [moment for moment in report["timeline"] if moment["route"] == route]
        refused = {moment["details"]["code"] for moment in moments if moment.get("kind") == "refusal"}
        assert refused | {"not_your_turn"} == set(TRIED)  # In a simultaneous game it is everyone's turn.
        assert {"click", "call"} & {moment["type"] for moment in moments} == {interface_event}
        counts = report["evidence"]["observed_effects"][route]
        assert counts["move"] == counts["step_row"] == len(report["commitments"]["arguments"]["moves"])


@pytest.mark.slow
def test_a_server_whose_tool_route_leaks_mislabels_and_refuses_less_is_caught(play):
    report = play(KUHN, seed="broken tools")
    assert outcome(report) == ("fail", {"parity", "allowed"})
    assert '"refusal" differs in' in messages(report)
    assert 'A "step_row" has true_interface false' in messages(report)
    refusals = [moment for moment in report["timeline"] if moment.get("kind") == "refusal"]
    assert [moment["details"]["code"] for moment in refusals if moment["route"] == "clicks"] == TRIED
    leaked = [moment for moment in report["timeline"] if "state" in moment.get("details", {})]
    assert leaked
    assert all(moment["route"] == "tools" and moment["at_fault"] for moment in leaked)


@pytest.mark.slow
def test_a_lying_label_a_covered_control_and_a_page_that_sends_another_move_are_caught(play):
    board = """function render() {
      return { css: "p { position: relative; height: 60px } i { position: absolute; inset: 0 }", html:
        '<button data-action="bet">Pass</button><p><button data-action="pass">Go</button><i></i></p>' };
    }"""
    report = play(KUHN.replace("function render", "function unused") + board, seed="broken page", most=1)
    assert report["commitments"]["arguments"]["moves"] == [[0, "bet"]]
    assert outcome(report) == ("fail", {"never", "parity", "allowed"})
    reported = ("mislabelled_control", "unreachable_move")
    assert [moment["details"] for moment in report["timeline"] if moment.get("kind") in reported] == [
        {"seat": 0, "label": "Pass", "names": "pass", "sends": "bet"},
        {"seat": 0, "actions": ["pass"], "why": "No control can be clicked."},
        {"seat": 0, "label": "bet", "names": "bet", "sends": "pass"},
    ]


@pytest.fixture(scope="module")
def frame_page(browser):
    page = browser.browser.new_page()
    page.set_content(host_document())
    return page


@pytest.mark.parametrize("name", shipped_files())
@pytest.mark.sweep("othello", "leduc_poker")
def test_a_shipped_board_reaches_every_legal_move_and_mislabels_none(frame_page, worker, name):
    """The part of an audit that depends on the game, in a bare frame, at a few turns of a whole match."""
    game, seed, chooser = GameSpec(shipped_files()[name].read_text()).load(worker), chosen_seed(1), random.Random(1)
    positions = [game.start(seed, game.meta.usual_seat_count)]
    while not (last := positions[-1]).terminal and last.turn < game.meta.max_steps:
        positions.append(game.advance(last, random_move(game, last, chooser), seed))
    for position in chooser.sample(positions[:-1], min(3, len(positions) - 1)):
        seat = position.movers[-1]
        board, legal = sanitise(game.render(position.observations[seat])), position.legal_actions[seat]
        shown = {"shell": shell_document(), "board": {"html": board.html, "css": board.css}, "legal": legal}
        frame_page.evaluate("request => paintBoard(request)", shown)
        ways = survey(frame_page.frames[1], legal)
        assert (sorted(ways), mislabelled(ways.values(), legal)) == (sorted(legal), [])


@pytest.mark.slow
def test_each_kind_of_input_can_be_entered_by_clicks(play):
    report = play(FAIR.replace(', "pass"];', "];"), seed="0", most=6)
    assert outcome(report) == ("pass", set()), messages(report)
    actions = {choice["action"] for _, choice in report["commitments"]["arguments"]["moves"]}
    assert actions == {"raise", "shout", "show", "offer", "wager"}
