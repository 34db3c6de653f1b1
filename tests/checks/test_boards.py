"""V6, V7 and V8."""

import pytest

from arena_server.checks.markup_scan import scan
from arena_server.engine.state import Board
from tests.checks.support import brief, cells, check, complaints, game


@pytest.mark.parametrize(
    ("html", "css", "named"),
    [
        ("<IMG src=x>", "", "<img>"),
        ("<style>p { color: red }</style>", "", "<style>"),
        ("<svg><animate/></svg>", "", "<animate>"),
        ("<button title='a > b' onClick=go()>", "", "onclick"),
        ('<svg><use href="sprites.svg#a"/></svg>', "", "href"),
        ("<p style=\"background: url('a.png')\">", "", "url("),
        ("", "p { background: URL( data:image/png;base64,AA ) }", "URL("),
        ("", "@import 'fonts.css';", "@import"),
    ],
)
def test_what_would_be_stripped_is_named(html, css, named):
    assert named in scan(Board(html, css)).stripped.what


def test_markup_that_loses_nothing_that_it_needs_is_accepted():
    html = """<!-- <img> --><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><linearGradient id="g"/>
        <use href="#g"/><rect fill="url(#g)"/></svg><p data-x="url(a)" aria-label="1 < 2">1 < 2</p>"""

    assert scan(Board(html, "/* url(a.png) */ rect { fill: url( '#g' ) }")).stripped is None


@pytest.mark.parametrize(
    ("html", "controls"),
    [
        ("<button data-action='a&amp;b'></button><svg><g data-action=c /></svg>", {"a&b", "c"}),
        ("<a data-action=a>link</a><!-- <b data-action=b> -->", set()),
        ("<b data-pick=k></b><b data-after=k data-action=a></b><b data-after=j data-action=b></b>", {"a"}),
        ("<div data-after=k><br><b data-action=a></b></div><b data-action=b></b>", {"b"}),
        ("<b data-after=k data-pick=j></b><b data-pick=k></b><b data-after=j data-action=a></b>", {"a"}),
        ("<div data-after=k><b data-pick=k></b><b data-action=a></b></div>", set()),
    ],
)
def test_a_control_counts_if_it_survives_and_can_be_reached(html, controls):
    assert scan(Board(html, "")).controls == controls


@pytest.mark.parametrize(
    ("html", "word", "shown"),
    [
        ("<p>Pot: NaN</p>", "NaN", True),
        ("<p>[object Object]</p>", "[object Object]", True),
        ("<p aria-label='Card undefined'></p>", "undefined", True),
        ("<p class='card undefined'></p>", "undefined", False),
    ],
)
def test_a_missing_value_is_found_and_known_to_show_or_not(html, word, shown):
    missing_value = scan(Board(html, "")).missing_value

    assert (missing_value.word, missing_value.shown) == (word, shown)


@pytest.mark.parametrize(
    ("check_id", "words", "change"),
    [
        ("V6", "threw", ("  return {\n    html:", "  if (observation.shown) null.x;\n  return {\n    html:")),
        ("V6", "onclick", ('data-action="bet"', 'data-action="bet" onclick="bet()"')),
        ("V6", "data-pick", ('data-action="bet"', 'data-action="bet" data-after="chips"')),
        ("V6", "at turn 2", ('data-action="bet"', 'data-action="${observation.bets[1] ? "call" : "bet"}"')),
        ("V8", "NaN", ('shown ?? "?"', 'shown ? observation.shown * 2 : "?"')),
    ],
)
def test_a_board_that_breaks_in_any_phase_fails(check_id, words, change):
    entry = check(brief(game("kuhn", change)), check_id)

    assert (entry["status"], entry["function"]) == ("fail", "render")
    assert words in entry["message"]


def test_each_field_that_never_reaches_the_board_is_named():
    extra = "bets: state.bets, seat: player, ante: 1, table: { used: state.bets.length, idle: [player] },"
    report = brief(game("kuhn", ("bets: state.bets,", extra), ("<p>${", "<p>${observation.table.used} ${")))

    assert report["ok"]
    assert "`seat`, `ante`, `table.idle` of" in complaints(report)["V7"]


def test_a_seat_that_sees_only_one_of_its_two_cards_fails():
    report = brief(game("holdem", ("hole: state.seats[player].hole", "hole: state.seats[player].hole[0]")))

    assert "`seats.0.hole.1`" in complaints(report)["V8"]
    assert not report["ok"]
    assert cells(report, "seats.0.hole.*")[0]["flag"] == "never_seen"
