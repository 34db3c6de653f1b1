// The legal actions as plain buttons, so that any game can be played whatever its board offers.

import { button, h, Region } from "./dom.js";

const MOST_SHOWN = 120;
const MOST_WITHOUT_SEARCH = 24;

export class ActionButtons {
  #buttons = new Region();
  #filter = h("input", { type: "search", placeholder: "Find an action", "aria-label": "Find an action", hidden: true });
  #group = h("div", { class: "row actions stage-bar", role: "group", "aria-label": "Legal actions", tabindex: -1 });
  /** @type {string[]} */
  #legal = [];
  /** @type {(action: string) => unknown} */
  #play = () => {};
  element = this.#group;

  constructor() {
    this.#group.append(h("span", { class: "muted small" }, "Actions"), this.#filter, this.#buttons.element);
    this.#filter.addEventListener("input", () => this.#draw());
  }

  /**
   * @param {string[]} legal
   * @param {(action: string) => unknown} play
   */
  update(legal, play) {
    const hadFocus = this.#group.contains(document.activeElement);
    this.#legal = legal;
    this.#play = play;
    this.#filter.hidden = legal.length <= MOST_WITHOUT_SEARCH;
    if (this.#filter.hidden) this.#filter.value = "";
    this.#draw();
    // While there is no button to hold it, the focus waits on the group.
    const focusIsLoose = document.activeElement === this.#group || !this.#group.contains(document.activeElement);
    if (hadFocus && focusIsLoose) (this.#group.querySelector("button") ?? this.#group).focus({ preventScroll: true });
  }

  #draw() {
    const words = this.#filter.value.toLowerCase().split(" ");
    const matching = this.#legal.filter((action) => words.every((word) => action.toLowerCase().includes(word)));
    // The second half of a double click could land after a bot's reply, as a move of its own.
    const choice = (/** @type {string} */ action) => button(action, (event) => event.detail < 2 && this.#play(action));
    const note = (/** @type {string} */ text) => h("span", { class: "muted small" }, text);
    this.#buttons.update([matching, this.#legal.length], () => [
      matching.slice(0, MOST_SHOWN).map(choice),
      matching.length > MOST_SHOWN && note(`and ${matching.length - MOST_SHOWN} more`),
      matching.length === 0 && note(this.#legal.length > 0 ? "none has that in its name" : "none now"),
    ]);
  }
}
