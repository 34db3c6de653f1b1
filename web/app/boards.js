// Boards on the page.

import { fetchEventually } from "./api.js";
import { BoardFrame } from "./board-frame.js";
import { h } from "./dom.js";
import { currentTheme, themeChanges } from "./theme.js";

/** @import {Board} from "./types.js" */

export const shell = await fetchEventually("/api/page/board-shell");

/** A board that follows the page's theme, or a line of text where there is no board. */
export class BoardView {
  #frame;
  #note = h("p", { hidden: true });
  /** @type {(() => Promise<boolean>) | undefined} */
  #repaint;
  #themeChanged = () => this.#repaint?.();

  /** @param {string} title */
  constructor(title) {
    this.#frame = new BoardFrame(shell, title);
    this.frame = this.#frame.element;
    this.elements = [this.frame, this.#note];
    themeChanges.addEventListener("change", this.#themeChanged);
  }

  /**
   * @param {Board} board
   * @param {string[]} [legal]
   * @param {(action: string) => void} [onAction]
   * @param {string} [better] An action whose control is outlined.
   */
  show(board, legal, onAction, better) {
    this.#note.hidden = true;
    this.frame.style.display = "";
    this.#repaint = () => this.#frame.show(board, { legal, onAction, better, theme: currentTheme() });
    return this.#repaint();
  }

  /** @param {string} text */
  say(text) {
    this.#note.textContent = text;
    this.#note.hidden = false;
    this.frame.style.display = "none";
  }

  dispose() {
    themeChanges.removeEventListener("change", this.#themeChanged);
    this.#frame.dispose();
  }
}
