const SIZE = 6;
const COLUMNS = "abcdef";
const LENGTHS = [4, 3, 2];
const SQUARES = [..."123456"].flatMap((row) => [...COLUMNS].map((column) => column + row));

const meta = {
  name: "Battleship",
  players: 2,
  rules: `Hide three ships, then call shots until one fleet is sunk.

Each seat has a 6 by 6 sea, and ships of 4, 3 and 2 squares. The seats alternate throughout, starting with seat 0.

- First place your ships in secret, one a turn, longest first. A ship lies across or down, and may touch another but not overlap it.
- Then each turn is one shot at a square not yet tried. Both seats learn whether it hit.
- A ship with every square hit sinks, and its position is shown.

The first to sink all three wins, scoring 1 for each ship that it still has afloat, and the other seat loses as much.`,
  agent_notes: `Squares run from "a1" at the top left to "f6" at the bottom right. A ship's action names its two ends, the top or left one first: "b2-e2" or "c3-c5". A shot's action is its square: "d4".

The observation has the phase ("placing", "firing" or "over") and two seas, yours and theirs. In each, ships lists those placed so far, with null for one that you cannot see. shots lists rows 1 to 6, each from column a to f, with "." for untried, "o" for a miss, "x" for a hit and "#" for part of a sunk ship. last is the latest square fired at in that sea.`,
  utility: "zero_sum",
  visibility: "revealed",
  // A getter, because the file runs afresh for every call and few calls need the list.
  get actions() {
    return [...LENGTHS.flatMap(berthsFor), ...SQUARES];
  },
};

const UNTRIED = ".";
const MISS = "o";
const HIT = "x";
const SUNK = "#";

const columnOf = (square) => COLUMNS.indexOf(square[0]);
const rowOf = (square) => square[1] - 1;
const markAt = (shots, square) => shots[rowOf(square)][columnOf(square)];
const isPlacing = (fleets) => fleets[1].length < LENGTHS.length;
const isWreck = (ship, shots) => Boolean(ship) && markAt(shots, squaresOf(ship)[0]) === SUNK;
const countAfloat = (sea) => sea.wrecks.filter((wreck) => wreck === null).length;

/** Every position of a ship in an empty sea. */
function berthsFor(length) {
  const berths = [];
  for (let at = 0; at < SQUARES.length; at++) {
    if ((at % SIZE) + length <= SIZE) berths.push(`${SQUARES[at]}-${SQUARES[at + length - 1]}`);
    if (at + (length - 1) * SIZE < SQUARES.length) berths.push(`${SQUARES[at]}-${SQUARES[at + (length - 1) * SIZE]}`);
  }
  return berths;
}

function squaresOf(ship) {
  const first = SQUARES.indexOf(ship.slice(0, 2));
  const last = SQUARES.indexOf(ship.slice(3));
  const stride = last - first < SIZE ? 1 : SIZE;
  const squares = [];
  for (let at = first; at <= last; at += stride) squares.push(SQUARES[at]);
  return squares;
}

function berthsForNextShip(fleet) {
  const taken = fleet.flatMap(squaresOf);
  return berthsFor(LENGTHS[fleet.length]).filter((ship) => !squaresOf(ship).some((square) => taken.includes(square)));
}

function setMark(shots, square, mark) {
  const row = shots[rowOf(square)];
  shots[rowOf(square)] = row.slice(0, columnOf(square)) + mark + row.slice(columnOf(square) + 1);
}

/** Both seats learn the square, whether it hit, and the position of a ship that sinks. */
function fire(sea, fleet, target) {
  const struck = fleet.findIndex((ship) => squaresOf(ship).includes(target));
  const hit = struck >= 0;
  reveal({ target, hit });
  sea.last = target;
  setMark(sea.shots, target, hit ? HIT : MISS);
  if (!hit) return;
  const squares = squaresOf(fleet[struck]);
  if (!squares.every((square) => markAt(sea.shots, square) === HIT)) return;
  for (const square of squares) setMark(sea.shots, square, SUNK);
  const sunkShip = fleet[struck];
  sea.wrecks[struck] = reveal(sunkShip);
}

function init() {
  const calmSea = () => ({
    shots: Array(SIZE).fill(UNTRIED.repeat(SIZE)),
    last: null,
    wrecks: LENGTHS.map(() => null),
  });
  return { fleets: [[], []], seas: [calmSea(), calmSea()], turn: 0 };
}

function legal_actions({ fleets, seas, turn }, player) {
  if (player !== turn) return [];
  if (isPlacing(fleets)) return berthsForNextShip(fleets[player]);
  const marks = seas[1 - player].shots.join("");
  return SQUARES.filter((_, at) => marks[at] === UNTRIED);
}

function observe({ fleets, seas, turn }, player) {
  const over = turn === null;
  const seaOf = (seat) => {
    const { shots, last, wrecks } = seas[seat];
    return { ships: seat === player || over ? fleets[seat] : wrecks.slice(0, fleets[seat].length), shots, last };
  };
  const phase = isPlacing(fleets) ? "placing" : "firing";
  return { phase: over ? "over" : phase, yours: seaOf(player), theirs: seaOf(1 - player) };
}

function step(state, action) {
  const { fleets, seas, turn: mover } = state;
  if (isPlacing(fleets)) fleets[mover].push(action);
  else fire(seas[1 - mover], fleets[1 - mover], action);
  const terminal = countAfloat(seas[1 - mover]) === 0;
  const score = countAfloat(seas[mover]);
  return {
    state: { fleets, seas, turn: terminal ? null : 1 - mover },
    rewards: terminal ? [0, 1].map((seat) => (seat === mover ? score : -score)) : [0, 0],
    terminal,
  };
}

/**
 * Fills the nulls in `ships` at random so that they explain `shots`, or gives null if nothing can. Every fleet that
 * fits can come up, though not all equally often.
 */
function completeFleet(ships, shots) {
  const hidden = [...ships.keys()].filter((number) => ships[number] === null);
  const taken = ships.filter((ship) => ship !== null).flatMap(squaresOf);
  const unexplained = SQUARES.find((square) => markAt(shots, square) === HIT && !taken.includes(square));
  if (!hidden.length) return unexplained ? null : ships;
  // Covering the hits first finds a dead end early.
  const options = (unexplained ? hidden : hidden.slice(0, 1)).flatMap((number) =>
    berthsFor(LENGTHS[number]).map((ship) => [number, ship]),
  );
  const left = unexplained ? options.filter(([, ship]) => squaresOf(ship).includes(unexplained)) : options;
  while (left.length) {
    const [[number, ship]] = left.splice(random.int(left.length), 1);
    const squares = squaresOf(ship);
    const isClear = squares.every((square) => markAt(shots, square) !== MISS && !taken.includes(square));
    const isAfloat = squares.some((square) => markAt(shots, square) === UNTRIED);
    const fleet = isClear && isAfloat && completeFleet(ships.with(number, ship), shots);
    if (fleet) return fleet;
  }
  return null;
}

function sample_state(history, player) {
  // Marks stay on the seas, so the latest view holds all that the earlier ones told.
  const { observation, legal_actions: legal } = history.at(-1);
  const views = player === 0 ? [observation.yours, observation.theirs] : [observation.theirs, observation.yours];
  const fleets = views.map(({ ships, shots }) => completeFleet(ships, shots));
  if (fleets.includes(null)) throw new Error("no fleet agrees with this history");
  const seas = views.map(({ ships, shots, last }) => ({
    shots,
    last,
    wrecks: LENGTHS.map((_, number) => (isWreck(ships[number], shots) ? ships[number] : null)),
  }));
  const mover = legal.length ? player : 1 - player;
  return { fleets, seas, turn: observation.phase === "over" ? null : mover };
}

/** Hides its ships at random, and fires at the square that the most positions of the ships still afloat would cover. */
function bot_action({ observation: { phase, theirs }, legal_actions: legal }) {
  if (phase === "placing") return random.choice(legal);
  const marks = Object.fromEntries(SQUARES.map((square) => [square, markAt(theirs.shots, square)]));
  const weights = Object.fromEntries(SQUARES.map((square) => [square, 0]));
  const afloat = LENGTHS.filter((_, number) => theirs.ships[number] === null);
  for (const squares of afloat.flatMap(berthsFor).map(squaresOf)) {
    if (squares.some((square) => marks[square] === MISS || marks[square] === SUNK)) continue;
    // A position that explains hits counts for far more, so a damaged ship is finished first.
    const weight = 30 ** squares.filter((square) => marks[square] === HIT).length;
    for (const square of squares) weights[square] += weight;
  }
  const most = Math.max(...legal.map((square) => weights[square]));
  return random.choice(legal.filter((square) => weights[square] === most));
}

function render({ phase, yours, theirs }) {
  const names = { [UNTRIED]: "untried", [MISS]: "miss", [HIT]: "hit", [SUNK]: "sunk" };
  const placing = phase === "placing";
  const nextLength = LENGTHS[yours.ships.length];
  const over = (first, last = first) =>
    `style="grid-area: ${rowOf(first) + 1} / ${columnOf(first) + 1} / ${rowOf(last) + 2} / ${columnOf(last) + 2}"`;
  const heading = (ship) => (ship[0] === ship[3] ? "down" : "across");

  const hulls = ({ ships, shots }) =>
    ships.filter(Boolean).map((ship) => {
      const wreck = isWreck(ship, shots);
      return `<div class="hull ${heading(ship)} ${wreck ? "wreck" : ""}" ${over(...ship.split("-"))} role="img"
        aria-label="${wreck ? "Sunk ship" : "Ship"} at ${ship}">${"<i></i>".repeat(squaresOf(ship).length)}</div>`;
    });
  const pegs = ({ shots, last }) =>
    SQUARES.filter((square) => markAt(shots, square) !== UNTRIED).map((square) => {
      const name = names[markAt(shots, square)];
      return `<div class="peg ${name} ${square === last ? "last" : ""}" ${over(square)} role="img"
        aria-label="${square}: ${name}"><i></i></div>`;
    });
  // Either end can be picked first, and the rest of the ship is then the button.
  const offers = () =>
    berthsForNextShip(yours.ships).flatMap((ship) => {
      const squares = squaresOf(ship);
      const [forward, backward] = heading(ship) === "down" ? "↓↑" : "→←";
      const offer = (end, rest, arrow) => `<button class="ui-plain offer" data-after="${end}" data-action="${ship}"
        ${over(rest[0], rest.at(-1))} aria-label="${ship}">${arrow}</button>`;
      return [offer(squares[0], squares.slice(1), forward), offer(squares.at(-1), squares.slice(0, -1), backward)];
    });
  const water = (attribute, isOpen) =>
    SQUARES.map((square) =>
      isOpen(square)
        ? `<button class="ui-cell" ${attribute}="${square}" ${over(square)} aria-label="${square}"></button>`
        : `<div class="ui-cell" ${over(square)}></div>`,
    );
  const roster = ({ ships, shots }) =>
    LENGTHS.map((length, number) => {
      const placed = isWreck(ships[number], shots) ? "sunk" : "afloat";
      const status = number < ships.length ? placed : "unplaced";
      return `<span class="token ${status}" style="--length: ${length}" role="img" aria-label="Ship of ${length}: ${status}"></span>`;
    }).join("");
  const edge = (marks) => [...marks].map((mark) => `<span>${mark}</span>`).join("");
  const caption = (title, sea) =>
    `<div class="title"><span class="ui-label">${title}</span><span class="roster">${roster(sea)}</span></div>`;
  const panel = (title, size, sea, squares, controls = []) => `<div class="panel ${size}">${caption(title, sea)}
    <div class="chart">
      <div class="letters" aria-hidden="true">${edge(COLUMNS)}</div>
      <div class="numbers" aria-hidden="true">${edge("123456")}</div>
      <div class="sea">${[...squares, ...hulls(sea), ...pegs(sea), ...controls].join("")}</div>
    </div></div>`;

  const choosing = placing && nextLength !== undefined;
  const taken = yours.ships.flatMap(squaresOf);
  const ownWater = water("data-pick", (square) => choosing && !taken.includes(square));
  const theirWater = water("data-action", (square) => phase === "firing" && markAt(theirs.shots, square) === UNTRIED);
  const own = panel("Your fleet", placing ? "main" : "minor", yours, ownWater, choosing ? offers() : []);
  const enemy = placing ? caption("Opponent", theirs) : panel("Opponent", "main", theirs, theirWater);
  const report = (who, { shots, last }) =>
    last ? `<span class="ui-badge">${who} ${last}: ${names[markAt(shots, last)]}</span>` : "";
  const placingNote = choosing
    ? `<span><b>Place your ship of ${nextLength}.</b> Pick a square for one end, then a direction.</span>`
    : "<b>Your fleet is ready.</b>";
  const firingNote = report("You", theirs) + report("Opponent", yours) || "<b>Both fleets are ready.</b>";
  return {
    html: `<div class="ui-stack">
      <div class="ui-row note">${placing ? placingNote : firingNote}</div>
      ${placing ? `<div class="panels">${own}</div>${enemy}` : `<div class="panels">${enemy}${own}</div>`}
    </div>`,
    css: `
      .note { min-height: 28px; gap: 6px }
      .panels { display: flex; align-items: start; justify-content: center; gap: 12px 24px; width: 100% }
      .panel { display: grid; gap: 6px; min-width: 0 }
      .main { flex: 0 1 420px }
      .minor { flex: 0 1 270px }
      .title, .roster { display: flex; align-items: center; justify-content: space-between; gap: 4px }
      .title { gap: 10px }
      .token { width: calc(var(--length) * 9px); height: 11px; border-radius: 3px 9px 9px 3px; background: var(--muted) }
      .token.unplaced { border: 1px dashed var(--muted); background: none }
      .token.sunk { background: #e5483a }
      .chart { display: grid; grid-template: 20px auto / 20px minmax(0, 1fr); padding: 0 10px 10px 0; border-radius: 14px;
        background: #123a5e; color: #bcd8ee; font-size: 12px }
      .letters, .numbers { display: grid; place-items: center }
      .letters { grid-area: 1 / 2; grid-template-columns: repeat(6, 1fr) }
      .numbers { grid-area: 2 / 1 }
      .sea { display: grid; grid-area: 2 / 2; grid-template: repeat(6, minmax(0, 1fr)) / repeat(6, minmax(0, 1fr));
        gap: 2px; aspect-ratio: 1 }
      .ui-cell { aspect-ratio: auto; border-radius: 4px; background: #2470a8; outline-color: #f5cf66; outline-offset: -3px }
      .ui-cell[aria-disabled="false"]:hover { background: #3b8cc7; box-shadow: inset 0 0 0 2px #f5cf66 }
      .ui-cell[data-pick][aria-pressed="true"] { background: #f5cf66 }
      .offer { margin: 3px; border: 2px dashed #f5cf66; border-radius: 12px; background: #17507f; color: #f5cf66; font-size: 24px }
      .offer:is(:hover, :focus-visible) { background: #f5cf66; color: #2a2102 }
      .hull { display: grid; place-items: center; margin: 3px; background: #b6c0c9; box-shadow: inset 0 0 0 2px #7b8894, 0 2px 3px #00000060 }
      .across { grid-auto-flow: column; grid-auto-columns: 1fr; border-radius: 14px 60px 60px 14px / 14px 34px 34px 14px }
      .down { grid-auto-rows: 1fr; border-radius: 60px 60px 14px 14px }
      .hull i { width: 36%; aspect-ratio: 1; border-radius: 50%; background: #7b8894 }
      .wreck { background: #39424b; box-shadow: inset 0 0 0 2px #1d242b }
      .peg { display: grid; place-items: center; border-radius: 4px }
      .peg i { width: 26%; aspect-ratio: 1; border-radius: 50%; background: #dcedfa }
      .peg.miss { background: #19517f }
      .peg:is(.hit, .sunk) i { width: 54%; border: 3px solid #ffd27a; background: #e5483a }
      .peg.sunk i { width: 44%; border: 0 }
      .last { outline: 2px solid #ffffff; outline-offset: -1px }
      @media (max-width: 559px) {
        .panels { flex-direction: column; align-items: center }
        .panel { flex: none }
        .main { width: min(100%, 340px) }
        .minor { width: 196px }
      }`,
  };
}
