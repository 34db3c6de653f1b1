import pytest

from arena_server import assets
from arena_server.engine.source.portability import engine_dependent_features
from arena_server.engine.source.purity import init_ignores_its_seed, views_are_pure
from tests.support.games import game_source


@pytest.mark.parametrize(
    ("top", "observe"),
    [
        ("", "state.n++"),
        ("", "state.seen = true"),
        ("", "delete state.n"),
        ("", "state.list.sort()"),
        ("", "const { list } = state; list.reverse()"),
        ("", "const list = state.list; list[0] = 1"),
        ("", "const view = { ...state }; view.list.pop()"),
        ("", "const rows = state.rows.slice(); rows[0][0] = 1"),
        ("", "let list = []; list = state.list; list.push(1)"),
        ("", "const [first] = [state.list]; first.push(1)"),
        ("", "const list = []; { const list = state.list; list.push(1); }"),
        ("", "const row = []; state.rows.forEach((row) => row.push(1))"),
        ("", "const row = []; for (const row of state.rows) row.push(1)"),
        ("", "Object.assign(state, { n: 0 })"),
        ("", "[state.a, state.b] = [state.b, state.a]"),
        ("", "({ n: state.n } = { n: 1 })"),
        ("", "for (state.n of [1]);"),
        ("", "state.list['pop']()"),
        ("", "[].pop.call(state.list)"),
        ("let calls = 0;", "calls++"),
        ("let calls = 0;", "{ let calls = 1; } calls++"),
        ("const seen = [];", "seen.push(player)"),
        ("const memo = new Map();", "memo.set(1, 2)"),
        ("const bump = (s) => tick(s); function tick(s) { s.n++; }", "bump(state)"),
        ("const tools = { bump(s) { s.n++; } };", "tools.bump(state)"),
        ("const count = (() => { let n = 0; return () => n++; })();", "count()"),
        ("function make() { const all = []; return (x) => all.push(x); } const keep = make();", "keep(1)"),
        ("const word = /a/g;", "word.test('aa')"),
        ("const ids = [1, 2].values();", "[...ids]"),
        ("const range = (n) => Array(n).keys(); const ids = range(3);", "[...ids]"),
        ("const ids = Array(3).keys().map(String);", "[...ids]"),
        ("const ids = Iterator.from([1, 2]);", "[...ids]"),
        ("const ids = Object.keys({ a: 1 }).values();", "[...ids]"),
        ("const same = (x) => x; const ids = same([1].entries());", "[...ids]"),
        ("const tools = {}; tools.bump = (s) => s.n++;", "tools.bump(state)"),
        ("", "observe.calls = 1"),
        ("const Hand = { of: (s) => s.list };", "Hand.of(state).sort()"),
        ("const Hand = { slice(s) { return s.list; } };", "Hand.slice(state).sort()"),
        (
            "const VIEWS = []; const view = (f) => VIEWS.push(f); const ONE = view((s) => s.list.sort());",
            "VIEWS.map((f) => f(state))",
        ),
    ],
)
def test_a_view_that_may_write_is_seen(top, observe):
    assert not views_are_pure(game_source(top=top, observe=f"{observe}; return 0;"))


@pytest.mark.parametrize(
    ("top", "observe"),
    [
        ("", "let sum = 0; for (const n of state.list) sum += n"),
        ("", "const out = []; const add = (x) => out.push(x); add(1)"),
        ("", "const view = { ...state }; delete view.deck; view.seat = player"),
        ("", "[...state.list].sort().reverse()"),
        (
            "const LINES = lines(); function lines() { const all = []; [1].forEach((n) => all.push(n)); return all; }",
            "LINES",
        ),
        ("const A = [...Array(3).keys()], B = Array.from(A.entries()), C = Object.keys({});", "[A, B, C]"),
        ("", "const pairs = state.list.entries(); [...pairs]"),
        ("let moves = 0; function onlyForStep() { moves++; }", "0"),
    ],
)
def test_a_view_that_writes_only_to_what_it_made_is_pure(top, observe):
    assert views_are_pure(game_source(top=top, observe=f"{observe}; return 0;"))


@pytest.mark.parametrize(
    ("source", "ignores"),
    [
        ("function init() { return 1; }", True),
        ("function init(_seed, { players }) { return players; }", True),
        ("const init = seed => 1;", True),
        ("const DECK = []; for (const rank of 'JQK') DECK.push(rank); function init() { return DECK; }", True),
        ("function init() { return 1; } if (true) eval('in' + 'it = (seed) => seed');", False),
        ("const init = seed => seed;", False),
        ("function init(/* the */ seed) { return { seed }; }", False),
        ("function init(seed, options, card = seed % 3) { return card; }", False),
        ("function init(seed) { return `${seed}`; }", False),
        ("function init(seed) { return s\\u0065ed; }", False),
        ("function init(seed) { return eval('se' + 'ed'); }", False),
        ("function init(...all) { return all[0]; }", False),
        ("function init({ x } = 0) { return x; }", False),
        ("function init() { return arguments[0]; }", False),
        ("function init() { return 1; } function init(seed) { return seed; }", False),
        ("function init() { return 1; } init = (seed) => seed;", False),
        ("let init = () => 1; const other = (init = (seed) => seed);", False),
        ("const init = logged(() => 1);", False),
        ("const { init } = rules;", False),
    ],
)
def test_whether_a_deal_can_depend_on_the_seed_argument(source, ignores):
    assert init_ignores_its_seed(source) == ignores


def test_the_shipped_games_are_pure_and_alike_on_every_engine():
    sources = [path.read_text() for path in assets.ENVIRONMENTS.glob("*.js")]
    assert {(views_are_pure(source), *engine_dependent_features(source)) for source in sources} == {(True,)}


def test_what_engines_may_differ_in_is_found_in_the_rules_and_not_in_the_board():
    source = game_source(
        top="const wave = (n) => Math.sin(n) * 1.5 ** n + Math.floor(2 ** n);",
        observe="return [wave(state.n), 'a'.localeCompare('b')];",
        render="return { html: String(Math.cos(1)) };",
    )
    assert engine_dependent_features(source) == ["**", "Math.sin", "localeCompare"]
