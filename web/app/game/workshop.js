// The tabs under a game: its checks, source, a trace and its revisions. A tab loads when it is first opened.

import { h, Region } from "../dom.js";
import { Editor } from "./editor.js";
import { reportPanel } from "./report.js";
import { Revisions } from "./revisions.js";
import { Trace } from "./trace.js";

/** @import {Check, Environment} from "../types.js" */

export class Workshop {
  #report = new Region();
  /** @type {Editor} */
  editor;
  #trace = new Trace();
  /** @type {Record<string, {element: HTMLElement, update(game: Environment): unknown, opened?(): void}>} */
  #tabs;
  #names = ["Checks", "Source", "Trace", "Revisions"];
  #open = this.#names[0];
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

  /**
   * @param {Environment} game
   * @param {() => void} changed Called when the editor's text may have become saved or unsaved.
   */
  constructor(game, changed) {
    this.#game = game;
    const revisions = new Revisions(game);
    const compare = (/** @type {number} */ from, /** @type {number} */ to) =>
      this.#select("Revisions").then(() => revisions.compare(from, to));
    this.editor = new Editor(game, { changed, compare });
    this.#tabs = {
      Checks: { element: this.#report.element, update: (shown) => this.#showReport(shown) },
      Source: this.editor,
      Trace: this.#trace,
      Revisions: revisions,
    };
    if (this.editor.resume()) this.#open = "Source";
  }

  /** @param {Environment} game */
  update(game) {
    this.#game = game;
    return this.#select(this.#open);
  }

  /** Saves the editor's text. If it cannot, the editor is shown, which says why. */
  async save() {
    if (await this.editor.save()) return true;
    await this.#select("Source");
    this.element.scrollIntoView();
    return false;
  }

  /** @param {string} name */
  async #select(name) {
    this.#open = name;
    for (const one of this.#buttons) {
      one.ariaSelected = String(one.textContent === name);
      one.tabIndex = one.textContent === name ? 0 : -1;
    }
    const tab = this.#tabs[name];
    this.#panel.setAttribute("aria-labelledby", `tab-${name}`);
    if (!this.#panel.contains(tab.element)) {
      this.#panel.replaceChildren(tab.element);
      tab.opened?.();
    }
    await tab.update(this.#game);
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
      showLine: (/** @type {number} */ line) => this.#select("Source").then(() => this.editor.showLine(line)),
      trace: (/** @type {Check} */ check) => this.#select("Trace").then(() => this.#trace.follow(check)),
    };
    this.#report.update(game.report, () => reportPanel(game, links));
  }
}
