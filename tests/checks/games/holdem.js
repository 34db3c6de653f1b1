// Hole cards from 52, a burnt card before each street, and a deck that is dealt from by random.int.
const meta = {
  players: 3,
  visibility: { "*": "everyone", deck: "nobody", burnt: "nobody", "seats.$seat.hole": "owner" },
};
const OPTIONS = ["fold", "check", "bet"];
const take = (deck) => deck.splice(random.int(deck.length), 1)[0];

function init() {
  const deck = Array.from({ length: 52 }, (_, card) => card);
  const seats = [0, 1, 2].map(() => ({ hole: [take(deck), take(deck)], paid: 1, folded: false }));
  return { deck, burnt: [], seats, board: [], turn: 0 };
}

function legal_actions(state, player) {
  return player === state.turn ? OPTIONS : [];
}

function observe(state, player) {
  return {
    options: OPTIONS,
    hole: state.seats[player].hole,
    table: state.seats.map(({ paid, folded }) => [paid, folded]),
    board: state.board,
  };
}

function step(state, action) {
  const mover = state.seats[state.turn];
  mover.folded = action === "fold";
  mover.paid += Number(action === "bet");
  const live = [0, 1, 2].filter((seat) => !state.seats[seat].folded);
  const next = live.find((seat) => seat > state.turn);
  if (live.length === 1 || (next === undefined && state.board.length === 5)) {
    const high = (seat) => Math.max(...state.seats[seat].hole);
    const winner = live.reduce((best, seat) => (high(seat) > high(best) ? seat : best));
    return { state, rewards: [0, 1, 2].map((seat) => (seat === winner ? 2 : -1)), terminal: true };
  }
  if (next === undefined) {
    state.burnt.push(take(state.deck));
    do state.board.push(take(state.deck));
    while (state.board.length < 3);
  }
  state.turn = next ?? live[0];
  return { state, rewards: [0, 0, 0], terminal: false };
}
