// Unsaved text in the browser's storage. Each editor writes only its own entry, so one tab cannot erase another's.

import { TAB } from "../api.js";
import { recall, remember, rememberedKeys } from "../storage.js";

/**
 * @typedef {object} Entry
 * @property {number} revision The one that the text started from.
 * @property {string} source
 * @property {string | null} [sent] The text of a save that has had no answer.
 * @property {boolean} [open] Its editor has not been closed, unless by a crash.
 * @property {string} [tab] The one that it was typed in.
 */

// Unlike TAB, this outlasts a reload.
const THIS_TAB = recall("tab", "sessionStorage") ?? TAB;
remember("tab", THIS_TAB, "sessionStorage");

/**
 * @param {string} game
 * @param {string} [except] A key that is not read. An editor asks at each keystroke, and its own entry is a whole source.
 * @returns {[key: string, entry: Entry][]}
 */
export const unsavedEntries = (game, except) =>
  rememberedKeys(`unsaved/${game}`)
    .filter((key) => key.split("/")[1] === game && key !== except)
    .map((key) => /** @type {[string, Entry]} */ ([key, recall(key)]))
    .filter(([, entry]) => typeof entry?.source === "string");

export class Unsaved {
  #game;
  #key;
  #isClosed = false;
  /** @type {Entry | null} */
  #entry = null;
  #listening = new AbortController();
  /** False while there is text that the browser would not store. */
  isSafe = true;

  /**
   * @param {string} game
   * @param {() => void} changedElsewhere
   */
  constructor(game, changedElsewhere) {
    this.#game = game;
    this.#key = `unsaved/${game}/${Math.random().toString(36).slice(2)}`;
    const { signal } = this.#listening;
    addEventListener("storage", changedElsewhere, { signal });
    addEventListener("pagehide", () => this.#write(false), { signal });
    addEventListener("pageshow", () => this.#write(true), { signal });
    addEventListener("beforeunload", (event) => this.isSafe || event.preventDefault(), { signal });
  }

  /** @param {Entry | null} entry */
  keep(entry) {
    this.#entry = entry;
    if (!this.#isClosed) this.#write(true);
  }

  others() {
    return unsavedEntries(this.#game, this.#key);
  }

  /** What this tab left when it last showed the game. A duplicate of a tab has its name, and must not take its text. */
  leftHere() {
    return this.others().find(([, { tab, open }]) => tab === THIS_TAB && !open);
  }

  close() {
    this.#write(false);
    this.#isClosed = true;
    this.#listening.abort();
  }

  /** @param {boolean} open */
  #write(open) {
    this.isSafe = remember(this.#key, this.#entry && { ...this.#entry, open, tab: THIS_TAB }) || !this.#entry;
  }
}
