"""For tests that count work: a game of 200 turns whose views keep one size, and a spy."""

from unittest.mock import patch

COUNTING_GAME = """
const meta = { players: 2, max_steps: 1000, simultaneous: %s, visibility: { "*": "everyone" } };
const init = () => ({ n: 100, trail: 0 }), observe = (state, seat) => ({ ...state, seat });
const legal_actions = ({ n }, seat) => (meta.simultaneous || n %% 2 === seat ? ["a", "b"] : []);
const render = ({ n, trail, seat }) => ({ html: `${n} ${trail} ${seat}` });
const step = ({ n, trail }) => ({
  state: { n: n + 1, trail: (trail + random.int(9)) %% 10 }, rewards: [0, 0], terminal: n === 299,
});
"""
IN_TURNS, AT_ONCE = COUNTING_GAME % "false", COUNTING_GAME % "true"


def counting(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))
