// News that waits for an answer. It lies over the page, so nothing moves when it comes.

import { h } from "./dom.js";

/** @import {Child} from "./dom.js" */

const corner = /** @type {HTMLElement} */ (document.getElementById("notices"));
/** @type {Map<string, HTMLElement>} */
const shown = new Map();

/**
 * @param {string} subject A later notice about it replaces the earlier one.
 * @param {Child} content Null takes the notice away.
 */
export function notice(subject, content) {
  const element = content ? h("div", { class: "row" }, content) : null;
  const earlier = shown.get(subject);
  if (element && earlier) earlier.replaceWith(element);
  else if (element) corner.append(element);
  else earlier?.remove();
  if (element) shown.set(subject, element);
  else shown.delete(subject);
}
