"""What the rule allows and forbids, by proof and by search."""

import pytest

from arena_server.checks.trace import trace
from tests.checks.revealed.support import DEAL, card_game, checked, line_of
from tests.checks.support import check, complaints

_SEALED = {
    "meta": {"simultaneous": True},
    "legal_actions": "return ['a', 'b', 'c'];",
    "turns": 3,
}
_THIRD_SEAT = {
    "init": "const first = random.int(2); reveal(first, [0, 1]); return { n: 0, first };",
    "legal_actions": "return player === (state.n + state.first) % 2 ? ['a', 'b'] : [];",
    "observe": "return { n: state.n };",
    "step": "state.n++; return { state, rewards: [0, 0, 0], terminal: state.n === 3 };",
}

FAIR = {
    "open moves in a log": card_game(move="state.log.push(reveal(action));"),
    "a seat's own moves, unrevealed": card_game(move="state[state.n % 2] = action;", sees="own: state[player] ?? null"),
    "an answer about a card": card_game(move="state.log.push(reveal(state.cards[2] === 'A'));"),
    "what follows from a reveal": card_game(sees="high: state.cards[player] === 'A'"),
    "all cards at the end": card_game(sees="all: state.n === 4 ? state.cards : null"),
    "the last reward": card_game(move="if (state.n === 3) state.rewards = [+(state.cards[2] === 'A'), 0];"),
    "a seat that forgets": card_game(move="state.log = [reveal(action)];"),
    "a reveal of a Set": card_game(move="state.log = [...reveal(new Set([state.cards[2]]))];"),
    "a count of sealed moves": card_game(
        move="state.log.push(reveal(action.filter((a) => a === 'a').length));", **_SEALED
    ),
    "hidden turns": card_game({"players": 3, "hidden_turns": True}, **_THIRD_SEAT),
    "a reveal to a seat that does not exist": card_game(move="reveal(action); reveal(state.cards[2], -1);"),
}
# With the seat that learns too much, if only one can, and where its view shows it.
LEAKY = {
    "another seat's card": (card_game(sees="other: player ? state.cards[0] : null"), 1, "observation.other"),
    "an unrevealed move": (card_game(move="if (state.n === 0) state.log.push(action);"), 1, "observation.log.0"),
    "a reveal to the wrong seat": (
        card_game(move="state.log = [reveal(state.cards[2], 0)];"),
        1,
        "observation.log.0",
    ),
    "a reveal to nobody": (card_game(move="state.log = [reveal(state.cards[2], [])];"), None, "observation.log.0"),
    "a reveal one step late": (
        card_game(move="if (state.n) reveal(state.cards[2]); state.log = [state.cards[2]];"),
        None,
        "observation.log.0",
    ),
    "a reveal in observe": (card_game(sees="spare: reveal(state.cards[2])"), None, "observation.spare"),
    "a legal action": (card_game(legal="(state.cards[2] === 'A' ? ['a'] : ['a', 'b'])"), 0, "legal_actions"),
    "the order of legal actions": (
        card_game(legal="(state.cards[2] === 'A' ? ['b', 'a'] : ['a', 'b'])"),
        0,
        "legal_actions.0",
    ),
    "the order of keys": (
        card_game(sees="pair: state.cards[2] === 'A' ? { x: 1, y: 1 } : { y: 1, x: 1 }"),
        None,
        "observation.pair",
    ),
    "a reward in mid-game": (card_game(move="state.rewards = [0, +(state.cards[2] === 'A')];"), 1, "reward"),
    "whose turn it is": (card_game({"players": 3}, **_THIRD_SEAT), 2, "to_move.0"),
    "a draw in step": (card_game(move="state.log = [random.int(3)];"), None, "observation.log.0"),
    "the view at max_steps": (
        card_game(
            {"max_steps": 4}, sees="spare: state.n === 4 ? state.cards[2] : 0", turns="(action === 'a' ? state.n : 9)"
        ),
        None,
        "observation.spare",
    ),
    "the value of a tie": (
        card_game(
            {"players": 3, "simultaneous": True},
            init="return { n: 0, log: [] };",
            legal_actions="return player < 2 ? ['a', 'b', 'c'] : [];",
            observe="return { log: state.log };",
            step="""state.log.push(reveal(action[0] === action[1]) ? action[0] : null);
              return { state, rewards: [0, 0, 0], terminal: ++state.n === 2 };""",
        ),
        2,
        "observation.log.0",
    ),
}
BOTH_WAYS = pytest.mark.parametrize("proves", [True, False], ids=["proof", "search"])


@BOTH_WAYS
@pytest.mark.parametrize("name", FAIR)
@pytest.mark.sweep(every=3)
def test_a_fair_game_passes(name, proves):
    report = checked(FAIR[name], proves=proves)

    assert report["ok"]
    assert report["coverage"]["exhausted"] == proves
    assert ("proved" in report["coverage"]["summary"]) == proves


@pytest.mark.parametrize("name", LEAKY)
def test_a_leak_fails_with_two_real_plays_that_show_it(worker, name):
    source, seat, path = LEAKY[name]
    report = checked(source, proves=False)
    found = check(report, "V5")
    views = found["views"]

    assert (report["ok"], found["status"], report["coverage"]["exhausted"]) == (False, "fail", False)
    assert seat in (None, views["seat"])
    assert path in views["differs_at"]
    assert ("hidden_turns" in found["repair"]) == path.startswith("to_move")
    for play, view in zip(views["plays"], (views["first"], views["second"]), strict=True):
        page = trace(worker, source, play["seed"], play["actions"], found["players"], draws=play["draws"])
        traced = page["steps"][views["turn"]]["views"][views["seat"]]
        assert traced == {part: view[part] for part in ("observation", "legal_actions")}


def test_a_failure_names_the_seat_the_draw_and_the_line_that_wrote_the_secret():
    source = card_game(move="reveal(action);\n  if (state.n === 1) state.log.push(`spare ${state.cards[2]}`);")
    report = checked(source)
    found = check(report, "V5")
    drawn, written = line_of(source, "random.shuffle"), line_of(source, "state.log.push")

    assert (found["function"], found["line"]) == ("step", written)
    assert (found["views"]["turn"], found["views"]["field"], found["views"]["cause"]["line"]) == (2, "log.0", drawn)
    for words in (f"seat {found['views']['seat']}", f"line {drawn} drew in init", f"line {written} wrote"):
        assert words in found["message"]
    assert "keep it out of the view" in found["repair"]
    assert "reveal exactly this" in found["repair"]
    flagged = [row["field"] for row in report["matrix"]["rows"] if any(c["flag"] == "leak" for c in row["cells"])]
    assert flagged == ["log.*"]


@pytest.mark.parametrize(
    ("changes", "function", "blamed", "written"),
    [
        (
            {"move": "\nstate.kept = action;", "sees": "\nsides: [{ size: state.kept ?? 0 }]"},
            "observe",
            "size:",
            "kept = ",
        ),
        (
            {"move": "\nconst word = action;\nconst { log } = state;\nlog.push({ word });"},
            "step",
            "log.push",
            "log.push",
        ),
        ({"move": "\nconst { log } = state;\nlog[0] ??= 0;\nif (action === 'a') log[0] += 2;"}, "step", "+= 2", "+= 2"),
    ],
    ids=["a view that reads too much", "a variable on the way", "a write that one play makes"],
)
def test_a_failure_names_the_line_to_mend(changes, function, blamed, written):
    source = card_game(**changes)
    found = check(checked(source), "V5")

    assert (found["function"], found["line"]) == (function, line_of(source, blamed))
    assert f"line {line_of(source, written)} wrote" in found["message"]


def test_a_failure_names_a_secret_move():
    found = check(checked(LEAKY["an unrevealed move"][0]), "V5")

    assert found["views"]["cause"] | {"values": None} == {
        "turn": 1,
        "line": None,
        "code": None,
        "seat": 0,
        "values": None,
    }
    assert sorted(found["views"]["cause"]["values"]) == ["a", "b"]
    assert "reveal(action)" in found["repair"]


def test_the_proof_finds_a_leak_that_the_search_does_not_reach():
    source = card_game(
        deal=f"{DEAL}\n  const key = random.int(300); cards.push(key);",
        sees="found: Math.floor(1 / (1 + (state.cards[4] - 137) ** 2 + (state.cards[2].charCodeAt(0) - 65) ** 2))",
        turns=1,
    )

    assert check(checked(source), "V5")["status"] == "fail"


def test_a_deal_from_the_seed_is_never_proved_and_fails():
    report = checked(
        card_game(deal="const cards = [seed % 7, seed % 11];\n  reveal(cards[0], 0); reveal(cards[1], 1);")
    )

    assert (check(report, "V5")["status"], report["coverage"]["exhausted"]) == ("fail", False)


def test_every_seat_count_is_checked():
    source = card_game(
        {"players": [2, 4]},
        init="return { n: 0, players: options.players, coin: random.int(2) };",
        legal_actions="return player === 0 ? ['a'] : [];",
        observe="return { n: state.n, coin: player === 3 ? state.coin : null };",
        step="return { state, rewards: Array(state.players).fill(0), terminal: ++state.n === 2 };",
    )
    report = checked(source)

    assert (check(report, "V5")["players"], check(report, "V5")["views"]["seat"]) == (4, 3)
    assert report["matrix"]["seats"] == 4


def test_a_wrong_audience_is_a_fault_with_its_line():
    source = card_game(move="reveal(action, 'everyone');")
    found = check(checked(source), "V3")

    assert (found["status"], found["line"]) == ("fail", line_of(source, "'everyone'"))
    assert "a seat's number or an array of them" in found["message"]


def test_a_comment_changes_nothing_in_the_report():
    source = FAIR["an answer about a card"]
    first, second = checked(source, proves=False), checked(f"{source}// A comment.\n", proves=False)

    assert complaints(first) == {}
    assert first | {"code_hash": None} == second | {"code_hash": None}
