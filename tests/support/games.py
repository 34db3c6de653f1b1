"""Small games for tests, built from parts."""

import json
from pathlib import Path

DATA = Path(__file__).parent.parent / "fixtures"
KUHN = (DATA / "kuhn.js").read_text()
FAIR = (DATA / "fair.js").read_text()  # It has an input of each kind.
HIDE_AND_SEEK = (DATA / "hide_and_seek.js").read_text()  # Its inputs are few enough to list.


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
    if "action_inputs" in bodies:
        functions["step"] = ("state, action, input", functions["step"][1])
    optional = {"action_inputs": ("observation", ""), "check_input": ("observation, action, input", "")}
    functions |= {name: parts for name, parts in optional.items() if name in bodies}
    assert set(bodies) <= set(functions)
    lines = [f"const meta = {json.dumps({'name': 'Test game', **(meta or {})})}; {top}"]
    lines += [f"function {name}({names}) {{ {bodies.get(name, body)} }}" for name, (names, body) in functions.items()]
    return "\n".join(lines) + "\n"


# Each of three seats holds an unguessable word, which is in its observation, its actions and its board.
SECRET_GAME = """
const visibility = { "words.$seat": "owner", n: "everyone" };
const meta = { name: "Whispers", players: 3, simultaneous: false, visibility };
function init() {
  return { n: 0, words: [0, 1, 2].map(() => `w${random.int(2 ** 32)}x${random.int(2 ** 32)}`) };
}
function legal_actions(state, player) {
  return meta.simultaneous || state.n % 3 === player ? [`say ${state.words[player]}`, "wait"] : [];
}
function observe(state, player) {
  return { mine: state.words[player] };
}
function step(state) {
  state.n++;
  return { state, rewards: [0, 0, 0], terminal: state.n === 6 };
}
function render({ mine }) {
  return { html: `<button data-action="say ${mine}">${mine}</button> <button data-action="wait">Wait</button>` };
}
"""

LEAKY_KUHN = KUHN.replace("    bets: state.bets,\n", "    bets: state.bets,\n    theirs: state.cards[1 - player],\n")


def shipped_source(name):
    return (Path(__file__).parents[2] / "environments" / f"{name}.js").read_text()


def released_source(name):
    """A shipped game with secrets as release 0.1.0 had it, with declared paths."""
    return shipped_source(f"earlier/{name}@1")


# Seat 0 hides a coin, and may fiddle with it unseen. Seat 1 wins by naming its side.
GUESSING_GAME = game_source(
    {"hidden_turns": True, "visibility": {"coin": [0], "turn": [0]}},
    init="return { coin: null, turn: 0, flips: 0 };",
    legal_actions="""if (player !== state.turn) return [];
        return player === 0 && state.flips < 2 ? ['heads', 'tails', 'fiddle'] : ['heads', 'tails'];""",
    observe="return { coin: player === 0 ? state.coin : null };",
    step="""if (state.turn === 1) {
          const won = action === state.coin ? 1 : -1;
          return { state, rewards: [-won, won], terminal: true };
        }
        if (action === 'fiddle') state.flips++;
        else Object.assign(state, { coin: action, turn: 1 });
        return { state, rewards: [0, 0], terminal: false };""",
)

# Each seat holds a secret that no search could find by trying.
HAYSTACK_GAME = game_source(
    init="return { n: 0, players: 2, secrets: [random.int(2 ** 32), random.int(2 ** 32)] };",
    observe="return { n: state.n, mine: state.secrets[player] };",
)

# "a" takes three clicks: the knight, its target and the action. The rook leads to no legal action.
PICKING_GAME = game_source(
    {"visibility": {"*": "everyone"}},
    render="""return { html: `<p>${observation.n}</p><button data-pick=knight>Knight</button>
      <button data-pick=pawn>Pawn</button><button data-pick=rook>Rook</button>
      <div data-after=knight>Where? <button data-pick=left>Left</button>
        <div data-after=left>Sure? <button data-action=a>Yes</button></div></div>
      <div data-after=pawn>Forward? <button data-action=b>Go</button></div>
      <div data-after=rook><button data-action=z>Never</button></div>` };""",
)


def questions_on(view):
    """Those of `PICKING_GAME` that a preview shows."""
    return [word for word in ("Where?", "Sure?", "Forward?") if word in "".join(view["grid"])]


# Each seat is dealt a card, and the moves are open. One reveal holds markup and control codes, and one never runs.
REVEALING_GAME = game_source(
    {"visibility": "revealed"},
    init="""const cards = random.shuffle(['J', 'Q', 'K']);
        for (const seat of [0, 1]) reveal(cards[seat], seat);
        return { n: 0, cards, last: null };""",
    legal_actions="return state.n % 2 === player ? ['a', 'b'] : [];",
    observe="return { n: state.n, mine: state.cards[player], last: state.last };",
    step="""state.last = reveal('<img src=x>[red]\\x9b\u202e' + action);
        if (state.n > 9) reveal(state.cards);
        state.n++;
        return { state, rewards: [0, 0], terminal: state.n === 4 };""",
)
TOO_LARGE_TO_PROVE = REVEALING_GAME.replace("n: 0,", "n: 0, key: random.int(2 ** 30),")
LATE_LEAK = REVEALING_GAME.replace("last: state.last", "last: state.last, spare: state.n > 1 ? state.cards[2] : null")

# Seat 1 makes three moves to each of seat 0's, and one more that seat 0 cannot notice. A piece walks along.
WALKING_GAME = game_source(
    {"hidden_turns": True},
    init="return { n: 0, unseen: false, secrets: [0, 1].map(() => `s${random.int(2 ** 32)}`) };",
    legal_actions="return player === (state.n % 4 ? 1 : 0) ? ['a'] : [];",
    observe="return { n: state.n, mine: state.secrets[player] };",
    step="""state.unseen = state.n % 4 === 2 && !state.unseen;
        if (!state.unseen) state.n++;
        return { state, rewards: [0, 0], terminal: state.n === 12 };""",
    render="""const { n, mine } = observation;
        const cells = [0, 1, 2, 3, 4].map((at) => `<div>${at === n % 5 ? '<b data-key=piece>X</b>' : '.'}</div>`);
        return {
          html: `${'<hr hidden>'.repeat(n)}<button data-action=a>Go</button><p>${n}</p>${cells.join('')}
            <meter style="width: ${20 + 10 * n}px"></meter><details><summary>Guide</summary>${mine}</details>`,
          css: 'meter { transition: width 1000s }',
        };""",
)
