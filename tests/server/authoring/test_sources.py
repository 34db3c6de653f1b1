import re

import pytest

from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.source.normalise import tidy
from arena_server.engine.source.patch import replace_function
from arena_server.errors import ArenaError
from tests.support.games import KUHN

NAMES = "meta, init, legal_actions, observe, step, render"
ARROWS = re.sub(r"^function (\w+)(\(.*\)) \{", r"const \1 = \2 => {", KUHN, flags=re.MULTILINE)
EXPORTED = re.sub(r"^(function|const) ", r"export \1 ", KUHN, flags=re.MULTILINE)
HELPERS, *FUNCTIONS = KUHN.split("\nfunction ")

AS_SENT = {
    "fence": f"```js\n{KUHN}```",
    "fence with no language": f"```\n{KUHN}```\n",
    "fence in prose": f"Here's the game:\n\n```javascript\n{KUHN}```\n\nRun it:\n```sh\narena validate\n```\nEnjoy!",
    "two fences": f"Helpers:\n```js\n{HELPERS}```\nRules:\n```js\nfunction {'function '.join(FUNCTIONS)}```",
    "fence and an example": f"```js\n{KUHN}```\nTry:\n```js\nconst state = init(1);\n```",
    "fence in a list": f"1. The game:\n\n    ```js\n{KUHN}    ```",
    "exports.name": KUHN.replace("function init", "exports.init = function") + "module.exports.step = step;",
    "unclosed fence": f"```js\n{KUHN}",
    "tildes": f"~~~JavaScript title=kuhn.js\n{KUHN}~~~",
    "fence in a comment": f"/* Try:\n```js\nconst step = 1;\n```\n*/\n{KUHN}",
    "export": EXPORTED,
    "export list": f"{KUHN}\nexport {{ {NAMES} }};",
    "export alias": KUHN.replace("function render", "function draw") + "export { draw as render };",
    "export default": f"{KUHN}\nexport default {{ {NAMES} }};",
    "export default of methods": f"{HELPERS}\nexport default {{\n{','.join(FUNCTIONS)}}};",
    "module.exports": f"{KUHN}\nmodule.exports = {{ {NAMES} }};",
    "arrows": ARROWS,
    "CRLF": KUHN.replace("\n", "\r\n"),
    "BOM": "\ufeff" + KUHN,
    "strict": f'"use strict";\n{KUHN}// no last newline',
    "hashbang": f"#!/usr/bin/env node\n{KUHN}",
    "all at once": f"\ufeff```js\n{EXPORTED}```".replace("\n", "\r\n"),
}


def playout(worker, source):
    game, seed = JavaScriptGame.load(worker, source), chosen_seed(1)
    end = game.advance(game.advance(game.start(seed, 2), "bet", seed), "bet", seed)
    return game.meta, end, game.render(end.observations[0])


@pytest.mark.parametrize("form", AS_SENT)
def test_a_source_loads_as_it_is_really_sent(worker, form):
    tidied = tidy(AS_SENT[form])
    assert playout(worker, tidied) == playout(worker, KUHN)
    assert tidy(tidied) == tidied


def test_text_that_only_looks_like_an_export_is_kept():
    source = "const rules = `\nexport const wheat = 1;\n`;\n// export function\n" + KUHN
    assert tidy(source) == source


def test_lines_keep_their_numbers(worker):
    source = f"export {{\n{NAMES}\n}};\n" + EXPORTED.replace("  const bets = [...", "  null.x; const bets = [...")
    with pytest.raises(GameError) as raised:
        playout(worker, tidy(source.replace("\n", "\r\n")))
    assert "null.x" in source.splitlines()[raised.value.line - 1]


@pytest.mark.parametrize("source", [KUHN, ARROWS], ids=["functions", "arrows"])
@pytest.mark.parametrize(
    "code",
    [
        "function observe(state, player) { return '}' + player; }",
        "const observe = (state, player) => `}${player}`;",
        "(state, player) => '}' + player",
        "function (state, player) { return '}' + player; }",
        "```js\n// Why.\nexport function observe(state, player) { return brace + player; }\nconst brace = '}';\n```",
    ],
)
def test_one_function_is_replaced_and_the_rest_is_untouched(worker, source, code):
    patched = replace_function(source, "observe", code)
    assert JavaScriptGame.load(worker, patched).start(chosen_seed(1), 2).observations == ["}0", "}1"]
    assert "showdown" not in patched
    assert patched.startswith(source[: source.index("observe") - len("function ")])
    assert patched.endswith(source[source.index("step") :])


def test_meta_and_helpers_can_be_replaced(worker):
    patched = replace_function(KUHN, "meta", '{ name: "Renamed" }')
    patched = replace_function(patched, "observe", "const NAMES = [7, 7, 7];\nfunction observe() { return NAMES; }")
    game = JavaScriptGame.load(worker, patched)
    assert (game.meta.name, game.start(chosen_seed(1), 2).observations[0]) == ("Renamed", [7, 7, 7])


@pytest.mark.parametrize(
    "broken",
    [
        KUHN.replace("function step(state, action) {", "function step(state, action) {{"),
        KUHN.replace("terminal: true };\n}", "terminal: true };"),
        KUHN.replace("function step(", "function move("),
        replace_function(KUHN, "step", "function step(state {\n  return `"),
    ],
    ids=["extra brace", "missing brace", "missing function", "a bad patch"],
)
def test_a_patch_mends_a_source_that_does_not_load(worker, broken):
    step = KUHN[KUHN.index("function step") : KUHN.index("function render")]
    assert playout(worker, replace_function(broken, "step", step)) == playout(worker, KUHN)


@pytest.mark.parametrize("code", ["return 1;", "function watch() {}", ""])
def test_code_that_is_not_the_function_is_refused(code):
    with pytest.raises(ArenaError, match="the whole of observe"):
        replace_function(KUHN, "observe", code)


def test_a_new_constant_goes_after_what_it_needs_and_before_what_needs_it(worker):
    code = "const DOUBLED = LATE.map((n) => 2 * n);\nfunction observe() { return DOUBLED; }"
    patched = replace_function(KUHN + "const LATE = [1];", "observe", code)
    patched = replace_function(patched, "meta", 'const TITLE = "New";\nconst meta = { name: TITLE };')
    game = JavaScriptGame.load(worker, patched)
    assert (game.meta.name, game.start(chosen_seed(1), 2).observations[0]) == ("New", [2])


STEP = "function step(state, action) {\n  return state;\n}"
BROKEN_RENDER = "function render(observation) {\n  return (;\n}\n"
STATEMENTS = [
    'meta.actions.push("3");',
    "for (const n of [1, 2]) {\n  meta.actions.push(`${n}`);\n}",
    "const { max } = Math;",
    "if (meta) {\n// Why.\n  meta.name = 'x';\n}",
    "/*\nfunction step() {}\n*/",
    "const RULES = `\nfunction step() {\n}\n`;",
    "{\n  meta.name = 'x';\n}",
    "[1].forEach(String);",
]
BROKEN_STEPS = {
    "a bad statement": "function step(state) {\n  let = = 1;\n// return 1;\n  return state;\n}",
    "a brace too many": "function step(state) {\n  if (state) { state.n++; } }\n  return state;\n}",
    "a brace too few": "function step(state) {\n  if (state) {\n  return state;\n}",
    "no last brace": "function step(state) {\n  return state;",
    "an open string": "function step({ n }) {\n  return 'a;\n}",
    "one line": "function step({ n }, action) { let = = 1; }",
    "an arrow": "const step = (state) => ({\n  state,,\n});",
}


@pytest.mark.parametrize("after", STATEMENTS)
@pytest.mark.parametrize("gap", ["\n", "\n\n  ", " "])
def test_an_error_elsewhere_costs_no_statement_after_the_function(after, gap):
    source = f"const meta = {{}};\nfunction step() {{\n  return 1;\n}}{gap}{after}\n{BROKEN_RENDER}"
    new_line = "\n" * (gap == " ")
    assert (
        replace_function(source, "step", STEP) == f"const meta = {{}};\n{STEP}{new_line}{gap}{after}\n{BROKEN_RENDER}"
    )


@pytest.mark.parametrize("after", STATEMENTS)
@pytest.mark.parametrize("fault", BROKEN_STEPS)
def test_a_broken_function_is_replaced_alone(fault, after):
    source = f"const meta = {{}};\n{BROKEN_STEPS[fault]}\n{after}\nfunction render() {{}}\n"
    assert replace_function(source, "step", STEP) == source.replace(BROKEN_STEPS[fault], STEP)


def test_two_broken_functions_are_mended_one_by_one():
    source = f"{BROKEN_STEPS['a bad statement']}\n{STATEMENTS[0]}\n{BROKEN_RENDER}"
    assert replace_function(source, "step", STEP) == f"{STEP}\n{STATEMENTS[0]}\n{BROKEN_RENDER}"


@pytest.mark.parametrize(
    "source",
    [
        'function step() { let = = 1; } meta.actions.push("3");',
        "function step(state { return 1; } for (;;) {\n  break;\n}",
        'function step() {\n  let = = 1;\n} meta.actions.push("3");',
        'function step() {\n  let = = 1; }\n  meta.actions.push("3");',
        "const step = () => 1 +, other = 2;",
        "function step() {\nconst n = 1;\nreturn (;\n}",
        "function step() {\n  return (`\n<p>\n`;\n}",
        "  function step() {\n    return (;\n  }",
        "function step() {}\nfunction render() {\nconst step = 1;\nreturn (;\n}",
    ],
)
def test_a_function_whose_end_is_unclear_is_refused(source):
    with pytest.raises(ArenaError, match="unclear where step begins and ends"):
        replace_function(source, "step", STEP)


def test_a_last_comment_does_not_take_in_the_next_statement():
    patched = replace_function("const meta = {}; const N = 1;", "meta", "const meta = { n: 2 }; // New.")
    assert patched == "const meta = { n: 2 }; // New.\n const N = 1;"


@pytest.mark.parametrize(
    "source",
    [
        AS_SENT["fence in a comment"] + BROKEN_RENDER,
        f"{KUHN}\nmodule.exports = {{ step,\nmeta.actions.push(1);\nconst late = {{ n }}}};",
    ],
    ids=["a fence in a comment", "an unclosed export"],
)
def test_a_whole_source_with_a_syntax_error_loses_nothing(source):
    assert tidy(source) == source


@pytest.mark.parametrize(
    "broken",
    [
        'function step() {\n  if (x) {\n  return 1;\n}; meta.actions.push("3");',
        'function step() {\n  return 1;\n  meta.actions.push("3");\n  function g() {\n    return 2;\n  }',
    ],
)
def test_a_function_with_no_closing_line_never_takes_what_may_follow_it(broken):
    with pytest.raises(ArenaError, match="unclear where step begins and ends"):
        replace_function(f"const meta = {{}};\n{broken}\nfunction render() {{}}\n", "step", STEP)
