"""Game code that never ends, or takes all that there is. QuickJS's own time limit misses most of these."""

from typing import NamedTuple

FUNCTIONS = ("init", "legal_actions", "observe", "step", "render")


class Runaway(NamedTuple):
    body: str  # Of `runaway(result)`, to which a function hands what it would have returned.
    kinds: tuple[str, ...] = ("time",)  # The faults as which the sandbox may stop it.
    functions: tuple[str, ...] = FUNCTIONS

    @property
    def source(self) -> str:
        """With two seats it runs away in `init`. With one, it does so in the function that the first move names."""
        return f"""const meta = {{ name: "Runaway", players: [1, 2], visibility: {{ "*": "everyone" }} }};
const ACTIONS = ["legal_actions", "observe", "step", "render"];
function runaway(result) {{ {self.body} }}
function unless(runs, result) {{ return runs ? runaway(result) : result; }}
function init(seed, {{ players }}) {{ return unless(players === 2, {{ named: null }}); }}
function legal_actions({{ named }}) {{ return unless(named === "legal_actions", [...ACTIONS]); }}
function observe({{ named }}) {{ return unless(named === "observe", {{ named }}); }}
function step(state, named) {{
  return unless(named === "step", {{ state: {{ named }}, rewards: [0], terminal: state.named !== null }});
}}
function render({{ named }}) {{
  const html = ACTIONS.map((action) => `<button data-action="${{action}}">${{action}}</button>`).join("");
  return unless(named === "render", {{ html: `${{html}}<p>${{named ?? "Choose"}}</p>`, css: "" }});
}}
"""


RUNAWAYS = {
    "loop": Runaway("for (;;) {}"),
    "loop that catches": Runaway("for (;;) { try { for (;;) {} } catch {} }"),
    "costly built-ins": Runaway("const a = Array(1e6).fill(1); for (;;) a.indexOf(2);"),
    "huge join": Runaway("return Array(2 ** 32 - 1).join();", ("time", "memory", "threw")),
    "BigInt": Runaway("for (;;) 7n ** 300000n;"),
    "regular expression": Runaway("return /(a+)+$/.test('a'.repeat(60) + 'b');"),
    "getter": Runaway("return Object.defineProperty(result, Object.keys(result)[0], { get() { for (;;) {} } });"),
    "error that loops": Runaway("throw { get stack() { for (;;) {} } };"),
    "async body": Runaway("(async () => { for (;;) {} })(); return result;"),
    # The global `Promise` is gone, but an async function's result still leads to it.
    "promise executor": Runaway("new ((async () => {})().constructor)(() => { for (;;) {} }); return result;"),
    "memory": Runaway("const all = []; for (;;) all.push(Array(1e5).fill(0));", ("memory",)),
    "small objects": Runaway("let all = null; for (;;) all = [all, {}, {}, {}];", ("memory", "time")),
    "one buffer": Runaway("new ArrayBuffer(2 ** 30); return result;", ("memory",)),
    "recursion": Runaway("return runaway(result);", ("stack",)),
    "draws under try/catch": Runaway(
        "for (;;) { try { random.int(6); } catch {} }", ("time", "size"), ("init", "step")
    ),
}
