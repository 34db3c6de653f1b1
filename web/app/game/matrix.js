// Who sees what: each field of the state against each seat, as measured and, if the game declares paths, as declared.

import { h, scrollingTable, withCode } from "../dom.js";

/** @import {Cell, Matrix} from "../types.js" */

/** @type {Record<string, string>} */
const FLAGS = { leak: "Leak", reveal: "Sometimes revealed", deducible: "Deducible", never_seen: "Owner never sees it" };
/** @type {Record<string, string>} */
const MEASURED = { seen: "seen", unseen: "not seen", untested: "not tested" };

/** @param {Cell} cell */
function matrixCell({ declared, measured, flag, note }) {
  return h(
    "td",
    { class: flag ?? measured },
    flag && h("div", {}, h("b", {}, FLAGS[flag] ?? flag)),
    h(
      "div",
      {},
      declared,
      flag && measured === "unseen" ? ", not shown directly" : `, ${MEASURED[measured] ?? measured}`,
    ),
    note && h("div", {}, withCode(note)),
  );
}

/** @param {Cell} cell */
function measuredCell({ measured, flag, note }) {
  const word = flag === "reveal" ? "partly" : flag ? h("b", {}, FLAGS[flag] ?? flag) : (MEASURED[measured] ?? measured);
  return h("td", { class: flag ?? measured, title: note }, word);
}

/** @param {Matrix} matrix A game that uses `reveal` declares nothing. */
export const isMeasuredOnly = ({ rows }) => rows[0]?.cells[0].declared === "revealed";

/** @param {Matrix} matrix */
export function matrixTable(matrix) {
  const { seats, rows, omitted } = matrix;
  const [cell, className, legend] = isMeasuredOnly(matrix)
    ? [
        measuredCell,
        "matrix measured",
        "A field is seen if changing it alone changes the seat’s view, and partly if it does so only sometimes.",
      ]
    : [matrixCell, "matrix", "Each cell gives what the game declares, and then what the checks measured."];
  const headings = ["Field", ...Array.from({ length: seats }, (_, seat) => `Seat ${seat}`)];
  const lines = rows.map(({ field, cells }) =>
    h("tr", {}, h("th", { scope: "row" }, h("code", {}, field)), cells.map(cell)),
  );
  return [
    h("h3", {}, "Who sees what"),
    h("p", { class: "muted small" }, legend),
    scrollingTable("Information flow", headings, lines, className),
    omitted > 0 && h("p", { class: "muted small" }, `${omitted} more fields are not listed.`),
  ];
}
