// Two betting rounds, with a public card turned up between them.
const meta = {
  visibility: { "cards.$seat": "owner", deck: "nobody", board: "everyone", bets: "everyone", paid: "everyone" },
  actions: ["fold", "call", "raise"],
};

function init() {
  const deck = random.shuffle([0, 0, 1, 1, 2, 2]);
  return { cards: [deck.shift(), deck.shift()], deck, board: null, bets: [], paid: [1, 1] };
}

function legal_actions(state, player) {
  if (state.bets.length % 2 !== player) return [];
  const raises = state.bets.filter((bet) => bet === "raise").length;
  return [...(raises ? ["fold"] : []), "call", ...(raises < 2 ? ["raise"] : [])];
}

function observe(state, player) {
  return { options: meta.actions, card: state.cards[player], board: state.board, bets: state.bets, paid: state.paid };
}

function step(state, action) {
  const mover = state.bets.length % 2;
  const won = (seat) => ({ state, rewards: seat ? [-state.paid[0], state.paid[0]] : [state.paid[1], -state.paid[1]], terminal: true });
  if (action === "fold") return won(1 - mover);
  state.paid[mover] = state.paid[1 - mover] + (action === "raise" ? 2 : 0);
  state.bets.push(action);
  if (action === "call" && state.bets.length > 1) {
    const [first, second] = state.cards.map((card) => (card === state.board ? 9 : card));
    if (state.board !== null) return first === second ? { state, rewards: [0, 0], terminal: true } : won(Number(second > first));
    state.board = state.deck.shift();
    state.bets = [];
  }
  return { state, rewards: [0, 0], terminal: false };
}
