// A text area with line numbers. Its lines can be changed under the person without moving their place in it.

import { h } from "../dom.js";
import { changedRange } from "./diff.js";
import { UndoHistory } from "./undo.js";

/** @typedef {{start: number, end: number, lines: string[]}} Edit Replaces the lines from `start` up to `end`. */

const LINE_HEIGHT = 20;
/** @type {Record<string, "undo" | "redo" | undefined>} By a shortcut's letter, or the input that a menu causes. */
const DIRECTIONS = { z: "undo", y: "redo", historyUndo: "undo", historyRedo: "redo" };

/**
 * Where a line is after the edits. One that was replaced keeps its distance from the start of the edit, if it can.
 * @param {number} line
 * @param {Edit[]} edits
 */
function movedLine(line, edits) {
  let shift = 0;
  for (const { start, end, lines } of edits) {
    if (line < start) break;
    if (line < end) return start + shift + Math.min(line - start, Math.max(lines.length - 1, 0));
    shift += lines.length - (end - start);
  }
  return line + shift;
}

/**
 * @param {string[]} lines
 * @param {number} line From 0.
 * @param {number} column
 */
const offsetOf = (lines, line, column) =>
  lines.slice(0, line).reduce((length, text) => length + text.length + 1, Math.min(column, lines[line]?.length ?? 0));

export class TextBox {
  area = h("textarea", {
    "aria-label": "Source",
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    readonly: true,
  });
  #numbers = h("pre", { "aria-hidden": "true" });
  #history = new UndoHistory("");
  #scrolled = { top: 0, left: 0 };
  element = h("div", { class: "editor" }, h("div", { class: "gutter" }, this.#numbers), this.area);

  constructor() {
    this.area.addEventListener("input", (event) => {
      this.#history.typed(this.text, event instanceof InputEvent ? event.inputType : "");
      this.#number();
    });
    this.area.addEventListener("beforeinput", (event) => this.#retrace(event, DIRECTIONS[event.inputType]));
    this.area.addEventListener("keydown", (event) => {
      const direction = (event.ctrlKey || event.metaKey) && !event.altKey && DIRECTIONS[event.key.toLowerCase()];
      if (direction) this.#retrace(event, event.shiftKey ? "redo" : direction);
    });
    this.area.addEventListener("scroll", () => {
      this.#scrolled = { top: this.area.scrollTop, left: this.area.scrollLeft };
      this.#numbers.style.translate = `0 ${-this.area.scrollTop}px`;
    });
  }

  get text() {
    return this.area.value;
  }

  set text(text) {
    this.area.value = text;
    this.#history = new UndoHistory(this.text);
    this.#number();
  }

  /** An element that leaves the page forgets how far it was scrolled. */
  restoreScroll() {
    this.area.scrollTo(this.#scrolled);
  }

  /** @param {Edit[]} edits In the order of their lines. */
  apply(edits) {
    if (edits.length === 0) return;
    const { value, selectionStart, selectionEnd, selectionDirection, isConnected, scrollTop, scrollLeft } = this.area;
    const { top, left } = isConnected ? { top: scrollTop, left: scrollLeft } : this.#scrolled;
    const old = value.split("\n");
    const pieces = edits.flatMap(({ start, lines }, place) => [old.slice(edits[place - 1]?.end ?? 0, start), lines]);
    const edited = [...pieces.flat(), ...old.slice(edits.at(-1)?.end)];
    const moved = (/** @type {number} */ offset) => {
      const above = value.slice(0, offset).split("\n");
      return offsetOf(edited, movedLine(above.length - 1, edits), above.at(-1)?.length ?? 0);
    };
    // The caret's line keeps its height on the screen. If it is out of sight, the top line does.
    const caret = value.slice(0, selectionStart).split("\n").length - 1;
    const first = Math.floor(top / LINE_HEIGHT);
    const anchor = caret >= first && caret < first + this.area.clientHeight / LINE_HEIGHT ? caret : first;
    this.area.value = edited.join("\n");
    this.#history.merged(this.text, edits);
    this.#number();
    this.area.setSelectionRange(moved(selectionStart), moved(selectionEnd), selectionDirection);
    this.#scrolled = { top: top + (movedLine(anchor, edits) - anchor) * LINE_HEIGHT, left };
    this.restoreScroll();
  }

  /** @param {number} line From 1. */
  showLine(line) {
    const lines = this.text.split("\n");
    this.area.focus();
    this.area.setSelectionRange(offsetOf(lines, line - 1, 0), offsetOf(lines, line - 1, Infinity));
    this.area.scrollTop = (line - 6) * LINE_HEIGHT;
  }

  /**
   * @param {Event} event
   * @param {"undo" | "redo"} [direction]
   */
  #retrace(event, direction) {
    if (!direction) return;
    event.preventDefault();
    const [{ value, scrollTop, clientHeight }, text] = [this.area, this.#history.step(direction)];
    if (text === undefined) return;
    // The caret goes to the end of what has changed.
    const { end } = changedRange(text, value);
    this.area.value = text;
    this.area.setSelectionRange(end, end);
    const bottom = text.slice(0, end).split("\n").length * LINE_HEIGHT;
    this.area.scrollTop = Math.min(Math.max(scrollTop, bottom + 2 * LINE_HEIGHT - clientHeight), bottom - LINE_HEIGHT);
    this.area.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #number() {
    this.#numbers.textContent = this.text
      .split("\n")
      .map((_, index) => index + 1)
      .join("\n");
  }
}
