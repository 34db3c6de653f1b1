// A request that failed, shown where its answer would have been.

import { button, h, withCode } from "../dom.js";
import { forPeople } from "../words.js";

/**
 * @param {import("../api.js").Reply} reply
 * @param {() => unknown} retry
 */
export const failure = ({ error }, retry) =>
  h(
    "div",
    { class: "row", role: "alert" },
    h("p", { class: "fail" }, withCode(forPeople(error.message))),
    button("Try again", retry),
  );
