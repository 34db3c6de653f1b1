// The two plays of a leak, step by step, up to the step at which a seat's views differ.

import { h } from "../dom.js";
import {
  atTurn,
  comparison,
  drawRow,
  fieldRows,
  PLAY_NAMES,
  partingTag,
  row,
  same,
  section,
  spaced,
  valueRow,
} from "./comparison.js";
import { toldList } from "./reveals.js";

/** @import {Step, Views} from "../types.js" */

/**
 * @param {Step[]} steps The same turn of both plays.
 * @param {Views} views
 */
function stepTable(steps, { seat, cause, turn: last, first, second }) {
  const [{ turn }] = steps;
  const each = (/** @type {(step: Step) => unknown} */ read) => steps.map(read);
  const told = steps.map(({ reveals = [] }) => reveals);
  const lists = (same(told[0], told[1]) ? [told[0]] : told).map((reveals) => toldList(reveals) || "Nothing");
  const logs = each((step) => step.log);
  // The report's two views are what the check compared. A trace's lack to_move and the reward.
  const views = turn === last ? [first, second] : each((step) => step.views[seat]);
  return comparison(PLAY_NAMES, [
    section("What happened", [
      turn > 0 && valueRow("Move", [steps[0].action, steps[1].action]),
      cause?.seat === null && cause.turn === turn && drawRow(cause),
      row("Revealed", lists),
      steps.some((step) => step.log.length > 0) && valueRow("Log", logs),
    ]),
    section(`What seat ${seat} sees ${atTurn(turn)}`, fieldRows(views, 2)),
    section("The state", fieldRows([steps[0].state, steps[1].state], 1)),
  ]);
}

/**
 * @param {Step[][]} plays The steps of each, from the same turn on.
 * @param {Views} views
 */
export function pairedSteps([first, second], views) {
  const { seat, turn: last, cause } = views;
  const item = (/** @type {Step[]} */ steps) => {
    const [{ turn }] = steps;
    const moves = turn === 0 ? ["init"] : [...new Set(steps.map(({ action }) => spaced(action)))];
    const summary = h(
      "summary",
      {},
      h("b", {}, `Turn ${turn}`),
      h("code", {}, moves.join(" or ")),
      turn === cause?.turn && partingTag(),
      turn === last && h("span", { class: "tag fail" }, `seat ${seat}’s views differ`),
    );
    return h("li", {}, h("details", { open: turn === last }, summary, stepTable(steps, views)));
  };
  const pairs = first.slice(0, second.length).map((step, place) => [step, second[place]]);
  return h("ol", { class: "paired-steps", "aria-label": "Steps of both plays" }, pairs.map(item));
}
