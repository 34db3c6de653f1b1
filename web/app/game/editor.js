// The source editor. Unsaved text is kept in the browser, whatever the agent or the page does meanwhile.

import { ask } from "../api.js";
import { command } from "../commands.js";
import { button, h, Region } from "../dom.js";
import { recall, remember } from "../storage.js";
import { download, uploadButton } from "./files.js";
import { checkItem } from "./report.js";

/** @import {Environment} from "../types.js" */

const LINE_HEIGHT = 20;

export const unsavedKey = (/** @type {string | undefined} */ id) => `unsaved/${id}`;

export class Editor {
  #text = h("textarea", { "aria-label": "Source", spellcheck: "false", autocapitalize: "off", wrap: "off" });
  #numbers = h("pre", { "aria-hidden": "true" });
  #bar = new Region();
  #findings = new Region();
  /** @type {Environment | undefined} */
  #game;
  #saved = { revision: 0, source: "" };
  /** @type {{revision: number, source: string} | null} The person's text, and the revision that it started from. */
  #unsaved = null;
  element = h(
    "div",
    { class: "stack" },
    this.#bar.element,
    this.#findings.element,
    h("div", { class: "editor" }, h("div", { class: "gutter" }, this.#numbers), this.#text),
  );

  constructor() {
    this.#text.addEventListener("input", () => this.#edit(this.#text.value));
    this.#text.addEventListener("scroll", () => {
      this.#numbers.style.translate = `0 ${-this.#text.scrollTop}px`;
    });
    this.#text.addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (this.#unsaved) this.#save(this.#unsaved.revision);
    });
  }

  /** @param {Environment} game */
  async update(game) {
    if (!this.#game && game.own) this.#unsaved = recall(unsavedKey(game.id));
    this.#game = game;
    this.#text.readOnly = !game.own;
    const failure = game.report?.checks.find((check) => check.status === "fail");
    this.#findings.update([failure, !game.progress], () => [
      game.progress && h("p", { class: "muted" }, "Checking…"),
      failure &&
        h("ul", { class: "list" }, checkItem({ ...failure, views: null }, { showLine: (line) => this.showLine(line) })),
    ]);
    if (game.revision === this.#saved.revision) return;
    const reply = await ask("get_environment", { environment: game.id, revision: game.revision });
    if (!reply.ok || reply.revision !== this.#game.revision) return;
    this.#saved = { revision: reply.revision, source: reply.source };
    this.#edit(this.#unsaved?.source ?? reply.source);
  }

  /** @param {string} source */
  #load(source) {
    this.#unsaved = null;
    this.#edit(source);
  }

  /** @param {number} line */
  showLine(line) {
    const lines = this.#text.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    this.#text.focus();
    this.#text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.#text.scrollTop = (line - 6) * LINE_HEIGHT;
  }

  /** @param {string} source */
  #edit(source) {
    const revision = this.#unsaved?.revision ?? this.#saved.revision;
    this.#unsaved = source === this.#saved.source ? null : { revision, source };
    remember(unsavedKey(this.#game?.id), this.#unsaved);
    if (this.#text.value !== source) this.#text.value = source;
    this.#numbers.textContent = source
      .split("\n")
      .map((_, index) => index + 1)
      .join("\n");
    this.#bar.update([this.#unsaved?.revision, this.#saved.revision], () => this.#toolbar());
  }

  /** @param {number} expected_revision */
  async #save(expected_revision) {
    const source = this.#text.value;
    const environment = this.#game?.id;
    const reply = await command("update_environment", { environment, expected_revision, source });
    const stored = reply.ok ? await ask("get_environment", { environment, revision: reply.revision }) : reply;
    if (!stored.ok) return;
    if (stored.revision >= this.#saved.revision) this.#saved = { revision: stored.revision, source: stored.source };
    // What was typed during the save is still unsaved, on top of the new revision.
    this.#unsaved = this.#text.value === source ? null : { revision: stored.revision, source: this.#text.value };
    this.#edit(this.#unsaved?.source ?? this.#saved.source);
  }

  #toolbar() {
    const { revision } = this.#saved;
    const overtaken = this.#unsaved !== null && this.#unsaved.revision !== revision;
    const note = overtaken
      ? h("p", { class: "warn" }, `Revision ${revision} arrived while you were editing.`)
      : h(
          "p",
          { class: "muted" },
          this.#unsaved ? "Unsaved changes" : `Revision ${revision}`,
          !this.#game?.own && ", read-only",
        );
    const upload = (/** @type {string} */ source) => {
      this.#load(source);
      return this.#save(revision);
    };
    const buttons = [
      this.#unsaved &&
        button(overtaken ? "Save mine as the next" : "Save", () => this.#save(revision), { class: "primary" }),
      this.#unsaved && button("Discard my changes", () => this.#load(this.#saved.source)),
      this.#game?.own && !this.#unsaved && uploadButton(upload),
      button("Download", () => download(this.#game?.id ?? "game", this.#text.value)),
    ];
    return h("div", { class: "row spread" }, note, h("div", { class: "row" }, buttons));
  }
}
