"""What the report says beside its verdict."""

import pytest

from tests.checks.revealed.support import DEAL, card_game, checked, line_of
from tests.checks.support import cells, check, complaints

WARNINGS = {
    "a reveal of the whole deck": (
        card_game(deal=f"{DEAL}\n  reveal(cards[2] + cards[3]);"),
        "V5",
        "reveal(cards[2] + cards[3])",
        "tells more than the view ever shows",
    ),
    "a secret that is always the same": (
        card_game(deal=f"{DEAL}\n  cards.push(reveal('spy', 1));", sees="role: player ? state.cards[4] : null"),
        "V5",
        "reveal('spy', 1)",
        "the same in every play",
    ),
    "a shuffle whose result is dropped": (
        card_game(deal=f"{DEAL}\n  const roles = ['spy', 'loyal'];\n  random.shuffle(roles); cards.push(roles);"),
        "V5",
        "random.shuffle(roles)",
        "the same in every play",
    ),
    "a card that the board shows only later": (
        card_game(
            render="""const { n, mine, log } = observation;
              return { html: `${n} ${n < 2 ? '' : mine} ${log}<b data-action=a>A</b><b data-action=b>B</b>` };""",
            move="state.log.push(reveal(action));",
        ),
        "V7",
        "function render",
        "does not show `mine`",
    ),
}


@pytest.mark.parametrize("name", WARNINGS)
def test_a_doubtful_game_passes_with_one_warning(name):
    source, check_id, code, words = WARNINGS[name]
    report = checked(source.replace("reveal(action);\n", "state.log.push(reveal(action));\n"))

    assert report["ok"]
    assert list(complaints(report)) == [check_id]
    assert words in check(report, check_id)["message"]
    assert check(report, check_id)["line"] == line_of(source, code)


def test_the_report_lists_each_reveal_and_what_never_ran():
    move = "state.log.push(reveal(action));\n  if (state.n > 9) reveal(state.cards);"
    source = card_game(move=move)
    report = checked(source, proves=False)
    dealt, moved, never = report["reveals"]

    assert (dealt["line"], dealt["code"], dealt["to"]) == (
        line_of(source, "cards[seat]"),
        "reveal(cards[seat], seat)",
        "one seat",
    )
    assert dealt["example"] in "JQKA"
    assert (moved["to"], moved["example"] in "ab") == ("everyone", True)
    assert never == {"line": line_of(source, "> 9"), "code": "reveal(state.cards)", "to": None, "example": None}
    assert report["coverage"]["unreached"] == [
        {"line": never["line"], "code": "reveal(state.cards)", "outcome": "never ran"},
        {"line": never["line"], "code": "state.n > 9", "outcome": "never true"},
    ]
    assert "did not reach `reveal(state.cards)`" in check(report, "V5")["message"]


def test_the_matrix_is_measured():
    source = card_game(
        init=f"{DEAL}\n  return {{ n: 0, cards: cards.slice(0, 2), spare: cards[2], shown: cards[3],"
        " rewards: [0, 0] };",
        observe="return { n: state.n, mine: state.cards[player], shown: state.n > 1 ? state.shown : null };",
        move="if (state.n === 1) reveal(state.shown);",
    )
    report = checked(source)
    fields = ("cards.0", "spare", "shown", "n")

    assert {field: [cell["flag"] or cell["measured"] for cell in cells(report, field)] for field in fields} == {
        "cards.0": ["seen", "unseen"],
        "spare": ["unseen", "unseen"],
        "shown": ["reveal", "reveal"],
        "n": ["seen", "seen"],
    }
