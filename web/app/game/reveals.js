// What a game reveals, and which of its code the checks never reached.

import { button, h } from "../dom.js";
import { spaced } from "./comparison.js";
import { matrixTable } from "./matrix.js";

/** @import {Report, Reveal, Told} from "../types.js" */
/** @typedef {{showLine(line: number): unknown}} Links */

/** @param {number[] | null} seats */
function audience(seats) {
  if (seats === null) return "everyone";
  return seats.length === 0 ? "nobody" : `${seats.length === 1 ? "seat" : "seats"} ${seats.join(", ")}`;
}

/** @param {Told[]} reveals Those of one step of a trace. */
export function toldList(reveals) {
  const item = (/** @type {Told} */ one) =>
    h(
      "li",
      {},
      h("span", { class: "muted" }, one.line ? `Line ${one.line} tells ` : "Tells "),
      h("b", {}, audience(one.to)),
      " ",
      h("code", {}, spaced(one.value)),
    );
  return reveals.length > 0 && h("ul", { class: "told" }, reveals.map(item));
}

/**
 * @param {{line: number | null, code: string}} place
 * @param {import("../dom.js").Child} remark
 * @param {Links} [links]
 */
function sourceItem({ line, code }, remark, links) {
  const name = line ? `Line ${line}` : "Line ?";
  return h(
    "li",
    {},
    line && links ? button(name, () => links.showLine(line), { class: "line" }) : h("span", { class: "line" }, name),
    h("div", {}, h("code", { class: "source" }, code), h("p", {}, remark)),
  );
}

/** @param {Reveal} reveal */
function inWords({ to, example }) {
  if (to === null) return h("b", { class: "warn" }, "Never ran, so the checks cannot say what it tells.");
  return ["Tells ", h("b", {}, to), ", for example ", h("code", {}, spaced(example))];
}

/**
 * The reveals beside the matrix. A report that an earlier release stored has no reveals.
 * @param {Report} report
 * @param {Links} [links]
 */
export function whoKnowsWhat({ reveals = [], matrix }, links) {
  const items = reveals.map((reveal) => sourceItem(reveal, inWords(reveal), links));
  return h(
    "div",
    { class: "who-knows" },
    items.length > 0 &&
      h(
        "div",
        { class: "stack" },
        h("h3", {}, "What the game reveals"),
        h(
          "p",
          { class: "muted small" },
          "A seat may learn these values, and nothing else about draws or others’ moves.",
        ),
        h("ul", { class: "source-lines", "aria-label": "Reveals" }, items),
      ),
    matrix && h("div", { class: "stack" }, matrixTable(matrix)),
  );
}

/**
 * @param {Report} report
 * @param {Links} [links]
 */
export function unreachedList({ coverage: { unreached = [] } }, links) {
  const items = unreached.map((one) => sourceItem(one, h("span", { class: "warn" }, one.outcome), links));
  return (
    items.length > 0 && [
      h("h3", {}, "Never reached"),
      h("p", { class: "muted small" }, "No play of the checks went this way, so they say nothing of what it does."),
      h("ul", { class: "source-lines unreached", "aria-label": "Never reached" }, items),
    ]
  );
}
