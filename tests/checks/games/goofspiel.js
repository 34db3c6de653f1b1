// Simultaneous bids for shuffled prizes. Bids are shown afterwards, so each hand can be worked out.
const meta = {
  simultaneous: true,
  visibility: { "hands.$seat": "owner", prizes: "nobody", prize: "everyone", played: "everyone" },
  deducible: ["hands"],
};
const CARDS = [1, 2, 3, 4, 5, 6];

function init() {
  const [prize, ...prizes] = random.shuffle(CARDS);
  return { hands: [CARDS, CARDS], prizes, prize, played: [] };
}

function legal_actions(state, player) {
  return state.hands[player].map(String);
}

function observe(state, player) {
  return { options: state.hands[player], prize: state.prize, played: state.played };
}

function step(state, actions) {
  const bids = actions.map(Number);
  const rewards = bids.map((bid, seat) => (bid > bids[1 - seat] ? state.prize : 0));
  state.hands = state.hands.map((hand, seat) => hand.filter((card) => card !== bids[seat]));
  state.played.push(bids);
  state.prize = state.prizes.shift() ?? null;
  return { state, rewards, terminal: state.prize === null };
}
