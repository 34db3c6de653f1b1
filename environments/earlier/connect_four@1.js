const meta = {
  name: "Connect Four",
  players: 2,
  rules: `Drop discs into a standing grid; four in a line wins.

Seat 0 plays red (R) and moves first, and seat 1 plays yellow (Y). A disc falls to the lowest free place of its column. Four across, down or diagonally score +1 and cost the other seat 1. A full grid with no line is a draw.

An action is a column's number, from 0 on the left to 6 on the right. The observation's board lists the six rows from top to bottom, with "." for a free place, and last is the latest disc's [row, column].`,
  visibility: { "*": "everyone" },
  actions: ["0", "1", "2", "3", "4", "5", "6"],
};

const DISCS = ["R", "Y"];
const EMPTY = ".";

/** The places, as "row,column", of the lines of four or more that pass through one disc. */
function linesThrough(board, [row, column]) {
  const places = [];
  for (const [down, across] of [
    [0, 1],
    [1, 0],
    [1, 1],
    [1, -1],
  ]) {
    const matches = (distance) => board[row + distance * down]?.[column + distance * across] === board[row][column];
    let first = 0;
    let last = 0;
    while (matches(first - 1)) first--;
    while (matches(last + 1)) last++;
    if (last - first < 3) continue;
    for (let at = first; at <= last; at++) places.push(`${row + at * down},${column + at * across}`);
  }
  return places;
}

function init() {
  return { board: Array(6).fill(EMPTY.repeat(7)), last: null, turn: 0 };
}

function legal_actions(state, player) {
  return player === state.turn ? meta.actions.filter((column) => state.board[0][column] === EMPTY) : [];
}

function observe(state, player) {
  return { board: state.board, last: state.last, you: DISCS[player] };
}

function step(state, action) {
  const mover = state.turn;
  const column = Number(action);
  const row = state.board.findLastIndex((places) => places[column] === EMPTY);
  const before = state.board[row];
  const board = state.board.with(row, before.slice(0, column) + DISCS[mover] + before.slice(column + 1));
  const won = linesThrough(board, [row, column]).length > 0;
  const terminal = won || !board[0].includes(EMPTY);
  return {
    state: { board, last: [row, column], turn: terminal ? null : 1 - mover },
    rewards: won ? DISCS.map((_, seat) => (seat === mover ? 1 : -1)) : [0, 0],
    terminal,
  };
}

function render({ board, last, you }) {
  const names = { R: "red", Y: "yellow" };
  const winning = last ? linesThrough(board, last) : [];
  const columns = meta.actions.map((column) => {
    const discs = board.map((places) => places[column]);
    const landing = discs.lastIndexOf(EMPTY);
    const holes = discs.map((disc, row) => {
      const place = `${row},${column}`;
      const marks = [
        names[disc],
        row === landing && "next",
        place === String(last) && "last",
        winning.includes(place) && "won",
      ];
      return `<span class="hole ${marks.filter(Boolean).join(" ")}"></span>`;
    });
    const stack = discs
      .slice(landing + 1)
      .reverse()
      .map((disc) => names[disc])
      .join(", ");
    return `<button class="ui-plain column" data-action="${column}"
      aria-label="Column ${column}: ${stack || "empty"}">${holes.join("")}<span class="number">${column}</span></button>`;
  });
  return {
    html: `<div class="ui-stack" style="--mine: var(--${names[you]})">
      <div class="ui-grid rack" style="--columns: 7; --gap: 0px; --width: 540px">${columns.join("")}</div>
      <p class="ui-label">You play ${names[you]} <span class="ui-disc" style="--colour: var(--mine); --size: 18px"></span></p>
    </div>`,
    css: `
      :root { --red: #e5483a; --yellow: #f7c531 }
      .rack { padding: 1.6% 1.6% 0.6%; border-radius: 18px; background: #1f52a8; box-shadow: inset 0 -5px 0 #00000030 }
      .column { display: grid; border-radius: 12px; outline-color: #ffffff; outline-offset: -2px }
      .hole { display: grid; place-items: center; margin: 8%; aspect-ratio: 1; border-radius: 50%;
        background: var(--surface); box-shadow: inset 0 3px 5px #00000050 }
      .red { background: var(--red) }
      .yellow { background: var(--yellow) }
      .red, .yellow { box-shadow: inset 0 -4px 0 #00000030 }
      .last::after { content: ""; width: 22%; aspect-ratio: 1; border-radius: 50%; background: #00000060 }
      .won { outline: 4px solid #ffffff; outline-offset: -2px }
      .number { padding-bottom: 6px; color: #dbe7fb; font-size: 13px }
      .column[aria-disabled="false"]:is(:hover, :focus-visible) .next {
        background: color-mix(in srgb, var(--mine) 45%, var(--surface)) }`,
  };
}
