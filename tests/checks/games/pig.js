// An open game with a die.
const meta = { players: [1, 3], visibility: { "*": "everyone" } };

function init(seed, { players }) {
  return { scores: Array(players).fill(0), pot: 0, die: null, turn: 0 };
}

function legal_actions(state, player) {
  return player === state.turn ? ["roll", "hold"] : [];
}

function observe(state) {
  return { options: ["roll", "hold"], ...state };
}

function step(state, action) {
  state.die = action === "roll" ? 1 + random.int(6) : null;
  if (state.die > 1) state.pot += state.die;
  else {
    state.scores[state.turn] += action === "hold" ? state.pot : 0;
    state.pot = 0;
    state.turn = (state.turn + 1) % state.scores.length;
  }
  return { state, rewards: state.scores.map((score) => Number(score >= 20)), terminal: Math.max(...state.scores) >= 20 };
}
