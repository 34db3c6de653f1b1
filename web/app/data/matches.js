// One page of the table's finished matches.

import { button, h } from "../dom.js";
import { result, seatName, signed, when } from "../words.js";
import { counted } from "./figures.js";

/** @import {Outcome, Seat} from "../types.js" */

/**
 * @typedef {Outcome & {
 *   match_id: string, name: string, seats: Seat[], length: number, ended_at: number, shared: boolean,
 * }} Finished
 */

export const PAGE_SIZE = 15;

/** @param {Finished} match */
const matchName = ({ name, ended_at }) => `${name} from ${when(ended_at)}`;

/**
 * @param {Finished} match
 * @param {HTMLElement} title
 */
function description(match, title) {
  const nameOf = (/** @type {number} */ seat) => seatName(match.seats, seat);
  const scores = match.returns.map((value, seat) => `${nameOf(seat)}:\u00a0${signed(value ?? 0)}`);
  const details = [scores.join(", "), counted(match.length, "move"), when(match.ended_at)];
  return h(
    "div",
    {},
    h("p", {}, title, " ", h("span", {}, result(match, nameOf))),
    h("p", { class: "muted small" }, details.join(" · ")),
  );
}

/**
 * @param {Finished[]} matches
 * @param {(match: Finished) => unknown} remove
 */
export function matchList(matches, remove) {
  const item = (/** @type {Finished} */ match) =>
    h(
      "li",
      {},
      description(match, h("a", { href: `/matches/${match.match_id}` }, match.name)),
      button("Delete", () => remove(match), { class: "quiet", "aria-label": `Delete ${matchName(match)}` }),
    );
  return h("ul", { class: "list finished" }, matches.map(item));
}

/**
 * The matches that a confirmation is about, each with its players and its result.
 * @param {Finished[]} latest
 * @param {number} total
 */
export function matchesToDelete(latest, total) {
  const items = latest.map((match) => h("li", {}, description(match, h("b", {}, match.name))));
  const others = total - latest.length;
  const more = others > 0 && h("li", {}, `And ${counted(others, "earlier match", "earlier matches")}.`);
  return h("ul", { class: "list to-delete" }, items, more);
}

/** @param {number} total */
export const lastPage = (total) => Math.max(0, Math.ceil(total / PAGE_SIZE) - 1);

/**
 * @param {number} page
 * @param {number} total
 * @param {(page: number) => unknown} turnTo
 */
export function pager(page, total, turnTo) {
  const last = lastPage(total);
  if (last < 1) return null;
  // Not disabled, which would drop the focus on reaching either end.
  const step = (/** @type {string} */ label, /** @type {number} */ to) =>
    to < 0 || to > last ? button(label, () => {}, { "aria-disabled": "true" }) : button(label, () => turnTo(to));
  const [from, to] = [page * PAGE_SIZE + 1, Math.min(total, (page + 1) * PAGE_SIZE)].map((n) => n.toLocaleString());
  return h(
    "nav",
    { class: "row spread", "aria-label": "Pages of matches" },
    step("Newer", page - 1),
    h("span", { class: "muted small" }, `${from}–${to} of ${total.toLocaleString()}`),
    step("Older", page + 1),
  );
}
