// Where a game came from, so that a copy with other rules cannot pass for the game that it copies.

import { h } from "../dom.js";
import { gamePath } from "../router.js";

/** @param {import("../types.js").Origin} origin */
export function originLine({ forked_from: parent, by_visitor }) {
  const link = parent && h("a", { href: gamePath(parent.environment) }, h("bdi", {}, parent.name));
  if (link) return h("p", { class: "origin small" }, by_visitor ? "A visitor’s fork of " : "Your fork of ", link);
  return Boolean(by_visitor) && h("p", { class: "origin small" }, "Added by a visitor");
}
