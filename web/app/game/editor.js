// The source editor: its text, what state that is in, and what the checks made of the last save.

import { askTwice, button, h, Region } from "../dom.js";
import { remember } from "../storage.js";
import { failure } from "./failure.js";
import { download, uploadButton } from "./files.js";
import { overlapsPanel } from "./overlaps.js";
import { checkItem, verdict } from "./report.js";
import { holdSteady } from "./steady.js";
import { TextBox } from "./text-box.js";
import { WorkingCopy } from "./working-copy.js";

/** @import {Environment} from "../types.js" */

export class Editor {
  #box = new TextBox();
  #standing = new Region();
  #buttons = new Region();
  #notices = new Region();
  #findings = new Region();
  #overlaps = new Region();
  #closing = new AbortController();
  #game;
  #copy;
  #links;
  element = h(
    "div",
    { class: "stack" },
    this.#notices.element,
    this.#findings.element,
    h(
      "div",
      { class: "row spread editor-bar" },
      h("div", { class: "row", role: "status" }, this.#standing.element),
      h("div", { class: "row" }, this.#buttons.element),
    ),
    this.#box.element,
    this.#overlaps.element,
  );

  /**
   * @param {Environment} game
   * @param {{changed(): void, compare(from: number, to: number): unknown}} links
   */
  constructor(game, links) {
    this.#game = game;
    this.#links = links;
    this.#copy = new WorkingCopy(game.id, game.revision, this.#box, () => this.#show());
    holdSteady(this.#box.area, this.#closing.signal);
    this.element.addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (this.#game.own && !event.repeat) this.save();
    });
  }

  /** Takes up the text that this tab left, and says whether there is unsaved text anywhere. */
  resume() {
    const left = this.#game.own && this.#copy.unsaved.leftHere();
    if (left) this.#copy.adopt(left);
    return this.unsavedIn() !== null;
  }

  /** @returns {"here" | "elsewhere" | null} */
  unsavedIn() {
    if (this.#copy.isDirty) return "here";
    return this.#game.own && this.#copy.unsaved.others().length > 0 ? "elsewhere" : null;
  }

  hasFocus() {
    return document.activeElement === this.#box.area;
  }

  /** @param {Environment} game */
  async update(game) {
    this.#game = game;
    this.#show();
    const caughtUp = this.#copy.follow(game.revision);
    // An agent's call waits for the page, and must not wait for the person.
    if (this.#copy.saves === 0 && !this.#copy.isTyping) await caughtUp;
  }

  opened() {
    this.#box.restoreScroll();
  }

  /** @param {number} line */
  showLine(line) {
    this.#box.showLine(line);
  }

  async save() {
    const saved = await this.#copy.save();
    if (!saved) this.#showOverlaps();
    return saved;
  }

  /** The game has been deleted. Gives the unsaved text, which the browser then forgets. */
  abandon() {
    this.#copy.unsaved.keep(null);
    return this.#copy.isDirty ? this.#box.text : null;
  }

  dispose() {
    this.#closing.abort();
    this.#copy.unsaved.close();
  }

  #showOverlaps() {
    this.#overlaps.element.querySelector("section")?.scrollIntoView({ block: "nearest" });
  }

  #show() {
    const copy = this.#copy;
    const { report, progress, own, revision } = this.#game;
    const { isDirty, hasText, saves } = copy;
    const showLine = (/** @type {number} */ line) => this.showLine(line);
    this.#box.area.readOnly = !own || !hasText;
    // Until the page hears of a save's revision, its report is that of the one before.
    const isChecking = progress !== null || copy.base.revision > revision;
    const overlaps = copy.merge?.edits.filter((edit) => edit.overlap) ?? [];
    const state = overlaps.length > 0 ? "overlap" : saves > 0 ? "saving" : isDirty ? "unsaved" : "";
    this.#standing.update([revision, report, isChecking, state, hasText], () => [
      h("span", { class: "muted" }, `Revision ${revision}`, !own && ", read-only"),
      !hasText && h("span", { class: "muted" }, "Loading…"),
      isChecking ? h("span", { class: "muted" }, "Checking…") : state !== "saving" && report && verdict(report),
      state === "saving" && !isChecking && h("span", { class: "muted" }, "Saving…"),
      state === "unsaved" && h("span", { class: "tag warn" }, "Unsaved changes"),
      state === "overlap" && h("span", { class: "tag fail" }, "Your unsaved changes overlap it"),
    ]);
    this.#buttons.update([isDirty, hasText, state === "overlap"], () => this.#toolbar(state === "overlap"));
    const failed = report?.checks.find((check) => check.status === "fail");
    this.#findings.update(failed, () => {
      return failed && h("ul", { class: "list" }, checkItem({ ...failed, views: null }, { showLine }));
    });
    const choices = overlaps.map((edit) => copy.choiceFor(edit));
    this.#overlaps.update([copy.merge?.revision, overlaps, choices], () => {
      return copy.merge && overlaps.length > 0 && overlapsPanel(copy.merge, copy, showLine);
    });
    this.#showNotices();
    this.#links.changed();
  }

  #showNotices() {
    const { problem, merged, unsaved, isDirty } = this.#copy;
    const others = this.#game.own ? unsaved.others().length : 0;
    // The other tab may write again at any time, so its entry is looked up at the click.
    const withOther = (/** @type {(other: ReturnType<typeof unsaved.others>[0]) => unknown} */ use) => () => {
      for (const other of unsaved.others().slice(0, 1)) use(other);
      this.#show();
    };
    this.#notices.update([problem, merged, others, others > 0 && isDirty, unsaved.isSafe], () => [
      problem && failure(problem.reply, problem.retry),
      !unsaved.isSafe && h("p", { class: "warn" }, "This browser cannot keep your changes. Save before you leave."),
      merged &&
        h(
          "div",
          { class: "row" },
          h("p", {}, `Revision ${merged.to} has been merged into your unsaved text.`),
          button("Show what it changed", () => this.#links.compare(merged.from, merged.to)),
        ),
      others > 0 &&
        h(
          "div",
          { class: "row" },
          h("p", { class: "warn" }, "Another tab has, or had, unsaved changes to this game."),
          isDirty
            ? h("p", { class: "muted" }, "To continue them here, first save or discard these.")
            : button(
                "Continue them here",
                withOther((other) => this.#copy.adopt(other)),
              ),
          askTwice(
            "Forget them",
            "Keep them",
            withOther(([key]) => remember(key, null)),
          ),
        ),
    ]);
  }

  /** @param {boolean} hasOverlaps */
  #toolbar(hasOverlaps) {
    const { isDirty, hasText } = this.#copy;
    const upload = (/** @type {string} */ source) => {
      this.#box.text = source;
      return this.save();
    };
    return [
      isDirty && button(hasOverlaps ? "Choose what to keep" : "Save", () => this.save(), { class: "primary" }),
      isDirty && askTwice("Discard my changes", "Keep them", () => this.#copy.discard()),
      this.#game.own && hasText && !isDirty && uploadButton(upload),
      hasText && button("Download", () => download(this.#game.id, this.#box.text)),
    ].flat();
  }
}
