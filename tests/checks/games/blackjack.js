// One seat against a dealer with a hole card, for three hands from one 52-card shoe.
const meta = { players: 1, visibility: { "*": "everyone", shoe: "nobody", hole: "nobody" } };
const total = (cards) => cards.reduce((sum, card) => sum + Math.min(10, 1 + (card % 13)), 0);

function deal(shoe, round, last) {
  const [first, second, up, hole] = shoe.splice(0, 4);
  return { shoe, hand: [first, second], up, hole, round, last };
}

function init() {
  return deal(random.shuffle(Array.from({ length: 52 }, (_, card) => card)), 0, []);
}

function legal_actions() {
  return ["hit", "stand"];
}

function observe(state) {
  return { options: ["hit", "stand"], hand: state.hand, up: state.up, last: state.last, left: state.shoe.length };
}

function step(state, action) {
  if (action === "hit") state.hand.push(state.shoe.shift());
  const mine = total(state.hand);
  if (action === "hit" && mine <= 21) return { state, rewards: [0], terminal: false };
  const dealer = [state.up, state.hole];
  while (total(dealer) < 17) dealer.push(state.shoe.shift());
  const reward = mine > 21 ? -1 : total(dealer) > 21 ? 1 : Math.sign(mine - total(dealer));
  return { state: deal(state.shoe, state.round + 1, dealer), rewards: [reward], terminal: state.round === 2 };
}
