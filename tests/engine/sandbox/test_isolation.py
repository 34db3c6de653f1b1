import pytest

from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call, GameError, Program
from tests.support.games import game_source

HIDING_PLACES = [
    "box",
    "observe",
    "meta",
    "globalThis",
    "Function('return this')()",
    "Object.prototype",
    "Array.prototype",
    "Object.prototype.toString",
    "Object.getOwnPropertyDescriptor(Object.prototype, 'toString').set",
    "Math",
    "Math.random",
    "JSON",
    "random",
    "random.int",
    "console.log",
    "structuredClone",
    "Date.prototype",
    "Object.getPrototypeOf([].values())",
    "Object.getPrototypeOf(''.matchAll(/x/g))",
    "Object.getPrototypeOf([].values().drop(1))",
    "Object.getPrototypeOf(Iterator.from({ next() {} }))",
    "Object.getPrototypeOf(function* () {}).prototype",
    "Object.getPrototypeOf(async function* () {}).prototype",
    "(async () => {})().constructor",
    "Object.getPrototypeOf(Int8Array)",
    "((strings) => strings)`x`",
    "Object.getOwnPropertyDescriptor((function () { 'use strict'; return arguments; })(), 'callee').get",
]


def observe(worker, body, top="", times=1, **flags):
    program = Program(game_source(top=top, observe=body))
    return worker.run(program, [Call("observe", "[{},0]", **flags)] * times)


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_nothing_lives_from_one_call_to_the_next(worker, place):
    body = f"const place = {place}; const found = place.stash ?? null; place.stash = 1; return found;"
    assert [result.parsed() for result in observe(worker, body, "const box = {};", times=2)] == [None, None]


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("leak = 1", "typeof leak"),
        ("(0, eval)('var leak = 1')", "typeof leak"),
        ("(0, eval)('function leak() {}')", "typeof leak"),
        ("Error.stackTraceLimit = 3", "typeof Error.stackTraceLimit"),
        ("Error.prepareStackTrace = () => 1", "typeof Error.prepareStackTrace"),
        ("Error.prototype.stack = 'x'", "String(Error.prototype.stack)"),
        ("Iterator.prototype[Symbol.toStringTag] = 'x'", "Iterator.prototype[Symbol.toStringTag]"),
        ("Object.prototype.valueOf = 1", "typeof {}.valueOf"),
        ("Math.floor = 1", "typeof Math.floor"),
        ("Math = 1", "typeof Math"),
        ("random = 1", "typeof random"),
        ("/(x)/.test('x')", "typeof RegExp.$1"),
    ],
)
def test_the_realm_cannot_be_changed(worker, write, read):
    body = f"const found = {read}; try {{ {write}; }} catch {{}} return found;"
    first, second = observe(worker, body, times=2)
    assert first.parsed() == second.parsed()


@pytest.mark.parametrize("place", ["arguments.callee", "arguments.callee.prototype", "new.target", "this", "peek()"])
def test_the_top_level_cannot_reach_what_runs_it(worker, place):
    top = (
        f"function peek() {{ return peek.caller; }} let box = {{}}; try {{ box = eval({place!r}) ?? box; }} catch {{}}"
    )
    results = observe(worker, "const found = box.stash ?? null; box.stash = 1; return found;", top, times=2)
    assert [result.parsed() for result in results] == [None, None]


def test_a_source_cannot_escape_its_wrapper(worker):
    with pytest.raises(GameError, match="does not load: SyntaxError"):
        JavaScriptGame.load(worker, "}), (() => { let kept = 0; return () => {" + game_source() + "}})(), (() => {")


def test_ordinary_code_is_not_hurt_by_the_freezing(worker):
    top = "class Foul extends Error { constructor() { super(); this.name = 'Foul'; this.message = 'm'; } }"
    body = """const public = {}; public.constructor = 1; public.toString = 2;
        const original = { list: [{ x: 1 }], set: new Set([1]) }; const copy = structuredClone(original);
        copy.list[0].x = 2; return [String(new Foul()), public, original.list[0].x, copy.set.has(1)];"""
    assert observe(worker, body, top)[0].parsed() == ["Foul: m", {"constructor": 1, "toString": 2}, 1, True]


def test_variables_live_on_only_when_a_check_asks(worker):
    results = observe(worker, "return ++calls;", "let calls = 0;", times=3, shared=True)
    assert [result.parsed() for result in results] == [1, 2, 3]


@pytest.mark.parametrize("use", ["Math.random()", "Date.now()", "new Date()", "performance.now()", "random.int(2)"])
def test_ambient_chance_fails_even_when_caught(worker, use):
    error = observe(worker, f"try {{ {use}; }} catch {{}} return 0;")[0].error
    assert (error.kind, error.function, error.line) == ("ambient", "observe", 4)
    assert "random" in error.problem


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("{ seen: new Set() }", "a Set at observation.seen"),
        ("{ a: [1, NaN] }", "NaN at observation.a[1]"),
        ("[undefined]", "undefined at observation[0]"),
        ("{ toJSON() {} }", "a function at observation.toJSON"),
        ("1n", "a bigint"),
        ("undefined", "undefined at observation"),
        ("'🂡'[0]", "half of a surrogate pair"),
        ("(state.self = state)", "a cycle"),
    ],
)
def test_values_that_json_would_hide_are_refused(worker, value, problem):
    error = observe(worker, f"return {value};")[0].error
    assert error.kind == "not_json"
    assert problem in error.problem


def test_awkward_values_cross_unchanged(worker):
    body = r"return ['a\0b\t\n\u2028🂡' + 'x'.repeat(2000), 2 ** 53, 0.1, JSON.parse('{\"__proto__\":1}')];"
    assert observe(worker, body)[0].parsed() == ["a\0b\t\n\u2028🂡" + "x" * 2000, 2**53, 0.1, {"__proto__": 1}]


def test_console_output_is_kept_for_a_trace_even_when_the_call_throws(worker):
    result = observe(worker, "console.log('at', { x: 1 }); null.x;", inspect=True)[0]
    assert result.log == ['at {"x":1}']
    assert (result.error.kind, result.error.line) == ("threw", 4)


def test_a_syntax_error_has_the_authors_line(worker):
    with pytest.raises(GameError) as raised:
        JavaScriptGame.load(worker, game_source(step="let = = 1;"))
    assert (raised.value.function, raised.value.kind, raised.value.line) == ("source", "load", 5)
