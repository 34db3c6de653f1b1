const SIZE = 8;
const COLUMNS = "abcdefgh";
const SQUARES = [..."12345678"].flatMap((row) => [...COLUMNS].map((column) => column + row));

const meta = {
  name: "Othello",
  players: 2,
  rules: `Trap the other colour between your discs to flip it; most discs wins.

- Seat 0 plays black and moves first, and seat 1 plays white.
- Put a disc on an empty square so that an unbroken line of the other colour, across, down or diagonal, lies between it and another disc of yours. Every such line flips to your colour.
- A seat with no such move must pass, and the game ends when neither has one.

The seat with more discs gets +1 and the other -1. Equal counts are a draw.`,
  agent_notes: `An action is a square, from "a1" at the top left to "h8" at the bottom right, or "pass". The observation's board lists rows 1 to 8, each from column a to h, with B for black, W for white and "." for an empty square. last is the latest action, and you is your colour.`,
  visibility: { "*": "everyone" },
  actions: [...SQUARES, "pass"],
};

const DISCS = ["B", "W"];
const EMPTY = ".";
// The rows are joined with a wall between them, so that a line cannot wrap from one edge to the other.
const WALL = "|";
const STRIDE = SIZE + 1;
const DIRECTIONS = [-STRIDE - 1, -STRIDE, -STRIDE + 1, -1, 1, STRIDE - 1, STRIDE, STRIDE + 1];

const placeOf = (square) => (square[1] - 1) * STRIDE + COLUMNS.indexOf(square[0]);
const countOf = (board, disc) => board.join("").split(disc).length - 1;

/** How many discs `seat` would flip in one direction by playing at `place`. */
function trapped(cells, place, direction, seat) {
  let count = 0;
  while (cells[place + (count + 1) * direction] === DISCS[1 - seat]) count++;
  return count && cells[place + (count + 1) * direction] === DISCS[seat] ? count : 0;
}

function canPlay(cells, place, seat) {
  if (cells[place] !== EMPTY) return false;
  const other = DISCS[1 - seat];
  for (const direction of DIRECTIONS) {
    if (cells[place + direction] === other && trapped(cells, place, direction, seat)) return true;
  }
  return false;
}

function init() {
  const empty = EMPTY.repeat(SIZE);
  return { board: [empty, empty, empty, "...WB...", "...BW...", empty, empty, empty], last: null, turn: 0 };
}

function legal_actions(state, player) {
  if (player !== state.turn) return [];
  const cells = state.board.join(WALL);
  const squares = SQUARES.filter((square) => canPlay(cells, placeOf(square), player));
  return squares.length ? squares : ["pass"];
}

function observe(state, player) {
  return { board: state.board, last: state.last, you: DISCS[player] };
}

function step(state, action) {
  const mover = state.turn;
  const cells = [...state.board.join(WALL)];
  if (action !== "pass") {
    const place = placeOf(action);
    for (const direction of DIRECTIONS) {
      for (let at = trapped(cells, place, direction, mover); at > 0; at--) cells[place + at * direction] = DISCS[mover];
    }
    cells[place] = DISCS[mover];
  }
  const board = cells.join("").split(WALL);
  const terminal = !cells.some((_, place) => canPlay(cells, place, 1 - mover) || canPlay(cells, place, mover));
  const [black, white] = DISCS.map((disc) => countOf(board, disc));
  return {
    state: { board, last: action, turn: terminal ? null : 1 - mover },
    rewards: terminal ? [Math.sign(black - white), Math.sign(white - black)] : [0, 0],
    terminal,
  };
}

function render({ board, last, you }) {
  const names = { B: "black", W: "white" };
  const cells = board.join(WALL);
  const squares = SQUARES.map((square) => {
    const colour = names[cells[placeOf(square)]];
    if (!colour) return `<button class="ui-cell" data-action="${square}" aria-label="${square}"></button>`;
    return `<div class="ui-cell" role="img" aria-label="${square}: ${colour}">
      <span class="disc ${colour} ${square === last ? "last" : ""}"></span></div>`;
  });
  const edge = (marks) => [...marks].map((mark) => `<span>${mark}</span>`).join("");
  const score = (title, disc) => `<span class="score"><span class="disc ${names[disc]}" role="img"
    aria-label="${names[disc]}"></span><span class="ui-label">${title}</span><b>${countOf(board, disc)}</b></span>`;
  return {
    html: `<div class="ui-stack" style="--mine: var(--${names[you]})">
      <div class="ui-row">${score("You", you)}${score("Opponent", you === "B" ? "W" : "B")}</div>
      <div class="frame">
        <div class="letters" aria-hidden="true">${edge(COLUMNS)}</div>
        <div class="numbers" aria-hidden="true">${edge("12345678")}</div>
        <div class="ui-grid" style="--columns: 8; --gap: 2px">${squares.join("")}</div>
      </div>
      ${last === "pass" ? '<span class="ui-badge">The last turn was a pass</span>' : ""}
      <button data-action="pass" class="ui-primary pass">No move: pass</button>
    </div>`,
    css: `
      :root { --black: #17191c; --white: #f7f4ec }
      .frame { display: grid; grid-template: 20px auto / 18px minmax(0, 1fr); width: min(100%, 490px);
        padding: 0 clamp(6px, 2.4vw, 18px) clamp(6px, 2.4vw, 18px) 0; border-radius: 14px; background: #4a3222;
        color: #e6d3b8; font-size: 12px }
      .letters, .numbers { display: grid; place-items: center }
      .letters { grid-area: 1 / 2; grid-template-columns: repeat(8, 1fr) }
      .numbers { grid-area: 2 / 1 }
      .ui-grid { grid-area: 2 / 2; padding: 2px; border-radius: 4px; background: #12482f }
      .ui-cell { border-radius: 2px; background: #27845a; outline-color: #ffffff; outline-offset: -2px }
      .disc { display: grid; place-items: center; width: 82%; aspect-ratio: 1; border-radius: 50%;
        transition: background-color 0.4s }
      .ui-cell .last { animation: land 0.25s }
      @keyframes land { from { scale: 1.35; opacity: 0 } }
      .black { background: var(--black); box-shadow: inset 0 2px 2px #ffffff40, 0 2px 3px #00000070 }
      .white { background: var(--white); box-shadow: inset 0 -3px 2px #00000030, 0 2px 3px #00000070 }
      .last::after { content: ""; width: 24%; aspect-ratio: 1; border-radius: 50%; background: #e5483a }
      .ui-cell[aria-disabled="false"]::after { content: ""; width: 28%; aspect-ratio: 1; border-radius: 50%;
        background: var(--mine); opacity: 0.55 }
      .ui-cell[aria-disabled="false"]:is(:hover, :focus-visible)::after { width: 82% }
      .ui-cell:hover { box-shadow: none }
      .score { display: flex; align-items: center; gap: 8px; padding: 5px 14px 5px 7px; border-radius: 99px; background: var(--sunken) }
      .score .disc { width: 24px; border: 1px solid #8a8f8c; box-shadow: none }
      .score b { min-width: 2ch; font-size: 18px }
      .pass[aria-disabled="true"] { display: none }`,
  };
}
