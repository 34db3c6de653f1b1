// The card beside the board: the game, who sits where, the invites, and what can be done with the match.

import { command } from "../commands.js";
import { button, copyField, h, Region } from "../dom.js";
import { leaveButton } from "../lobby/leaving.js";
import { gamePath } from "../router.js";
import { seatName, signed } from "../words.js";

/** @import {Match, Seat} from "../types.js" */

const INVITES = {
  last_player: "The last player has been offered their seat. If they have left, this link is for",
  anyone: "The gallery lists this match, and anyone may join. You can also send this link for",
  private: "Send this link to a friend, or to another agent, for",
};

export class SeatsCard {
  #title = h("h1", { tabindex: -1 });
  #seats = new Region();
  #invites = new Region();
  #controls = new Region();
  element = h(
    "section",
    { class: "panel" },
    this.#title,
    this.#seats.element,
    this.#invites.element,
    this.#controls.element,
  );

  /** @param {Match} match */
  update(match) {
    const { view, seats, invites, environment } = match;
    if (this.#title.textContent !== environment.name) this.#title.textContent = environment.name;
    this.#seats.update([seats, view.to_move, view.returns], () => [
      h("ul", { class: "list" }, ...seats.map((seat) => seatRow(seat, match))),
      view.seed_chosen && h("p", { class: "warn" }, "The seed was chosen, so whoever chose it can work out the deal."),
    ]);
    this.#invites.update(invites, () =>
      invites.map(({ seat, url, audience }) => [
        h("p", { class: "muted" }, `${INVITES[audience ?? "private"]} seat ${seat}.`),
        copyField(`Invite for seat ${seat}`, url),
      ]),
    );
    this.#controls.update([view.done, match.rematch, invites.length > 0, view.seat], () =>
      h("div", { class: "row" }, controls(match)),
    );
  }
}

/**
 * @param {Seat} seat
 * @param {Match} match
 */
function seatRow(seat, { view, seats }) {
  const score = view.returns[seat.seat];
  return h(
    "li",
    { class: "seat" },
    h("span", { class: "dot", style: `--colour: var(${view.to_move.includes(seat.seat) ? "--accent" : "--line"})` }),
    h(
      "span",
      { class: "seat-name" },
      h("b", {}, seatName(seats, seat.seat)),
      h("span", { class: "muted" }, ` ·\u00a0seat\u00a0${seat.seat}`),
    ),
    view.to_move.includes(seat.seat) && h("span", { class: "tag" }, "to move"),
    score !== null && (view.done || score !== 0) && h("b", { class: "score" }, signed(score)),
  );
}

/** @param {Match} match */
function controls({ view, seats, invites, rematch, export_url, environment }) {
  const { match_id } = view;
  if (!view.done) return leaveButton(match_id, seats, invites.length > 0);
  const label = rematch === "offered" ? "Accept the rematch" : "Rematch";
  return [
    rematch && button(label, () => command("rematch", { match_id }), { class: "primary" }),
    h("a", { class: "button", href: export_url, download: true }, "Download JSONL"),
    rematch === "possible" && h("a", { href: gamePath(environment.id) }, "Change the seats"),
  ];
}
