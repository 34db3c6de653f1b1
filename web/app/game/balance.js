import { h } from "../dom.js";

/** @import {Environment} from "../types.js" */

export class Balance {
  element = h("div", { class: "contents" });

  /** @param {Environment} _game */
  update(_game) {}

  dispose() {}
}
