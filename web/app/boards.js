// Boards on the page.

import { fetchEventually } from "./api.js";
import { BoardFrame } from "./board-frame.js";
import { h } from "./dom.js";
import { currentTheme, themeChanges } from "./theme.js";

/** @import {Board, SeatView} from "./types.js" */

export const shell = await fetchEventually("/api/page/board-shell");

const LONGEST_LOADING_MS = 3000;

/** @param {SeatView} view */
const turnOf = (view) => `${view.match_id} ${view.revision}`;

/** A board that follows the page's theme, or a line of text where there is no board. */
export class BoardView {
  /** Whose view is shown. When it changes, nothing of the last board is kept. */
  viewer = "";
  #frame;
  #note = h("p", { hidden: true });
  /** @type {(() => Promise<boolean>) | undefined} */
  #repaint;
  /** @type {{turn?: string, paintedAt?: number}} */
  #timed = {};
  #themeChanged = () => this.#repaint?.();
  #loaded = () => this.frame.classList.remove("loading");

  /** @param {string} title */
  constructor(title) {
    // Otherwise a dark page would show a light frame until the first board comes.
    this.#frame = new BoardFrame(shell.replace("<html", `<html data-theme="${currentTheme()}"`), title);
    this.frame = this.#frame.element;
    this.elements = [this.frame, this.#note];
    this.frame.className = "loading";
    setTimeout(this.#loaded, LONGEST_LOADING_MS);
    themeChanges.addEventListener("change", this.#themeChanged);
  }

  /**
   * @param {Board} board
   * @param {string[]} [legal]
   * @param {(action: string) => void} [onAction]
   * @param {SeatView} [view] The view that the board is of, for `thinkMs`.
   * @param {string} [better] An action whose control is outlined.
   */
  show(board, legal, onAction, view, better) {
    this.#note.hidden = true;
    this.frame.style.display = "";
    if (view) this.viewer = `${view.match_id} ${view.seat ?? 0}`;
    const { viewer } = this;
    this.#repaint = () => this.#frame.show(board, { legal, onAction, better, viewer, theme: currentTheme() });
    const laidOut = this.#repaint().finally(this.#loaded);
    if (view && this.#timed.turn !== turnOf(view)) {
      this.#timed = { turn: turnOf(view) };
      const timed = this.#timed;
      // A hidden tab gets no animation frame, so its time starts when it is looked at.
      laidOut.then(() => requestAnimationFrame(() => Object.assign(timed, { paintedAt: performance.now() })));
    }
    return laidOut;
  }

  /**
   * The time since this view's board was first painted. A message or a refused input does not restart it.
   * @param {SeatView} view
   */
  thinkMs(view) {
    const now = performance.now();
    return this.#timed.turn === turnOf(view) ? Math.round(now - (this.#timed.paintedAt ?? now)) : undefined;
  }

  /** @param {string} text */
  say(text) {
    this.#note.textContent = text;
    this.#note.hidden = false;
    this.frame.style.display = "none";
    this.#loaded();
  }

  dispose() {
    themeChanges.removeEventListener("change", this.#themeChanged);
    this.#frame.dispose();
  }
}
