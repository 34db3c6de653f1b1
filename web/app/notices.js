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
  const element = shown.get(subject) ?? h("div", { class: "row" });
  if (!content) {
    element.remove();
    shown.delete(subject);
    return;
  }
  element.replaceChildren(h("div", { class: "contents" }, content));
  if (!shown.has(subject)) corner.prepend(element);
  shown.set(subject, element);
}
