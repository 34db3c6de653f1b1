// Every live match of this table, behind one button in the header.

import { h, isPointedAt, Region } from "../dom.js";
import { seatName, when } from "../words.js";
import { leaveButton } from "./leaving.js";
import { alertSettings } from "./turn-alerts.js";

/** @import {ListedMatch} from "../types.js" */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** A row keeps its place and its half-answered question while others come and go. */
class Row {
  #turn = h("span", { class: "tag" });
  #summary = new Region();
  #leave = new Region();
  element = h("li", { class: "row spread" }, this.#summary.element, this.#leave.element);

  end() {
    this.element.inert = true;
    this.#turn.textContent = "Ended";
    this.#turn.classList.remove("your-turn");
  }

  /** @param {ListedMatch} match */
  update(match) {
    const { match_id, name, seats, seat, hosted, started_at } = match;
    this.#turn.textContent = whoseTurn(match);
    this.#turn.classList.toggle("your-turn", match.your_turn);
    const names = seats.filter((one) => one.seat !== seat).map((one) => seatName(seats, one.seat));
    const players = names.map((one) => one.replace(/^Your /, "your ")).join(", ");
    const company = seat === null ? names.join(", ") : names.length > 0 ? `With ${players}` : "On your own";
    this.#summary.update(company, () =>
      h(
        "div",
        { class: "listed-match" },
        h("div", { class: "row" }, h("a", { href: `/matches/${match_id}` }, name), this.#turn),
        h("p", { class: "muted small" }, `${company} · ${when(started_at)} · #${match_id.slice(-4)}`),
      ),
    );
    this.#leave.update(seats, () => h("div", { class: "row" }, leaveButton(match_id, seats, hosted)));
  }
}

/** @param {ListedMatch} match A game with secrets does not tell someone without a seat who is to move. */
function whoseTurn({ your_turn, to_move, seats }) {
  if (your_turn) return "Your turn";
  if (seats.some((seat) => seat.kind === "open")) return "Waiting for a player";
  return to_move.length > 0 ? `To move: ${to_move.map((seat) => seatName(seats, seat)).join(", ")}` : "In play";
}

/** @param {string} title */
function group(title) {
  const list = h("ul", { class: "list" });
  return { list, element: h("section", { "aria-label": title }, h("h3", {}, title), list) };
}

const own = group("You play");
const others = group("Your agent and bots play");
const none = h("p", { class: "muted" }, "You have no live match.");
/** @type {Map<string, Row>} */
const rows = new Map();
/** @type {ListedMatch[]} */
let latest = [];

const popover = byId("your-matches");
popover.append(
  h("div", { class: "stack" }, h("h2", {}, "Your matches"), alertSettings(), none, own.element, others.element),
);
popover.addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && popover.hidePopover());
for (const part of [popover, others.element]) part.addEventListener("pointerleave", () => showYourMatches(latest));

/** @param {ListedMatch[]} matches Newest first. */
export function showYourMatches(matches) {
  const live = new Set(matches.map((match) => match.match_id));
  latest = matches;
  // No row leaves, or comes in above, while that would slide another match's button under the pointer.
  for (const [id, row] of rows) {
    if (live.has(id)) continue;
    if (isPointedAt(popover)) row.end();
    else if (rows.delete(id)) row.element.remove();
  }
  for (const match of matches.toReversed()) {
    const row = rows.get(match.match_id) ?? new Row();
    const { list } = match.seat === null ? others : own;
    if (list === own.list && !rows.has(match.match_id) && isPointedAt(others.element)) continue;
    rows.set(match.match_id, row);
    if (row.element.parentElement !== list) list.append(row.element);
    row.update(match);
  }
  for (const { list, element } of [own, others]) element.hidden = list.childElementCount === 0;
  none.hidden = rows.size > 0;
  const turns = matches.filter((match) => match.your_turn).length;
  const count = byId("match-count");
  count.textContent = String(matches.length);
  count.classList.toggle("your-turn", turns > 0);
  byId("open-matches").ariaLabel = `Your matches: ${matches.length} live, your turn in ${turns}`;
}
