const meta = {
  name: "Tic-tac-toe",
  players: 2,
  rules: `Take turns marking an empty square; three in a row wins.

Seat 0 plays X and moves first, and seat 1 plays O. A row, a column or a diagonal scores +1 and costs the other seat 1. A full board with no line is a draw.

An action is a square's number: 0 1 2 across the top, 3 4 5 across the middle, 6 7 8 across the bottom. The observation's board lists the squares in that order, with "." for an empty one.`,
  visibility: { "*": "everyone" },
  actions: ["0", "1", "2", "3", "4", "5", "6", "7", "8"],
};

const MARKS = ["X", "O"];
const EMPTY = ".";
const LINES = ["012", "345", "678", "036", "147", "258", "048", "246"];

const winningLine = (board) =>
  LINES.find(([a, b, c]) => board[a] !== EMPTY && board[a] === board[b] && board[a] === board[c]);

function init() {
  return { board: Array(9).fill(EMPTY), turn: 0 };
}

function legal_actions(state, player) {
  return player === state.turn ? meta.actions.filter((square) => state.board[square] === EMPTY) : [];
}

function observe(state, player) {
  return { board: state.board, you: MARKS[player] };
}

function step(state, action) {
  const mover = state.turn;
  const board = state.board.with(Number(action), MARKS[mover]);
  const won = winningLine(board) !== undefined;
  const terminal = won || !board.includes(EMPTY);
  return {
    state: { board, turn: terminal ? null : 1 - mover },
    rewards: won ? MARKS.map((_, seat) => (seat === mover ? 1 : -1)) : [0, 0],
    terminal,
  };
}

function render({ board, you }) {
  const shapes = { X: '<path d="M27 27 73 73M73 27 27 73"/>', O: '<circle cx="50" cy="50" r="26"/>' };
  const draw = (mark, extra = "") => `<svg class="${mark} ${extra}" viewBox="0 0 100 100">${shapes[mark]}</svg>`;
  const line = winningLine(board) ?? "";
  const squares = board.map((mark, square) => {
    const place = `Row ${Math.floor(square / 3) + 1}, column ${(square % 3) + 1}`;
    return `<button class="ui-cell ${line.includes(square) ? "won" : ""}" data-action="${square}"
      aria-label="${place}: ${mark === EMPTY ? "empty" : mark}">${mark === EMPTY ? draw(you, "ghost") : draw(mark)}</button>`;
  });
  return {
    html: `<div class="ui-stack">
      <div class="ui-grid" style="--columns: 3; --gap: 10px; --width: 450px">${squares.join("")}</div>
      <p class="ui-label">You play <b class="${you}">${you}</b></p>
    </div>`,
    css: `
      svg { width: 100%; fill: none; stroke: currentColor; stroke-width: 11; stroke-linecap: round }
      .X { color: var(--seat-0) }
      .O { color: var(--seat-1) }
      .ghost { opacity: 0 }
      [aria-disabled="false"]:is(:hover, :focus-visible) .ghost { opacity: 0.3 }
      .won { background: color-mix(in srgb, var(--good) 28%, var(--surface)) }`,
  };
}
