// A game's rules. They stay text, and lines that start with a hyphen become lists.

import { h } from "./dom.js";

/** @param {string} rules */
export function rulesText(rules) {
  const item = (/** @type {string} */ line) => h("li", {}, line.slice(2));
  const parts = (rules.trim() || "This game gives no rules.").split(/((?:^- .*(?:\n|$))+)/m);
  const paragraphs = (/** @type {string} */ text) => text.split(/\n{2,}/).map((one) => one.replace(/^\n|\n$/g, ""));
  const blocks = parts.map((part, place) =>
    place % 2
      ? h("ul", {}, part.trimEnd().split("\n").map(item))
      : paragraphs(part).flatMap((text) => (text ? h("p", {}, text) : [])),
  );
  return h("div", { class: "prose rules-text", dir: "auto" }, blocks);
}
