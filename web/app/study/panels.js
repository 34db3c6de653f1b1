// The parts of a study's page that are not the match.

import { askTwice, button, copyField, h } from "../dom.js";

/** @import {StudyLink} from "./link.js" */
/** @import {Study} from "./types.js" */

/**
 * The second half of a double click lands on whatever has taken the first one's place, and must not press it.
 * @param {string} label
 * @param {() => unknown} work
 */
export const mainButton = (label, work) => button(label, (event) => event.detail < 2 && work(), { class: "primary" });

/**
 * @param {string} heading
 * @param {import("../dom.js").Child[]} content
 */
const panel = (heading, ...content) => h("section", { class: "panel" }, h("h2", { tabindex: -1 }, heading), ...content);

/** @param {string} text */
const prose = (text) => h("div", { class: "prose", dir: "auto" }, text);

/** @param {Study} study */
export const rulesOf = ({ game }) => game.rules || "This game gives no rules.";

/**
 * @param {Study} study
 * @param {StudyLink} link
 * @param {() => void} decline
 */
export const consent = (study, link, decline) =>
  panel(
    "Before you begin",
    prose(study.consent),
    h(
      "div",
      { class: "row" },
      mainButton("Agree", () => link.command("agree")),
      button("Decline", decline),
    ),
  );

/** @param {() => void} reconsider */
export const declined = (reconsider) =>
  panel(
    "You have declined",
    h("p", {}, "Nothing about you has been recorded. You can close this page."),
    h("div", { class: "row" }, button("Read it again", reconsider)),
  );

/** @param {Study} study */
export const shut = ({ stage }) =>
  panel(
    `This study is ${stage}`,
    h("p", {}, "It is taking no more participants. Thank you for your interest."),
    h("p", { class: "muted" }, "If you have begun it, open this link in the browser that you used then."),
  );

/**
 * @param {Study} study
 * @param {StudyLink} link
 */
export function briefing(study, link) {
  const { matches, move_seconds } = study;
  const plan = [
    `You will play ${matches === 1 ? "one match" : `${matches} matches`}, and then get your completion code.`,
    move_seconds && `You have ${move_seconds} s for each move. A match in which time runs out is played again.`,
    "To go on after a break, open the same link in this browser.",
  ];
  const start = mainButton("Start", () => link.command("next", { begun: study.begun }));
  return panel(
    `How to play ${study.game.name}`,
    prose(rulesOf(study)),
    h("p", { class: "muted" }, plan.filter(Boolean).join(" ")),
    h("div", { class: "row" }, start),
  );
}

/** @param {string} code */
const codeField = (code) => h("div", { class: "completion" }, copyField("Completion code", code));

/** @param {string} code */
export const completion = (code) =>
  panel(
    "You have finished. Thank you!",
    h("p", {}, "This is your completion code. Enter it where you were asked for it."),
    codeField(code),
  );

/** @param {Study} study */
export const withdrawn = ({ code }) =>
  panel(
    "You have withdrawn",
    h(
      "p",
      {},
      `Your matches have been deleted. ${code ? "Your completion code still holds." : "Thank you for your time."}`,
    ),
    code && codeField(code),
  );

/**
 * @param {Study} study
 * @param {StudyLink} link
 */
export function about(study, link) {
  const cost = study.code ? "Your completion code will still hold." : "You will get no completion code.";
  return h(
    "details",
    { class: "panel about" },
    h("summary", {}, "What you agreed to, and how to withdraw"),
    prose(study.consent),
    h("p", { class: "muted" }, "In the data you are ", h("code", {}, study.player_id), "."),
    h("p", { class: "muted" }, `Withdrawing deletes all your matches, and you cannot take part again. ${cost}`),
    h(
      "div",
      { class: "row" },
      askTwice("Withdraw", "Stay in the study", () => link.command("withdraw")),
    ),
  );
}
