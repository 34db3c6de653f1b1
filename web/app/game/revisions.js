// A game's revisions and where they came from.

import { ask } from "../api.js";
import { command, showError } from "../commands.js";
import { button, h, Region } from "../dom.js";
import { when } from "../words.js";
import { download } from "./files.js";

/** @import {Environment} from "../types.js" */
/**
 * @typedef {object} Revision
 * @property {number} revision
 * @property {string} code_hash
 * @property {string | null} parent_environment
 * @property {number | null} parent_revision
 * @property {number} created_at
 */

/**
 * @param {Environment} game
 * @param {Revision} listed
 */
function revisionItem(game, { revision, code_hash, parent_environment, parent_revision, created_at }) {
  const environment = game.id;
  /** @param {(source: string) => unknown} use */
  const withSource = (use) => async () => {
    const reply = await ask("get_environment", { environment, revision });
    return reply.ok ? use(reply.source) : showError(reply.error.message);
  };
  const restore = withSource((source) =>
    command("update_environment", { environment, expected_revision: game.revision, source }),
  );
  const forked = parent_environment !== null && parent_environment !== environment;
  return h(
    "li",
    { class: "row spread" },
    h(
      "div",
      { class: "row" },
      h("b", {}, `Revision ${revision}`),
      h("code", {}, code_hash.slice(0, 12)),
      h(
        "span",
        { class: "muted" },
        when(created_at),
        forked && `, forked from ${parent_environment} at ${parent_revision}`,
      ),
      revision === game.published_revision && h("span", { class: "tag" }, "published"),
    ),
    h(
      "div",
      { class: "row" },
      game.own && revision !== game.revision && button("Restore", restore),
      button(
        "Download",
        withSource((source) => download(`${environment}-${revision}`, source)),
      ),
    ),
  );
}

export class Revisions {
  #list = new Region();
  #shown = "";
  element = this.#list.element;

  /** @param {Environment} game */
  async update(game) {
    const wanted = `${game.revision}/${game.published_revision}`;
    if (wanted === this.#shown) return;
    this.#shown = wanted;
    /** @type {{revisions?: Revision[]} & Record<string, unknown>} */
    const { revisions = [] } = await ask("get_environment", { environment: game.id });
    if (wanted !== this.#shown) return;
    this.#list.replace(h("ul", { class: "list" }, ...revisions.map((listed) => revisionItem(game, listed))));
  }
}
