// The differences between two sources, as engine/source/merging.py gives them.

import { h } from "../dom.js";

/** @typedef {[before: number | null, after: number | null, text: string]} Row */
/** @typedef {Row[][]} Diff */

/**
 * The part of `from` that `to` does not share at either end.
 * @param {ArrayLike<string>} from
 * @param {ArrayLike<string>} to
 */
export function changedRange(from, to) {
  let [start, end] = [0, from.length];
  const longer = to.length - from.length;
  while (start < Math.min(from.length, to.length) && from[start] === to[start]) start++;
  while (end > start && end + longer > start && from[end - 1] === to[end + longer - 1]) end--;
  return { start, end };
}

/**
 * Marks the part that differs from the other line, since a game's lines can be long.
 * @param {string} text
 * @param {string} other
 */
function marked(text, other) {
  const own = [...text];
  const { start, end } = changedRange(own, [...other]);
  const part = (/** @type {number} */ from, /** @type {number} */ to) => own.slice(from, to).join("");
  return [part(0, start), start < end && h("mark", {}, part(start, end)), part(end, own.length)];
}

/**
 * Where lines were replaced by as many others, the text that each row is to be compared with.
 * @param {Row[]} rows
 */
function counterparts(rows) {
  /** @type {Map<Row, string>} */
  const found = new Map();
  const kinds = rows.map(([before, after]) => (after === null ? "-" : before === null ? "+" : " ")).join("");
  for (const { 1: removed, 2: added, index } of kinds.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let place = index; place < index + removed.length; place++) {
      const [old, changed] = [rows[place], rows[place + removed.length]];
      found.set(old, changed[2]).set(changed, old[2]);
    }
  }
  return found;
}

/** @param {Row[]} rows */
function section(rows) {
  const others = counterparts(rows);
  const element = h("div");
  for (const row of rows) {
    const [before, after, text] = row;
    const tag = after === null ? "del" : before === null ? "ins" : "div";
    const other = others.get(row);
    element.append(
      h(
        tag,
        {},
        h("span", {}, after ?? before),
        h("span", {}, { del: "−", ins: "+", div: "" }[tag]),
        h("code", {}, other === undefined ? text : marked(text, other)),
      ),
    );
  }
  return element;
}

/**
 * @param {Diff} diff
 * @param {string} label
 */
export const diffView = (diff, label) =>
  diff.length > 0
    ? h("div", { class: "diff", role: "group", "aria-label": label, tabindex: 0 }, diff.map(section))
    : h("p", { class: "muted" }, "They are the same.");
