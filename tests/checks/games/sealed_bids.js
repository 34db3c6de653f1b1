// Three seats choose at once, for four rounds. No choice is shown, and nothing is paid, before the end.
const meta = { players: 3, simultaneous: true, visibility: { "bids.$seat": "owner", round: "everyone" } };
const OPTIONS = ["0", "1", "2", "3"];

function init() {
  return { bids: [[], [], []], round: 0 };
}

function legal_actions(state, player) {
  return player === 2 && state.round === 1 ? [] : OPTIONS;
}

function observe(state, player) {
  return { options: OPTIONS, mine: state.bids[player], round: state.round };
}

function step(state, actions) {
  actions.forEach((action, seat) => state.bids[seat].push(Number(action)));
  state.round++;
  const terminal = state.round === 4;
  const rewards = state.bids.map((bids) => (terminal ? new Set(bids).size : 0));
  return { state, rewards, terminal };
}
