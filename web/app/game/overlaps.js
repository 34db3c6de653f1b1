// The lines that both the person and a newer revision have changed, with a choice for each place.

import { button, h } from "../dom.js";
import { diffView } from "./diff.js";

/** @import {Choice, Incoming, Merge, WorkingCopy} from "./working-copy.js" */

/**
 * @param {Merge} merge
 * @param {WorkingCopy} copy
 * @param {(line: number) => void} showLine
 */
export function overlapsPanel({ revision, edits }, copy, showLine) {
  const theirs = `Revision ${revision}`;
  /** @type {[Choice, string][]} */
  const choices = [
    ["mine", "Keep mine"],
    ["theirs", `Take revision ${revision}’s`],
    ["both", "Keep both"],
  ];
  const side = (/** @type {string} */ name, /** @type {import("./diff.js").Diff} */ diff) =>
    h("div", { class: "stack" }, h("b", { class: "small" }, name), diffView(diff, name));
  const item = (/** @type {Incoming} */ edit) =>
    edit.overlap &&
    h(
      "li",
      { class: "stack" },
      h("div", { class: "side-by-side" }, side("Your change", edit.overlap.mine), side(theirs, edit.overlap.theirs)),
      h(
        "div",
        { class: "row" },
        choices.map(([choice, label]) =>
          button(label, () => copy.choose(edit, choice), { "aria-pressed": String(copy.choiceFor(edit) === choice) }),
        ),
        button(`Go to line ${edit.start + 1}`, () => showLine(edit.start + 1), { class: "quiet" }),
      ),
    );
  return h(
    "section",
    { class: "panel overlaps", "aria-label": "Overlapping changes", tabindex: -1 },
    h("h3", {}, `${theirs} changed lines that you changed too`),
    h(
      "p",
      { class: "muted" },
      "Your text stays as it is until you have chosen for each place. ",
      edits.some((edit) => !edit.overlap) && "The revision’s other changes are then merged in.",
    ),
    h("ul", { class: "list" }, edits.map(item)),
  );
}
