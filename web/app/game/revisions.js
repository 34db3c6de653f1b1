// All of a game's revisions, and the differences between any two.

import { ask } from "../api.js";
import { command, showError } from "../commands.js";
import { button, h, Region, select } from "../dom.js";
import { when } from "../words.js";
import { diffView } from "./diff.js";
import { failure } from "./failure.js";
import { download } from "./files.js";

/** @import {Environment} from "../types.js" */
/** @typedef {{revision: number, code_hash: string, created_at: number}} Revision */

/** Stands for the revision of another game that this one was forked from. */
const ORIGINAL = 0;

export class Revisions {
  #pickers = new Region();
  #diff = new Region();
  #list = new Region();
  /** @type {Revision[]} The newest first. */
  #revisions = [];
  /** @type {[from: number, to: number] | undefined} Until the person chooses, the newest change is shown. */
  #chosen;
  #listed = "";
  #compared = "";
  #game;
  element = h("div", { class: "stack" }, this.#pickers.element, this.#diff.element, this.#list.element);

  /** @param {Environment} game */
  constructor(game) {
    this.#game = game;
    this.#list.replace(h("p", { class: "muted" }, "Loading…"));
  }

  /**
   * @param {Environment} game
   * @returns {Promise<void>}
   */
  async update(game) {
    this.#game = game;
    const wanted = JSON.stringify([game.revision, game.published_revision, game.origin]);
    if (wanted === this.#listed) return;
    this.#listed = wanted;
    const reply = await ask("list_revisions", { environment: game.id });
    if (wanted !== this.#listed) return;
    if (!reply.ok) {
      this.#listed = "";
      return this.#list.replace(failure(reply, () => this.update(this.#game)));
    }
    this.#revisions = reply.revisions;
    const items = this.#revisions.map((listed, place) => this.#item(listed, place));
    this.#list.replace(h("ul", { class: "list revisions", "aria-label": "Revisions" }, items));
    await this.#showDiff();
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  async compare(from, to) {
    this.#chosen = [from, to];
    await this.#showDiff();
    this.#pickers.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} place In the list. */
  #before(place) {
    return this.#revisions[place + 1]?.revision ?? (this.#game.origin.forked_from?.revision ? ORIGINAL : undefined);
  }

  async #showDiff() {
    const { id: environment, origin, own } = this.#game;
    const parent = origin.forked_from;
    const previous = this.#before(0);
    if (previous === undefined || this.#revisions.length === 0) return;
    // A visitor wants to know how a fork differs from its original, and its author what changed last.
    const [from, to] = this.#chosen ?? [!own && parent?.revision ? ORIGINAL : previous, this.#revisions[0].revision];
    /** @type {[number, string][]} */
    const options = this.#revisions.map(({ revision }) => [revision, `Revision ${revision}`]);
    /** @type {[number, string][]} */
    const original = parent?.revision ? [[ORIGINAL, `The original, ${parent.name}`]] : [];
    const fromPicker = select([...options, ...original], from, (value) => this.compare(Number(value), to));
    const toPicker = select(options, to, (value) => this.compare(from, Number(value)));
    this.#pickers.replace(
      h(
        "div",
        { class: "row" },
        h("label", { class: "row" }, "Changes from", fromPicker),
        h("label", { class: "row" }, "to", toPicker),
      ),
    );
    const wanted = `${from}/${to}`;
    if (wanted === this.#compared) return;
    this.#compared = wanted;
    const [old_environment, old_revision] =
      from === ORIGINAL ? [parent?.environment, parent?.revision] : [environment, from];
    const reply = await ask("compare_revisions", { environment, revision: to, old_environment, old_revision });
    if (wanted !== this.#compared) return;
    if (!reply.ok) this.#compared = "";
    this.#diff.replace(reply.ok ? diffView(reply.diff, "Changes") : failure(reply, () => this.#showDiff()));
  }

  /**
   * @param {Revision} listed
   * @param {number} place
   */
  #item({ revision, code_hash, created_at }, place) {
    const { id: environment, own, revision: newest, published_revision } = this.#game;
    /** @param {(source: string) => unknown} use */
    const withSource = (use) => async () => {
      const reply = await ask("get_environment", { environment, revision });
      return reply.ok ? use(reply.source) : showError(reply.error.message);
    };
    const restore = withSource((source) =>
      command("update_environment", { environment, expected_revision: newest, source }),
    );
    const before = this.#before(place);
    return h(
      "li",
      { class: "row spread" },
      h(
        "div",
        { class: "row" },
        h("b", {}, `Revision ${revision}`),
        h("code", {}, code_hash.slice(0, 12)),
        h("span", { class: "muted" }, when(created_at)),
        revision === published_revision && h("span", { class: "tag" }, "published"),
      ),
      h(
        "div",
        { class: "row" },
        before !== undefined && button("Changes", () => this.compare(before, revision)),
        own && revision !== newest && button("Restore", restore),
        button(
          "Download",
          withSource((source) => download(`${environment}-${revision}`, source)),
        ),
      ),
    );
  }
}
