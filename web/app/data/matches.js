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
export const matchName = ({ name, ended_at }) => `${name} from ${when(ended_at)}`;

/**
 * @param {Finished} match
 * @param {(match: Finished) => unknown} remove
 */
function item(match, remove) {
  const nameOf = (/** @type {number} */ seat) => seatName(match.seats, seat);
  const scores = match.returns.map((value, seat) => `${nameOf(seat)}:\u00a0${signed(value ?? 0)}`);
  const replay = h("a", { href: `/matches/${match.match_id}` }, match.name);
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("p", {}, replay, " ", h("span", {}, result(match, nameOf))),
      h(
        "p",
        { class: "muted small" },
        [scores.join(", "), counted(match.length, "move"), when(match.ended_at)].join(" · "),
      ),
    ),
    button("Delete", () => remove(match), { class: "quiet", "aria-label": `Delete ${matchName(match)}` }),
  );
}

/**
 * @param {Finished[]} matches
 * @param {(match: Finished) => unknown} remove
 */
export const matchList = (matches, remove) =>
  h("ul", { class: "list finished" }, ...matches.map((match) => item(match, remove)));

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
