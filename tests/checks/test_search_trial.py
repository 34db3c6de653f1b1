import pytest

from arena_server.agents.search.bot import SearchBot
from arena_server.checks.search_trial import try_search
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.worker import Worker
from tests.support.games import HAYSTACK_GAME, KUHN, game_source, shipped_source

STEP = "state.n++; return { state, rewards: Array(state.players).fill(0), terminal: state.n === 40 };"
LONG = game_source(step=STEP)
# Nothing is hidden until turn 30, which is after the trial that admits the seat.
LATE_SECRET = game_source(
    step=f"if (state.n === 29) state.drawn = random.int(2 ** 32); {STEP}",
    observe="return { n: state.n, drawn: state.drawn ?? null };",
)


def sampler(body):
    return f"function sample_state(history, player) {{ const {{ n }} = history.at(-1).observation;\n{body} }}"


@pytest.fixture(scope="module")
def load():
    with Worker() as worker:
        yield lambda source: JavaScriptGame.load(worker, source)


@pytest.mark.parametrize(
    "source",
    [KUHN, shipped_source("card_duel"), LONG + sampler("return { n, players: 2 };")],
    ids=["guessed", "large", "sampled"],
)
def test_search_plays_a_sound_game_and_the_report_repeats(load, source):
    report = try_search(load(source), "quick")
    assert report["plays"] is True
    assert try_search(load(source), "quick") == report


@pytest.mark.parametrize(
    ("body", "is_refused", "words"),
    [
        ("return history.deck.top;", True, ["sample_state (line 8)", "for every history"]),
        ("return { n: n + 2, players: 2 };", True, ["at turn 0", "is refused", "`observation.n` is 2 and should be 0"]),
        ("return { n: n > 30 ? n - 2 : n, players: 2 };", False, ["at turn 39", "at random", "is 37 and should be 39"]),
        ("if (n > 30) throw new Error('late'); return { n, players: 2 };", False, ["turn 39", "(line 8)", "late"]),
    ],
)
def test_a_faulty_sampler_is_explained(load, body, is_refused, words):
    game = load(LONG + sampler(body))
    report = try_search(game, "quick")
    assert report["plays"] is False
    assert [word for word in words if word not in report["message"]] == []
    assert bool(SearchBot(game, 2, 1).why_unable()) == is_refused


def test_a_sampled_state_that_cannot_be_played_on_is_explained(load):
    source = game_source(init="return { n: 0, players: 2, log: [] };", step=f"state.log.push(action); {STEP}")
    report = try_search(load(source + sampler("return { n, players: 2 };")), "quick")
    assert report["plays"] is False
    assert "step (line 5)" in report["message"]
    assert "sample_state returns every field" in report["message"]


def test_a_sampler_is_tried_at_other_seat_counts(load):
    report = try_search(
        load(game_source({"players": [2, 3]}, step=STEP) + sampler("return { n, players: 2 };")), "quick"
    )
    assert report["plays"] is False
    assert "of 3 seats" in report["message"]


@pytest.mark.parametrize(
    ("source", "outcome"), [(HAYSTACK_GAME, "is refused"), (LATE_SECRET, "at random")], ids=["at once", "late"]
)
def test_a_missing_sampler_is_suspected_at_once_and_settled_in_full(load, source, outcome):
    quick, full = (try_search(load(source), depth) for depth in ("quick", "full"))
    assert (quick["plays"], full["plays"]) == (None, False)
    assert all("Add a function sample_state(history, player)" in report["message"] for report in (quick, full))
    assert outcome in full["message"]
