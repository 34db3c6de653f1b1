// The tabs under a game: its checks, source, a trace and its revisions. A tab loads when it is first opened.

import { h, Region } from "../dom.js";
import { recall } from "../storage.js";
import { Editor, unsavedKey } from "./editor.js";
import { reportPanel } from "./report.js";
import { Revisions } from "./revisions.js";
import { Trace } from "./trace.js";

/** @import {Check, Environment} from "../types.js" */

export class Workshop {
  #report = new Region();
  #editor = new Editor();
  #trace = new Trace();
  /** @type {Record<string, {element: HTMLElement, update(game: Environment): unknown}>} */
  #tabs = {
    Checks: { element: this.#report.element, update: (game) => this.#showReport(game) },
    Source: this.#editor,
    Trace: this.#trace,
    Revisions: new Revisions(),
  };
  #names = Object.keys(this.#tabs);
  #open = this.#names[0];
  /** @type {Environment | undefined} */
  #game;
  #buttons = this.#names.map((name) =>
    h("button", { type: "button", role: "tab", id: `tab-${name}`, onclick: () => this.#select(name) }, name),
  );
  #panel = h("div", { class: "stack", role: "tabpanel" });
  element = h(
    "section",
    { class: "panel below workshop" },
    h("h2", {}, "Workshop"),
    h("div", { class: "tabs", role: "tablist", onkeydown: this.#moveByArrow.bind(this) }, this.#buttons),
    this.#panel,
  );

  /** @param {Environment} game */
  update(game) {
    if (!this.#game && recall(unsavedKey(game.id))) this.#open = "Source";
    this.#game = game;
    return this.#select(this.#open);
  }

  /** @param {string} name */
  async #select(name) {
    this.#open = name;
    for (const tab of this.#buttons) {
      tab.ariaSelected = String(tab.textContent === name);
      tab.tabIndex = tab.textContent === name ? 0 : -1;
    }
    const { element } = this.#tabs[name];
    this.#panel.setAttribute("aria-labelledby", `tab-${name}`);
    if (!this.#panel.contains(element)) this.#panel.replaceChildren(element);
    if (this.#game) await this.#tabs[name].update(this.#game);
  }

  /** @param {KeyboardEvent} event */
  #moveByArrow({ key }) {
    const change = { ArrowLeft: this.#names.length - 1, ArrowRight: 1 }[key];
    if (!change) return;
    const place = (this.#names.indexOf(this.#open) + change) % this.#names.length;
    this.#buttons[place].focus();
    this.#select(this.#names[place]);
  }

  /** @param {Environment} game */
  #showReport(game) {
    const links = {
      showLine: (/** @type {number} */ line) => this.#select("Source").then(() => this.#editor.showLine(line)),
      trace: (/** @type {Check} */ check) => this.#select("Trace").then(() => this.#trace.follow(check)),
    };
    this.#report.update(game.report, () => reportPanel(game, links));
  }
}
