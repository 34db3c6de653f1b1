// Who sees what: each field of the state against each seat, as declared and as measured.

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

/** @param {Matrix} matrix */
export function matrixTable({ seats, rows, omitted }) {
  const headings = ["Field", ...Array.from({ length: seats }, (_, seat) => `Seat ${seat}`)];
  const lines = rows.map(({ field, cells }) =>
    h("tr", {}, h("th", { scope: "row" }, h("code", {}, field)), cells.map(matrixCell)),
  );
  return [
    h("h3", {}, "Who sees what"),
    h("p", { class: "muted small" }, "Each cell gives what the game declares, and then what the checks measured."),
    scrollingTable("Information flow", headings, lines, "matrix"),
    omitted > 0 && h("p", { class: "muted small" }, `${omitted} more fields are not listed.`),
  ];
}
