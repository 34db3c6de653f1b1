// A study's questions, after a match or at the end.

import { h } from "../dom.js";
import { panel } from "./panels.js";

/** @import {StudyLink} from "./link.js" */
/** @import {Form, Question} from "./types.js" */

/**
 * @param {Question} question
 * @param {number} longest
 */
function field({ name, text, options, labels, optional }, longest) {
  const words = [h("bdi", {}, text), optional && h("span", { class: "muted" }, " (optional)")];
  if (!options) {
    const box = h("textarea", { name, rows: 3, maxlength: longest, required: !optional, dir: "auto" });
    return h("label", { class: "question" }, h("b", {}, words), box);
  }
  const picks = options.map((option, value) =>
    h(
      "label",
      { class: "pick" },
      h("input", { type: "radio", name, value, required: !optional }),
      h("span", {}, option),
    ),
  );
  const ends = labels && `${options[0]}: ${labels[0]} · ${options.at(-1)}: ${labels[1]}`;
  return h(
    "fieldset",
    { class: "question" },
    h("legend", {}, h("b", {}, words), ends && h("p", { class: "muted small" }, ends)),
    h("div", { class: typeof options[0] === "number" ? "scale" : "row" }, picks),
  );
}

/**
 * @param {Form} form
 * @param {StudyLink} link
 */
export function survey({ about, questions, longest_answer }, link) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const given = new FormData(/** @type {HTMLFormElement} */ (event.target));
    const answers = questions.flatMap(({ name, options }) => {
      const value = given.get(name);
      return value === null ? [] : [[name, options ? options[Number(value)] : String(value).toWellFormed()]];
    });
    link.command("answer", { about, answers: Object.fromEntries(answers) });
  };
  const send = h("div", { class: "row" }, h("button", { type: "submit", class: "primary" }, "Continue"));
  const fields = questions.map((question) => field(question, longest_answer));
  return panel(
    about === "end" ? "Before you finish" : "About that match",
    h("form", { class: "survey stack", onsubmit }, fields, send),
  );
}
