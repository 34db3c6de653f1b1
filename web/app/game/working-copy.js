// The person's text of a game: what it started from, bringing newer revisions into it, and saving it.

import { ask, pause } from "../api.js";
import { remember } from "../storage.js";
import { Unsaved } from "./unsaved.js";

/** @import {Reply} from "../api.js" */
/** @import {Diff} from "./diff.js" */
/** @import {Edit, TextBox} from "./text-box.js" */
/** @import {Entry} from "./unsaved.js" */
/** @typedef {Edit & {overlap: {mine: Diff, theirs: Diff} | null}} Incoming */
/** @typedef {{text: string, revision: number, source: string, edits: Incoming[]}} Merge What would change in `text`. */
/** @typedef {"mine" | "theirs" | "both"} Choice */

const TYPING_PAUSE_MS = 400;
const EMPTY = { ok: false, error: { code: "invalid_arguments", message: "An empty source cannot be saved." } };

/** A choice stands while the person edits other lines, and lapses once either side of its overlap changes. */
const keyOf = (/** @type {Incoming} */ { overlap }) =>
  JSON.stringify([overlap?.mine, overlap?.theirs].map((diff) => diff?.flat().map(([was, , text]) => [was, text])));

export class WorkingCopy {
  /** @type {{revision: number, source: string | null}} What the text started from. Null has yet to be fetched. */
  base;
  /** @type {Merge | null} One that waits for the person's choices. */
  merge = null;
  /** @type {{from: number, to: number} | null} The revisions that were merged into the unsaved text. */
  merged = null;
  /** @type {{reply: Reply, retry: () => unknown, ofSave: boolean} | null} */
  problem = null;
  hasText = false;
  saves = 0;
  unsaved;
  #game;
  #box;
  #changed;
  #newest;
  /** The server may store a tidier text than it was sent, which must then be merged as a new revision is. */
  #mayBeTidied = false;
  /** @type {string | null} */
  #sent = null;
  /** @type {Map<string, Choice>} */
  #choices = new Map();
  #typedAt = -Infinity;
  #isComposing = false;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /**
   * @param {string} game
   * @param {number} revision
   * @param {TextBox} box
   * @param {() => void} changed
   */
  constructor(game, revision, box, changed) {
    this.#game = game;
    this.#newest = revision;
    this.#box = box;
    this.#changed = changed;
    this.base = { revision, source: null };
    this.unsaved = new Unsaved(game, changed);
    box.area.addEventListener("input", (event) => {
      this.#typedAt = performance.now();
      this.#isComposing = event instanceof InputEvent && event.isComposing;
      this.#note();
      if (this.merge) this.follow();
    });
    box.area.addEventListener("compositionend", () => {
      this.#isComposing = false;
    });
  }

  get isDirty() {
    return this.hasText && this.#box.text !== this.base.source;
  }

  get isTyping() {
    return this.#isComposing || performance.now() - this.#typedAt < TYPING_PAUSE_MS;
  }

  /** Brings the text up to the newest revision, of which the caller may know. */
  follow(revision = 0) {
    this.#newest = Math.max(this.#newest, revision);
    return this.#inTurn(() => this.#catchUp());
  }

  /** @returns {Promise<boolean>} Whether the text was saved. */
  save() {
    this.saves++;
    this.problem = null;
    this.#changed();
    return this.#inTurn(() => this.#save().finally(() => this.saves--));
  }

  /** @param {[key: string, entry: Entry]} stored Text that another editor left. */
  adopt([key, { revision, source, sent = null }]) {
    this.#restart(revision, source, sent);
    this.#note();
    if (this.unsaved.isSafe) remember(key, null);
    return this.follow();
  }

  discard() {
    return this.#inTurn(() => {
      this.#restart(this.#newest, null, null);
      return this.#catchUp();
    });
  }

  /** @param {Incoming} edit */
  choiceFor(edit) {
    return this.#choices.get(keyOf(edit));
  }

  /**
   * @param {Incoming} edit
   * @param {Choice} choice
   */
  choose(edit, choice) {
    this.#choices.set(keyOf(edit), choice);
    return this.follow();
  }

  /**
   * @param {number} revision
   * @param {string | null} text Null takes that of the revision.
   * @param {string | null} sent
   */
  #restart(revision, text, sent) {
    this.base = { revision, source: null };
    this.hasText = text !== null;
    if (text !== null) this.#box.text = text;
    this.#sent = sent;
    this.merge = this.merged = this.problem = null;
    this.#choices.clear();
  }

  /**
   * One at a time, so that the revision which a save makes is never taken for someone else's.
   * @param {() => Promise<boolean>} work
   */
  #inTurn(work) {
    const done = this.#queue.then(work, work).finally(() => this.#note());
    this.#queue = done;
    return done;
  }

  #note() {
    const { isDirty } = this;
    if (!isDirty) this.merged = null;
    this.unsaved.keep(isDirty ? { revision: this.base.revision, source: this.#box.text, sent: this.#sent } : null);
    this.#changed();
  }

  /** @param {number} revision */
  #read(revision) {
    return ask("get_environment", { environment: this.#game, revision });
  }

  /** @param {Reply} reply */
  #failed(reply, ofSave = false) {
    // What stops a save is its failure, and "Try again" must then save.
    const isSave = ofSave || this.saves > 0 || Boolean(this.problem?.ofSave);
    this.problem = { reply, ofSave: isSave, retry: () => (isSave ? this.save() : this.follow()) };
    return false;
  }

  /** @returns {Promise<boolean>} Whether the text now starts from the newest revision. */
  async #catchUp() {
    while (this.base.source === null || this.base.revision < this.#newest || this.#mayBeTidied) {
      if (!(await this.#advance())) return false;
    }
    if (!this.problem?.ofSave || !this.isDirty) this.problem = null;
    return true;
  }

  /** One step of catching up. Each looks again after its request, since the person may have gone on meanwhile. */
  async #advance() {
    const { base } = this;
    if (base.source === null) {
      const reply = await this.#read(base.revision);
      if (!reply.ok) return this.#failed(reply);
      base.source = reply.source;
      if (!this.hasText) this.#box.text = reply.source;
      this.hasText = true;
    } else if (this.#sent !== null && base.revision < this.#newest) {
      // The next revision may be the person's own save, whose answer was lost.
      const reply = await this.#read(base.revision + 1);
      if (!reply.ok) return this.#failed(reply);
      if (this.base !== base) return true;
      if (reply.source === this.#sent) this.base = { revision: reply.revision, source: reply.source };
      this.#sent = null;
    } else if (this.isTyping) {
      await pause(TYPING_PAUSE_MS / 4);
    } else if (this.merge?.text !== this.#box.text || this.merge.revision < this.#newest) {
      const { text } = this.#box;
      const reply = await ask("merge_edits", { environment: this.#game, base: base.source, source: text });
      if (!reply.ok) return this.#failed(reply);
      this.#newest = Math.max(this.#newest, reply.revision);
      if (this.base === base) this.merge = { text, revision: reply.revision, source: reply.source, edits: reply.edits };
      if (!this.problem?.ofSave) this.problem = null;
    } else {
      return this.#apply(this.merge);
    }
    return true;
  }

  /**
   * All of it or none, so that the text always starts from exactly one revision.
   * @param {Merge} merge
   */
  #apply({ text, revision, source, edits }) {
    const choices = edits.map((edit) => (edit.overlap ? this.choiceFor(edit) : "theirs"));
    if (choices.includes(undefined)) return false;
    const lines = text.split("\n");
    const chosen = edits.map((edit, place) =>
      choices[place] === "both" ? { ...edit, lines: [...lines.slice(edit.start, edit.end), ...edit.lines] } : edit,
    );
    this.#box.apply(chosen.filter((_, place) => choices[place] !== "mine"));
    if (revision > this.base.revision) this.merged = { from: this.merged?.from ?? this.base.revision, to: revision };
    this.base = { revision, source };
    this.merge = null;
    this.#mayBeTidied = false;
    this.#choices.clear();
    return true;
  }

  async #save() {
    while (await this.#catchUp()) {
      if (!this.isDirty) return true;
      if (this.#box.text === "") return this.#failed(EMPTY, true);
      const [source, earlier] = [this.#box.text, this.#sent];
      this.#sent = source;
      this.#note();
      const edit = { environment: this.#game, expected_revision: this.base.revision, source };
      const reply = await ask("update_environment", edit);
      if (!reply.ok && reply.error.code !== "stale_revision") return this.#failed(reply, true);
      this.#newest = Math.max(this.#newest, reply.revision);
      this.#sent = reply.ok ? null : earlier;
      if (!reply.ok) continue;
      this.base = { revision: reply.revision, source };
      this.merged = null;
      this.#note();
      this.#mayBeTidied = (await this.#read(reply.revision)).source !== source;
      await this.#catchUp();
      return true;
    }
    return false;
  }
}
