"""Small games for tests, built from parts."""

import json
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
KUHN = (DATA / "kuhn.js").read_text()


def game_source(meta=None, top="", **bodies):
    """Two seats take four turns in all. Each keyword replaces the body of the function of that name."""
    functions = {
        "init": ("seed, options", "return { n: 0, players: options.players };"),
        "legal_actions": ("state, player", "return state.n % state.players === player ? ['a', 'b'] : [];"),
        "observe": ("state, player", "return { n: state.n };"),
        "step": (
            "state, action",
            "state.n++; return { state, rewards: Array(state.players).fill(0), terminal: state.n === 4 };",
        ),
        "render": (
            "observation",
            "return { html: `<p>${observation.n}</p><b data-action=a>A</b><b data-action=b>B</b>` };",
        ),
    }
    assert set(bodies) <= set(functions)
    lines = [f"const meta = {json.dumps({'name': 'Test game', **(meta or {})})}; {top}"]
    lines += [f"function {name}({names}) {{ {bodies.get(name, body)} }}" for name, (names, body) in functions.items()]
    return "\n".join(lines) + "\n"
