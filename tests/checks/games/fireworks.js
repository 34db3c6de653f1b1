// Each seat sees every hand but its own, and hints tell it a little.
const meta = {
  players: 3,
  visibility: { "hands.$seat": "others", deck: "nobody", hints: "everyone", piles: "everyone", turn: "everyone" },
};
const OPTIONS = ["play 0", "play 1", "play 2", "hint R", "hint G", "hint B"];

function init() {
  const deck = random.shuffle([..."RGB"].flatMap((colour) => [1, 1, 1, 2, 2, 3, 3, 4].map((rank) => colour + rank)));
  return { hands: [0, 1, 2].map(() => deck.splice(0, 3)), deck, hints: [], piles: { R: 0, G: 0, B: 0 }, turn: 0 };
}

function legal_actions(state, player) {
  if (player !== state.turn) return [];
  const next = state.hands[(player + 1) % 3];
  return OPTIONS.filter((option) => option.startsWith("play") || (state.hints.length < 6 && next.some((card) => card[0] === option[5])));
}

function observe(state, player) {
  return {
    options: OPTIONS,
    hands: state.hands.map((hand, seat) => (seat === player ? hand.length : hand)),
    hints: state.hints,
    piles: state.piles,
  };
}

function step(state, action) {
  const [verb, what] = action.split(" ");
  const next = (state.turn + 1) % 3;
  let gain = 0;
  if (verb === "hint") state.hints.push([next, what, state.hands[next].map((card) => card[0] === what)]);
  else {
    const [card] = state.hands[state.turn].splice(Number(what), 1, state.deck.pop());
    gain = Number(state.piles[card[0]] + 1 === Number(card[1]));
    state.piles[card[0]] += gain;
  }
  state.turn = next;
  return { state, rewards: [gain, gain, gain], terminal: state.deck.length === 0 };
}
