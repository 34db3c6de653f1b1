// Two to four seats draw from a 52-card stock or take the top discard, then discard. Cards are objects.
const meta = {
  players: [2, 4],
  visibility: { "*": "everyone", hands: "nobody", "hands.$seat": "owner", stock: "nobody" },
};
const name = (card) => card.suit + card.rank;

function init(seed, { players }) {
  const cards = [..."CDHS"].flatMap((suit) => Array.from({ length: 13 }, (_, rank) => ({ suit, rank })));
  const stock = random.shuffle(cards);
  const hands = Array.from({ length: players }, () => stock.splice(0, 4));
  const pile = [stock.pop()];
  return { hands, stock, pile, turn: 0, phase: "draw", left: 10 };
}

function legal_actions(state, player) {
  if (player !== state.turn) return [];
  return state.phase === "draw" ? ["stock", "pile"] : state.hands[player].map(name);
}

function observe(state, player) {
  return {
    options: ["stock", "pile", ...state.hands[player].map(name)],
    top: state.pile.at(-1) ?? null,
    stock: state.stock.length,
    left: state.left,
  };
}

function step(state, action) {
  const hand = state.hands[state.turn];
  if (state.phase === "draw") {
    hand.push(state[action].pop());
    state.phase = "discard";
  } else {
    state.pile.push(...hand.splice(hand.map(name).indexOf(action), 1));
    state.phase = "draw";
    state.turn = (state.turn + 1) % state.hands.length;
    state.left--;
  }
  const terminal = state.left === 0;
  const rewards = state.hands.map((cards) => (terminal ? -new Set(cards.map((card) => card.suit)).size : 0));
  return { state, rewards, terminal };
}
