// The whole deck is dealt to two seats, so each can work out the other's hand.
const meta = { visibility: { "hands.$seat": "owner", played: "everyone" }, deducible: ["hands.$seat"] };

function init() {
  const deck = random.shuffle([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  return { hands: [deck.slice(0, 5), deck.slice(5)], played: [] };
}

function legal_actions(state, player) {
  return state.played.length % 2 === player ? state.hands[player].map(String) : [];
}

function observe(state, player) {
  return { options: state.hands[player], played: state.played };
}

function step(state, action) {
  const hand = state.hands[state.played.length % 2];
  state.played.push(...hand.splice(hand.indexOf(Number(action)), 1));
  const terminal = state.played.length === 8;
  const edge = terminal ? Math.sign(state.hands[0][0] - state.hands[1][0]) : 0;
  return { state, rewards: [edge, -edge], terminal };
}
