// Hidden turns: a seat that tries a taken square is told so and tries again, and the others cannot tell who is moving.
const meta = {
  players: 3,
  hidden_turns: true,
  visibility: { board: "nobody", turn: "nobody", "known.$seat": "owner" },
};
const SQUARES = ["0", "1", "2", "3", "4", "5", "6"];

function init() {
  return { board: SQUARES.map(() => null), known: [0, 1, 2].map(() => SQUARES.map(() => "?")), turn: random.int(3) };
}

function legal_actions(state, player) {
  return player === state.turn ? SQUARES.filter((square) => state.known[player][square] === "?") : [];
}

function observe(state, player) {
  return { options: SQUARES, known: state.known[player] };
}

function step(state, action) {
  const free = state.board[action] === null;
  state.known[state.turn][action] = free ? "mine" : "taken";
  if (free) {
    state.board[action] = state.turn;
    state.turn = (state.turn + 1) % 3;
  }
  const terminal = !state.board.includes(null);
  return { state, rewards: [0, 1, 2].map((seat) => Number(terminal && state.board[3] === seat)), terminal };
}
