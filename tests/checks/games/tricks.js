// Three seats, 52 cards, follow suit. Cards go from sorted hands to a public trick, and tricks pay as they are won.
const meta = {
  players: 3,
  visibility: { "hands.$seat": "owner", stock: "nobody", trick: "everyone", won: "everyone", turn: "everyone" },
};
const RANKS = "23456789TJQKA";
const DECK = [..."CDHS"].flatMap((suit) => [...RANKS].map((rank) => suit + rank));

function init() {
  const deck = random.shuffle(DECK);
  const hands = [0, 1, 2].map(() => deck.splice(0, 7).sort());
  return { hands, stock: deck, trick: [], won: [0, 0, 0], turn: 0 };
}

function legal_actions(state, player) {
  if (player !== state.turn) return [];
  const hand = state.hands[player];
  const following = hand.filter((card) => card[0] === state.trick[0]?.[0]);
  return following.length ? following : hand;
}

function observe(state, player) {
  return {
    options: state.hands[player],
    sizes: state.hands.map((hand) => hand.length),
    trick: state.trick,
    won: state.won,
  };
}

function step(state, action) {
  const rewards = [0, 0, 0];
  state.hands[state.turn] = state.hands[state.turn].filter((card) => card !== action);
  state.trick.push(action);
  state.turn = (state.turn + 1) % 3;
  if (state.trick.length === 3) {
    const strength = state.trick.map((card) => (card[0] === state.trick[0][0] ? RANKS.indexOf(card[1]) : -1));
    state.turn = (state.turn + strength.indexOf(Math.max(...strength))) % 3;
    state.won[state.turn]++;
    rewards[state.turn] = 1;
    state.trick = [];
  }
  return { state, rewards, terminal: state.hands.every((hand) => hand.length === 0) };
}
