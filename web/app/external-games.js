// The games of other libraries in the gallery: links only, and folded away until someone searches.

import { h, Region } from "./dom.js";
import { gamePath } from "./router.js";

/** @import {ExternalGame} from "./types.js" */

const LIBRARIES = { openspiel: "OpenSpiel", pettingzoo: "PettingZoo", textarena: "TextArena" };

export class ExternalGames {
  #summary = h("summary", {});
  #lists = new Region();
  #searching = false;
  element = h("details", { class: "panel external-games", hidden: true }, this.#summary, this.#lists.element);

  /**
   * @param {ExternalGame[]} games
   * @param {string} query
   */
  update(games, query) {
    const searching = query.trim() !== "";
    if (searching !== this.#searching) this.element.open = searching;
    this.#searching = searching;
    this.element.hidden = games.length === 0;
    this.#summary.textContent = `${games.length} from OpenSpiel, PettingZoo and TextArena`;
    this.#lists.update(games, () => Object.entries(LIBRARIES).map(([prefix, name]) => list(games, prefix, name)));
  }
}

/**
 * @param {ExternalGame[]} games
 * @param {string} prefix
 * @param {string} library
 */
function list(games, prefix, library) {
  const item = (/** @type {ExternalGame} */ { id, title }) =>
    h("li", {}, h("a", { href: gamePath(id), "aria-label": `${title} (${library})` }, title));
  const items = games.filter(({ id }) => id.startsWith(`${prefix}:`)).map(item);
  return items.length > 0 && h("section", {}, h("h3", {}, library), h("ul", {}, items));
}
