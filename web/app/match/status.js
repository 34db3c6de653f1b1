// Whose turn it is, large enough to read from across the room, and the move clock.

import { h, Region } from "../dom.js";
import { inSentence, result, seatName, signed } from "../words.js";

/** @import {Match} from "../types.js" */

/**
 * @param {Match} match
 * @returns {[headline: string, detail?: string]}
 */
export function describe({ view, drawn, others_win, seats, held_action, rematch }) {
  const nameOf = (/** @type {number} */ seat) => seatName(seats, seat);
  if (view.done) {
    const headline = result({ ...view, drawn, others_win }, nameOf);
    if (rematch === "offered") return [headline, "You are offered a rematch"];
    const own = view.seat === null ? null : view.returns[view.seat];
    if (view.end_reason === "abandoned" && seats.some((seat) => seat.kind === "open")) {
      return [headline, "An invite was declined, cancelled or never answered"];
    }
    const reward = others_win ? "An early end adds no reward. Yours" : "Your reward";
    return [headline, view.fault?.message ?? (own === null ? undefined : `${reward}: ${signed(own)}`)];
  }
  if (view.your_turn) return ["Your turn"];
  const waitingFor = view.to_move.map((seat) => (seats[seat].kind === "open" ? "A guest" : nameOf(seat)));
  const names = waitingFor.map(inSentence).join(", ");
  if (view.seat === null) return [names ? `Waiting for ${names}` : "In play", "You are watching"];
  const ownAgentIsUp = view.to_move.some((seat) => seats[seat].own_table && seats[seat].kind === "agent");
  const hint = ownAgentIsUp ? "Ask it to play, or connect one below." : undefined;
  return [names ? `Waiting for ${names}` : "Waiting", held_action ? `You chose ${held_action}` : hint];
}

export class Status {
  #text = new Region();
  #clock = h("span", { class: "clock", role: "timer", "aria-live": "off", hidden: true });
  /** @type {number | null} */
  #deadline = null;
  #now;
  #ticker = setInterval(() => this.#tick(), 250);
  element = h("div", { class: "status", role: "status", tabindex: -1 }, this.#text.element, this.#clock);

  /**
   * @param {() => number} now The server's time, in seconds.
   * @param {HTMLElement} skipButton
   */
  constructor(now, skipButton) {
    this.element.append(skipButton);
    this.#now = now;
  }

  /**
   * @param {Pick<Match, "view" | "environment" | "deadline">} match
   * @param {[headline: string, detail?: string]} words
   */
  update(match, [headline, detail]) {
    this.#text.update([headline, detail], () => [h("strong", {}, headline), detail && h("span", {}, detail)]);
    this.element.classList.toggle("your-turn", match.view.your_turn);
    this.element.classList.toggle("over", match.view.done);
    document.title = `${match.view.your_turn ? "● " : ""}${headline} · ${match.environment.name}`;
    this.#deadline = match.deadline;
    this.#tick();
  }

  #tick() {
    this.#clock.hidden = this.#deadline === null;
    if (this.#deadline === null) return;
    const left = Math.max(0, Math.ceil(this.#deadline - this.#now()));
    this.#clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }

  dispose() {
    clearInterval(this.#ticker);
  }
}
