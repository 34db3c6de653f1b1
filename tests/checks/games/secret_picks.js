// Seats pick in turn, unseen, for three rounds. Whose turn it is follows from which picks are still null.
const meta = { visibility: { "picks.$seat": "owner", rounds: "everyone" } };
const OPTIONS = ["rock", "paper", "scissors"];

function init() {
  return { picks: [null, null], rounds: [] };
}

function legal_actions(state, player) {
  return state.picks.indexOf(null) === player ? OPTIONS : [];
}

function observe(state, player) {
  return { options: OPTIONS, mine: state.picks[player], waiting: state.picks[1 - player] === null, rounds: state.rounds };
}

function step(state, action) {
  state.picks[state.picks.indexOf(null)] = action;
  if (state.picks.includes(null)) return { state, rewards: [0, 0], terminal: false };
  const edge = [0, 1, -1][(OPTIONS.indexOf(state.picks[0]) - OPTIONS.indexOf(state.picks[1]) + 3) % 3];
  const rounds = [...state.rounds, state.picks];
  return { state: { picks: [null, null], rounds }, rewards: [edge, -edge], terminal: rounds.length === 3 };
}
