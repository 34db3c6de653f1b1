// The person's own Undo and Redo. The browser's would be wiped by each revision that is merged into the text.

import { changedRange } from "./diff.js";

/** @import {Edit} from "./text-box.js" */

const PAUSE_MS = 1000;
const MOST_STEPS = 500;

/** @param {Edit} edit */
const growth = ({ start, end, lines }) => lines.length - (end - start);

/** @type {(edit: Edit, by: number) => Edit} */
const shifted = (edit, by) => ({ ...edit, start: edit.start + by, end: edit.end + by });

/**
 * The steps as they apply after someone else's edits. One that touches the same lines goes, with all before it.
 * @param {Edit[]} steps The latest is last.
 * @param {Edit[]} incoming
 */
function rebased(steps, incoming) {
  const kept = [];
  for (const step of steps.toReversed()) {
    if (incoming.some((edit) => step.start < edit.end && edit.start < step.end)) break;
    const isAbove = (/** @type {Edit} */ edit) => edit.end <= step.start;
    const addedAbove = incoming.filter(isAbove).reduce((sum, edit) => sum + growth(edit), 0);
    kept.unshift(shifted(step, addedAbove));
    incoming = incoming.map((edit) => (isAbove(edit) ? edit : shifted(edit, growth(step))));
  }
  return kept;
}

export class UndoHistory {
  /** @type {Record<"undo" | "redo", Edit[]>} */
  #steps = { undo: [], redo: [] };
  #lines;
  #last = { kind: "", at: -Infinity };

  /** @param {string} text */
  constructor(text) {
    this.#lines = text.split("\n");
  }

  /**
   * Keys of one kind on one line, with no pause between them, are undone together.
   * @param {string} text
   * @param {string} kind The event's `inputType`.
   */
  typed(text, kind) {
    const [lines, latest, at] = [text.split("\n"), this.#steps.undo.at(-1), performance.now()];
    const { start, end } = changedRange(lines, this.#lines);
    const back = { start, end, lines: this.#lines.slice(start, end + this.#lines.length - lines.length) };
    if (start === end && back.lines.length === 0) return;
    const isWithinLatest = latest && growth(back) === 0 && latest.start <= start && end <= latest.end;
    if (!(isWithinLatest && kind === this.#last.kind && at - this.#last.at < PAUSE_MS)) this.#steps.undo.push(back);
    this.#steps = { undo: this.#steps.undo.slice(-MOST_STEPS), redo: [] };
    [this.#lines, this.#last] = [lines, { kind, at }];
  }

  /**
   * @param {string} text With the edits made.
   * @param {Edit[]} edits
   */
  merged(text, edits) {
    this.#lines = text.split("\n");
    this.#steps = { undo: rebased(this.#steps.undo, edits), redo: rebased(this.#steps.redo, edits) };
  }

  /**
   * Gives the text one step on, if there is one.
   * @param {"undo" | "redo"} direction
   */
  step(direction) {
    const edit = this.#steps[direction].pop();
    if (!edit) return undefined;
    const before = this.#lines;
    this.#lines = [...before.slice(0, edit.start), ...edit.lines, ...before.slice(edit.end)];
    const opposite = { start: edit.start, end: edit.end + growth(edit), lines: before.slice(edit.start, edit.end) };
    this.#steps[direction === "undo" ? "redo" : "undo"].push(opposite);
    this.#last.at = -Infinity;
    return this.#lines.join("\n");
  }
}
