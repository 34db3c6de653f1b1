"""V5 on games that leak, and its proposal for those that declare nothing."""

import re

import pytest

from arena_server.assets import ENVIRONMENTS
from arena_server.checks.trace import trace
from tests.checks.declared.leaky import LEAKS
from tests.checks.support import brief, cells, check, complaints, game, quick
from tests.support.games import game_source


@pytest.mark.parametrize("name", LEAKS)
@pytest.mark.sweep(every=3)
def test_a_leak_is_found_and_its_first_view_is_one_that_play_reaches(worker, name):
    source, function, field = LEAKS[name]
    report = quick(source) if name.startswith("only ") else brief(source)
    entry = check(report, "V5")
    views = entry["views"]

    assert list(complaints(report)) == ["V5"]
    assert (entry["status"], entry["function"]) == ("fail", function)
    assert views["field"].startswith(field)
    assert views["differs_at"]
    assert views["values"][0] != views["values"][1]
    assert any(row["cells"][views["seat"]]["flag"] == "leak" for row in report["matrix"]["rows"])
    step = trace(worker, source, entry["seed"], entry["actions"], entry["players"], len(entry["actions"]))["steps"][0]
    assert step["views"][views["seat"]]["observation"] == views["first"]["observation"]
    assert step["rewards"][views["seat"]] == views["first"]["reward"]


def test_a_leak_names_the_line_and_shows_the_two_views():
    source = game("kuhn", ("    bets: state.bets,\n", "    bets: state.bets,\n    rest: state.spare,\n"))
    entry = check(quick(source), "V5")
    views = entry["views"]

    assert "rest: state.spare" in source.split("\n")[entry["line"] - 1]
    assert views["differs_at"] == ["observation.rest"]
    assert [views[side]["observation"]["rest"] for side in ("first", "second")] == views["values"]


def test_what_follows_by_elimination_is_pointed_to_reveal():
    repair = check(brief(LEAKS["half a deck that is not called deducible"][0]), "V5")["repair"]

    assert 'set meta.visibility to "revealed"' in repair
    assert "deducible" not in repair


def test_a_game_without_visibility_whose_secrets_no_paths_can_describe_is_pointed_to_reveal():
    bare = re.sub(r"visibility: \{[^}]*\},?|deducible: \[[^\]]*\],?", "", game("goofspiel"))
    entry = check(brief(bare), "V5")

    assert entry["status"] == "fail"
    assert entry["repair"].startswith('The game has secrets, so set meta.visibility to "revealed"')


def test_whether_a_secret_is_set_is_itself_a_secret_when_no_schedule_tells_it():
    source = game_source(
        {"visibility": {"n": "everyone", "trap": "nobody"}},
        init="return { n: 0, players: 2, trap: random.choice([null, 'left', 'right']) };",
        observe="return { n: state.n, armed: state.trap !== null };",
    )

    assert check(quick(source), "V5")["views"]["field"] == "trap"


def test_a_game_that_loops_on_impossible_states_is_still_tested():
    source = game_source(
        {"visibility": {"n": "everyone"}},
        init="return { n: 0, players: 2, deck: random.shuffle([0, 1, 2, 3, 4, 5]) };",
        observe="while (new Set(state.deck).size < 6); return { n: state.n };",
    )
    report = quick(source)

    assert complaints(report) == {}
    assert cells(report, "deck.*")[0]["measured"] == "unseen"


def test_a_game_that_throws_on_impossible_states_cannot_hide_a_leak_that_way():
    source = game_source(
        {"visibility": {"n": "everyone"}},
        init="const card = random.int(9); return { n: 0, players: 2, card, name: `card ${card}` };",
        observe="if (state.name !== `card ${state.card}`) throw 1; return { n: state.n, high: state.card > 4 };",
    )

    assert check(quick(source), "V5")["status"] == "fail"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (game("kuhn"), '{"cards.$seat": "owner", "spare": "nobody", "bets": "everyone"}'),
        (game("fireworks"), '"hands.$seat": "others"'),
        (game("secret_picks"), '"picks.$seat": "owner"'),
        ((ENVIRONMENTS / "tic_tac_toe.js").read_text(), '{"*": "everyone"}'),
    ],
    ids=["kuhn", "fireworks", "secret_picks", "tic_tac_toe"],
)
@pytest.mark.sweep("kuhn", "tic_tac_toe")
def test_the_proposed_visibility_passes_when_it_is_pasted_in(source, expected):
    bare = re.sub(r"visibility: \{[^}]*\},?|deducible: \[[^\]]*\],?", "", source)
    entry = check(brief(bare), "V5")
    proposal = entry["repair"].removeprefix("Add this to meta: ")

    assert entry["status"] == "fail"
    assert expected in proposal
    assert complaints(quick(bare.replace("const meta = {", f"const meta = {{ {proposal},"))) == {}
