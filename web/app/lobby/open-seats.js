// The seats that anyone on the server may take. The list has a fixed height, so the games below it never move.

import { command } from "../commands.js";
import { button, h, isPointedAt } from "../dom.js";
import { originLine } from "../game/origin.js";
import { botName, when } from "../words.js";

/** @import {OpenSeat} from "../types.js" */

/** @type {Record<string, string>} */
const PLAYERS = { human: "A person", agent: "An agent", policy: "A policy" };

/** @param {OpenSeat} match */
function item({ code, name, origin, seats, move_seconds, talk, seed_chosen, started_at }) {
  const players = seats.filter((kind) => kind !== "open").map((kind) => PLAYERS[kind] ?? botName(kind));
  const facts = [
    [...new Set(players)].join(", "),
    seats.length > 2 && `${seats.length} seats`,
    move_seconds && `${move_seconds} s a move`,
    talk && "chat",
    seed_chosen && "the host knows the deal",
    when(Date.parse(started_at) / 1000),
  ];
  return h(
    "li",
    { class: "row spread" },
    h(
      "div",
      { class: "listed-match" },
      h("b", {}, name),
      originLine(origin),
      h("p", { class: "muted small" }, facts.filter(Boolean).join(" · ")),
    ),
    button("Join", () => command("join_match", { code }), { "aria-label": `Join ${name}` }),
  );
}

export class OpenSeats {
  #title = h("h2", {}, "Open seats");
  #list = h("ul", { class: "list" });
  #none = h("p", { class: "muted" }, "Nobody is waiting. To offer a seat, choose a game’s seats and pick “Anyone”.");
  /** @type {Map<string, HTMLElement>} */
  #items = new Map();
  /** @type {OpenSeat[]} */
  #latest = [];
  element = h(
    "section",
    { class: "panel open-seats", "aria-label": "Open seats", onpointerleave: () => this.update(this.#latest) },
    this.#title,
    h("div", { class: "scroll" }, this.#none, this.#list),
  );

  /** @param {OpenSeat[]} matches Newest first. */
  update(matches) {
    this.#latest = matches;
    const codes = new Set(matches.map((match) => match.code));
    // A seat that is taken stays, unusable, while the pointer is here. Otherwise the next would slide under it.
    const pointedAt = isPointedAt(this.element);
    for (const [code, element] of this.#items) {
      element.inert = !codes.has(code);
      if (element.inert && !pointedAt && this.#items.delete(code)) element.remove();
    }
    for (const match of matches.toReversed().filter(({ code }) => !this.#items.has(code))) {
      this.#items.set(match.code, this.#list.appendChild(item(match)));
    }
    this.#title.textContent = matches.length > 1 ? `Open seats in ${matches.length} matches` : "Open seats";
    this.#none.hidden = this.#items.size > 0;
  }
}
