"""Games that a shortcut could get wrong. Most go wrong only after "bbbb", which the first matches need not reach."""

from tests.support.games import game_source

RARE = "state.past === 'bbbb'"
OPENING = "{ n: 0, players: 2, past: '', list: [1, 2], rows: [[], []] }"
STEP = "state.n++; state.past += action; %s; return { state, rewards: [%s, -0], terminal: state.n === 6 };"
_MASK = f"return state.n % 2 !== player ? [] : {RARE} ? $ : ['a', 'b'];"


def _stepping(statement, reward="0"):
    return {"step": STEP % (f"if ({RARE}) {statement}", reward)}


def _showing(observation):
    return {"observe": f"return {RARE} && player === 1 ? {observation} : state;"}


def _dealing(card):
    return {"init": f"return {{ ...{OPENING}, card: {card} }};"}


MISBEHAVING = {
    "a view writes to the state": {"observe": f"if ({RARE}) state.list.reverse(); return state;"},
    "a view counts": {"top": "let calls = 0;", "observe": f"if ({RARE}) calls++; return [calls, state.past];"},
    "a view spoils what it shows": {
        "observe": f"if ({RARE}) state.list[0] = NaN; return {{ list: state.list, past: state.past }};"
    },
    "a step writes to a constant": {"top": "const DECK = [1, 2, 3];", **_stepping("DECK.pop()", "DECK.length")},
    "shared rows": {"step": STEP % (f"state.rows[0].push(1); if ({RARE}) state.rows = Array(2).fill([])", "0.1")},
    "odd characters": _stepping("state.list = [random.int(9), '\\u2028\\u001e\\u001f\\t é😀']", "1e21"),
    "undefined": _stepping("state.gone = undefined", "2"),
    "a key named __proto__": _stepping("state.list = JSON.parse('{\"__proto__\": [1]}')"),
    "minus zero": {"step": STEP % (f"state.n += Object.is(state.list[0], -0); if ({RARE}) state.list[0] = -0", "0")},
    "a large state": {**_stepping("state.filler = 'x'.repeat(2 ** 20)"), "observe": "return state.past;"},
    "a throw": _stepping("throw new Error('no')"),
    "NaN": _stepping("state.list = [NaN]"),
    "a hole": _stepping("state.list = Array(2)"),
    "a Set": _stepping("state.list = new Set()"),
    "a function": _stepping("state.list = () => 1"),
    "half a pair": _stepping("state.list = ['\\ud800']"),
    "a caught ban": _stepping("try { Math.random() } catch {}"),
    "an infinite reward": {"step": STEP % ("", f"{RARE} ? Infinity : 0")},
    "an outcome that is a list": _stepping("return Object.assign([], { state, rewards: [0, 0], terminal: true })"),
    "the same state, ended": {
        "step": f"if ({RARE} && action === 'b') return {{ state, rewards: [1, 0], terminal: true }}; "
        + STEP % ("", "0")
    },
    "a large observation": _showing("'x'.repeat(70000)"),
    "NaN under a key of the state": _showing("{ list: [NaN] }"),
    "a Set beside a part of the state": _showing("{ list: state.list, rows: new Set() }"),
    "a view draws": {"observe": f"if ({RARE} && player === 1) try {{ random.int(2) }} catch {{}} return state;"},
    "two movers": {"legal_actions": f"return {RARE} || state.n % 2 === player ? ['a', 'b'] : [];"},
    "an action twice": {"legal_actions": _MASK.replace("$", "['a', 'a']")},
    "an action that is an object": {"legal_actions": _MASK.replace("$", "['a', Object('b')]")},
    "a mask that is text": {"legal_actions": _MASK.replace("$", "'ab'")},
    "a shorter mask": {"legal_actions": _MASK.replace("$", "['a']")},
    "a draw sets the next one's range": {"step": STEP % ("", "random.int(2) ? random.int(3) : random.int(1) - 1")},
    "many draws": {"step": STEP % ("", "Array.from({ length: 20 }, () => random.int(2)).reduce((a, b) => a + b)")},
    "a deal by draws": _dealing("random.int(2) && random.int(3)"),
    "a deal by the seed": _dealing("seed % 3"),
    "a deal by arguments": _dealing("arguments[0] % 3"),
    "cut short": {"meta": {"max_steps": 5}},
}


def misbehaving_source(name):
    usual = {"init": f"return {OPENING};", "observe": "return state;", "step": STEP % ("", "0")}
    return game_source(**usual | MISBEHAVING[name])
