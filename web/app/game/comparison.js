// Two plays side by side. What they have in common is written once, and what differs is marked.

import { h } from "../dom.js";

/** @import {Child} from "../dom.js" */
/** @import {Cause, Play, Views} from "../types.js" */

export const PLAY_NAMES = ["Play A", "Play B"];

const MOVES_IN_A_ROW = 6;

export const same = (/** @type {unknown} */ one, /** @type {unknown} */ other) =>
  JSON.stringify(one) === JSON.stringify(other);

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {unknown} value As JSON on one line, with spaces at which it can wrap. */
export const spaced = (value) =>
  JSON.stringify(value, null, 1)?.replace(/,\n */g, ", ").replace(/\n */g, "") ?? "absent";

const fieldOf = (/** @type {any} */ value, /** @type {string} */ name) =>
  Object.hasOwn(value, name) ? value[name] : undefined;

/**
 * A value as JSON, with a mark on each part that is not so in the other.
 * @param {unknown} value
 * @param {unknown} other
 * @returns {(string | Node)[]}
 */
function marked(value, other) {
  if (same(value, other)) return [spaced(value)];
  const lists = Array.isArray(value) && Array.isArray(other) && value.length > 0;
  if (!lists && !(isRecord(value) && isRecord(other))) return [h("mark", {}, spaced(value))];
  const parts = Object.entries(/** @type {object} */ (value)).flatMap(([name, part], place) => [
    `${place > 0 ? ", " : ""}${lists ? "" : `${JSON.stringify(name)}: `}`,
    ...marked(part, fieldOf(other, name)),
  ]);
  return lists ? ["[", ...parts, "]"] : ["{", ...parts, "}"];
}

/**
 * @param {Child} label
 * @param {Child[]} cells One for each play, or one for both.
 */
export function row(label, cells) {
  const shared = cells.length === 1;
  return h(
    "tr",
    { class: shared ? "shared" : "split" },
    h("th", { scope: "row" }, label),
    cells.map((cell) => h("td", { colspan: shared && 2 }, cell)),
  );
}

/**
 * @param {Child} label
 * @param {unknown[]} values
 */
export function valueRow(label, [first, second]) {
  const sides = same(first, second) ? [marked(first, second)] : [marked(first, second), marked(second, first)];
  return row(
    label,
    sides.map((side) => h("code", {}, side)),
  );
}

/**
 * The fields of two values, with a record's own fields in its place down to `depth`.
 * @param {unknown[]} values
 * @param {number} depth
 * @param {string[]} path
 * @returns {{name: string, values: unknown[]}[]}
 */
function fields(values, depth, path = []) {
  const names = depth > 0 && values.every(isRecord) ? new Set(values.flatMap(Object.keys)) : new Set();
  if (names.size === 0) return [{ name: path.join(".") || "value", values }];
  const inside = (/** @type {string} */ name) => values.map((value) => fieldOf(value, name));
  return [...names].flatMap((name) => fields(inside(name), depth - 1, [...path, name]));
}

/**
 * A row for each field that differs, and one that opens to show the rest.
 * @param {unknown[]} values
 * @param {number} depth
 */
export function fieldRows(values, depth) {
  const all = fields(values, depth);
  const equal = all.filter(({ values: [first, second] }) => same(first, second));
  const differing = all.filter((field) => !equal.includes(field));
  const lines = equal.map(({ name, values: [value] }) => `${name}: ${spaced(value)}`);
  const count = `${equal.length} ${equal.length === 1 ? "field" : "fields"}`;
  return [
    ...differing.map((field) => valueRow(h("code", {}, h("mark", {}, field.name)), field.values)),
    equal.length > 0 &&
      row("The same in both", [h("details", {}, h("summary", {}, count), h("pre", {}, lines.join("\n")))]),
  ];
}

/**
 * @param {Child} title
 * @param {(HTMLElement | false)[]} rows
 */
export const section = (title, rows) =>
  h("tbody", {}, h("tr", { class: "title" }, h("th", { scope: "rowgroup", colspan: 3 }, title)), rows);

/**
 * @param {Child[]} headings
 * @param {(HTMLElement | false)[]} sections
 */
export function comparison(headings, sections) {
  const head = h("tr", {}, h("td"), ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  return h("table", { class: "comparison" }, h("thead", {}, head), sections);
}

export const atTurn = (/** @type {number} */ turn) => (turn === 0 ? "at the opening" : `after turn ${turn}`);

export const partingTag = () => h("span", { class: "tag warn" }, "the plays part here");

/** @param {Cause} cause */
export const drawRow = ({ line, code, values }) =>
  valueRow([line ? `Drawn on line ${line} ` : "Drawn ", partingTag(), h("code", { class: "source" }, code)], values);

/**
 * The moves of both plays. Turns in a row with the same moves share a line.
 * @param {Play[]} plays
 * @param {Cause | null | undefined} cause
 */
function moveRows(plays, cause) {
  const movesAt = (/** @type {number} */ turn) => plays.map(({ actions }) => actions[turn - 1]);
  const agree = (/** @type {number} */ turn) => same(movesAt(turn)[0], movesAt(turn)[1]);
  const drawn = cause?.seat === null ? cause : null;
  const last = Math.max(...plays.map(({ actions }) => actions.length));
  const rows = drawn?.turn === 0 ? [drawRow(drawn)] : [];
  for (let turn = 1; turn <= last; turn++) {
    const first = turn;
    if (agree(turn)) {
      while (turn < last && turn !== drawn?.turn && agree(turn + 1)) turn++;
      const moves = plays[0].actions.slice(first - 1, turn).map((move) => h("code", {}, spaced(move)));
      const earlier = moves.splice(0, moves.length - MOVES_IN_A_ROW).length;
      const list = h("div", { class: "moves" }, earlier > 0 && h("span", {}, `${earlier} earlier, then`), moves);
      rows.push(row(`${first === turn ? "Turn" : `Turns ${first} to`} ${turn}, in both`, [list]));
    } else {
      rows.push(valueRow([`Turn ${turn} `, !drawn && turn === cause?.turn && partingTag()], movesAt(turn)));
    }
    if (turn === drawn?.turn) rows.push(drawRow(drawn));
  }
  return rows;
}

/**
 * The evidence of a leak. A game with declared paths has two views of one state, and no plays.
 * @param {Views} views
 */
export function leakComparison({ seat, field, values, first, second, turn = 0, plays, cause }) {
  const views = fieldRows([first, second], 2);
  if (!plays) {
    const headings = values.map((value) => `When ${field} is ${JSON.stringify(value)}`);
    return comparison(headings, [section(`Seat ${seat}’s view`, views)]);
  }
  return comparison(PLAY_NAMES, [
    section(`What happened. Seat ${seat} was told the same in both`, moveRows(plays, cause)),
    Boolean(field) && section("What differs in the state", [valueRow(h("code", {}, field), values)]),
    section(`What seat ${seat} sees ${atTurn(turn)}`, views),
  ]);
}
