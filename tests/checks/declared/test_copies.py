"""V5 on secrets that step copies into a visible field, and on fair play that looks like it."""

import pytest

from tests.checks.support import brief, cells, check, complaints, edit, game
from tests.support.games import game_source

DRAW = "const drawn = state.deck.pop();"


def after_drawing(code, *edits):
    return game("stalls", ("hand.push(drawn);", f"hand.push(drawn); {code}"), *edits)


LOGGED_DRAW = after_drawing("state.log.push(`drew ${drawn}`);")
LOGGED_HAND = after_drawing("if (state.moves > 4) state.log.push(`holds ${hand}`);")
LOGGED_OBJECT = game(
    "rummy",
    ("players: [2, 4]", "players: 2"),
    ("left: 10", "left: 10, said: ''"),
    ("left: state.left", "left: state.left, said: state.said"),
    ('state.phase = "discard";', 'state.phase = "discard"; state.said = name(hand.at(-1));'),
)
LOGGED_PLAY = after_drawing("state.log.push(`put ${card}`);")


@pytest.mark.parametrize(
    "source",
    [
        LOGGED_DRAW,
        edit(LOGGED_DRAW, ("visibility:", 'deducible: ["deck"], visibility:')),
        after_drawing("hand.sort((a, b) => a - b); state.log.push((drawn * 7).toString(36));"),
        after_drawing(
            "state.log.push(drawn);",
            (DRAW, "const drawn = 1 + random.int(20);"),
            ("state.hands[player].flatMap", "[...new Set(state.hands[player])].flatMap"),
        ),
    ],
    ids=["from the deck", "from a deck that is called deducible", "encoded, into a sorted hand", "rolled"],
)
def test_values_that_are_always_given_away_as_they_enter_a_hand_fail(source):
    entry = check(brief(source), "V5")

    assert (entry["status"], entry["function"]) == ("fail", "step")
    assert "always tell what enters `hands." in entry["message"]
    assert "by way of `log.*`." in entry["message"]
    assert entry["views"]["differs_at"][0].startswith("observation.log.")


@pytest.mark.parametrize(
    ("source", "secret"),
    [
        (LOGGED_HAND, "all of `hands."),
        (after_drawing("if (state.moves > 4) state.log.push(`drew ${drawn}`);"), "what it puts into `hands."),
    ],
    ids=["the hand", "the drawn card"],
)
def test_a_secret_in_play_that_is_copied_in_one_phase_is_a_warning(source, secret):
    entry = check(brief(source), "V5")

    assert entry["status"] == "warn"
    assert secret in entry["message"]
    assert "into `log.*`" in entry["message"]
    assert "move the secret" in entry["repair"]
    assert len(entry["actions"]) > 4


@pytest.mark.parametrize(
    "source",
    [
        after_drawing("state.log.push(hand.reduce((a, b) => a + b) > 30);"),
        after_drawing("if (state.moves === 3) state.log.push(hand[0]);"),
        after_drawing("", (DRAW, "const drawn = state.shown.pop() ?? state.deck.pop();")),
        game(
            "stalls",
            (
                "const mover =",
                "if (state.moves === 4) state.hands = [0, 1].map(() => state.deck.splice(0, 3));"
                "if (action === 'deal') return { state: { ...state, moves: 5 }, rewards: [0, 0], terminal: false };"
                "const mover =",
            ),
            ("return state.moves % 2", "if (state.moves === 4) return player ? [] : ['deal']; return state.moves % 2"),
            ("state.placed = [[], []];", "state.placed = [[], []]; state.log.push(state.hands.join(' v '));"),
        ),
        game(
            "sealed_bids",
            ('round: "everyone"', 'round: "everyone", opened: "everyone"'),
            ("round: 0", "round: 0, opened: []"),
            ("round: state.round", "round: state.round, opened: state.opened"),
            ("state.round++;", "if (++state.round === 2) state.opened = state.bids.map((bids) => bids.splice(0));"),
        ),
    ],
    ids=["a hint", "one card shown", "a public card taken", "a showdown before the next deal", "bids opened together"],
)
def test_fair_play_is_not_taken_for_a_copy(source):
    assert complaints(brief(source)) == {}


def test_a_hidden_score_that_grows_by_public_rolls_is_still_secret():
    source = game_source(
        {"visibility": {"*": "everyone", "coins.$seat": "owner"}},
        init="return { n: 0, players: 2, roll: 0, coins: [random.int(9), random.int(9)] };",
        observe="return { n: state.n, roll: state.roll, coins: state.coins[player] };",
        step="state.roll = 1 + random.int(3); state.coins[state.n++ % 2] += state.roll;"
        "return { state, rewards: [0, 0], terminal: state.n > 4 };",
    )

    assert check(brief(source), "V5")["status"] == "pass"


def test_a_field_that_an_action_only_changes_along_with_a_secret_is_not_blamed():
    fair, leaky = brief(game("stalls")), brief(LOGGED_PLAY)
    notes = [cell["note"] for row in fair["matrix"]["rows"] for cell in row["cells"] if cell["flag"]]

    assert "`shown.*`" in cells(fair, "placed.0.*.card")[1]["note"]
    assert [note for note in notes if "stall" in note or "log" in note] == []
    assert "by way of `log.*`." in check(leaky, "V5")["message"]
    assert "its observation at `log." in check(leaky, "V5")["message"]


@pytest.mark.sweep("a hand")
@pytest.mark.parametrize(
    ("source", "path"),
    [(LOGGED_PLAY, '"placed.$seat.*.card"'), (LOGGED_OBJECT, '"hands.$seat"'), (LOGGED_HAND, '"hands.$seat"')],
    ids=["a played card", "a drawn card with two parts", "a hand"],
)
def test_the_advice_is_to_use_reveal_and_a_deducible_path_still_excuses_the_secret(source, path):
    assert 'set meta.visibility to "revealed"' in check(brief(source), "V5")["repair"]
    assert complaints(brief(edit(source, ("visibility:", f"deducible: [{path}], visibility:")))) == {}
