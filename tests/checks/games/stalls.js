// Each seat puts a card face down on a stall that all can see, and draws. A round's cards are shown together.
const meta = {
  visibility: { "*": "everyone", deck: "nobody", "hands.$seat": "owner", "placed.$seat.*.card": "owner" },
};

function init() {
  const deck = random.shuffle(Array.from({ length: 20 }, (_, card) => card + 1));
  return { hands: [deck.splice(0, 3), deck.splice(0, 3)], deck, placed: [[], []], shown: [], log: [], moves: 0 };
}

function legal_actions(state, player) {
  return state.moves % 2 === player ? state.hands[player].flatMap((card) => [`${card} east`, `${card} west`]) : [];
}

function observe(state, player) {
  const placed = state.placed.map((own, seat) => (seat === player ? own : own.map(({ stall }) => stall)));
  return { options: legal_actions(state, player), hand: state.hands[player], placed, shown: state.shown, log: state.log };
}

function step(state, action) {
  const mover = state.moves++ % 2;
  const [card, stall] = [parseInt(action), action.split(" ")[1]];
  const hand = state.hands[mover];
  hand.splice(hand.indexOf(card), 1);
  state.placed[mover].push({ stall, card });
  const drawn = state.deck.pop();
  hand.push(drawn);
  state.log.push(`${mover} went ${stall}`);
  if (state.moves % 4 === 0) {
    state.shown = state.placed.flat().map((entry) => entry.card);
    state.placed = [[], []];
  }
  const terminal = state.moves === 8;
  const edge = terminal ? Math.sign(state.shown[0] - state.shown[2]) : 0;
  return { state, rewards: [edge, -edge], terminal };
}
