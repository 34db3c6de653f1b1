// The parts of a study's page that are not the match.

import { askTwice, button, copyField, h } from "../dom.js";
import { rulesText } from "../rules.js";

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
export const panel = (heading, ...content) =>
  h("section", { class: "panel" }, h("h2", { tabindex: -1 }, heading), ...content);

/** @param {import("../dom.js").Child} text */
const prose = (text) => h("div", { class: "prose", dir: "auto" }, text);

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
    h("p", { class: "muted" }, "If you have begun it, open it in the same way as you did then."),
  );

/**
 * @param {Study} study
 * @param {StudyLink} link
 */
export function briefing(study, link) {
  const { matches, move_seconds, wait_seconds } = study;
  const plan = [
    `You will play ${matches === 1 ? "one match" : `${matches} matches`}, and then get your completion code.`,
    move_seconds && `You have ${move_seconds} s for each move. A match in which time runs out is played again.`,
    wait_seconds && "You may have to wait for another player before each match.",
    "To go on after a break, open the same link in this browser.",
  ];
  return panel(
    `How to play ${study.game.name}`,
    rulesText(study.game.rules),
    h("p", { class: "muted" }, plan.filter(Boolean).join(" ")),
    onward("Start", study, link),
  );
}

/**
 * @param {string} label
 * @param {Study} study
 * @param {StudyLink} link
 */
export function onward(label, { begun }, link) {
  const start = mainButton(label, () => link.command("next", { begun }));
  return h("div", { class: "row" }, start);
}

/**
 * @param {Study} study
 * @param {StudyLink} link
 */
export function waitingRoom(study, link) {
  const end = new Date(Date.now() + 1000 * ((study.waiting_until ?? 0) - link.now()));
  const time = end.toLocaleTimeString([], { timeStyle: "short" });
  return panel(
    "Waiting for another player",
    h("p", {}, "Keep this page open. The match starts by itself."),
    h("p", {}, `If nobody has come by ${time}, you can stop, and you still get your completion code.`),
    h("details", {}, h("summary", {}, "Rules"), rulesText(study.game.rules)),
  );
}

/**
 * @param {Study} study
 * @param {StudyLink} link
 */
export const erased = (study, link) =>
  panel(
    "Another player has left",
    h("p", {}, `That is not your fault. ${study.counted ? "Your last match counts." : "You get a new match instead."}`),
    onward("Next match", study, link),
  );

/** @param {Study} study */
function wayBack({ code, return_url }) {
  if (!code) return [];
  const field = h("div", { class: "completion" }, copyField("Completion code", code));
  if (!return_url) return [h("p", {}, "This is your completion code. Enter it where you were asked for it."), field];
  return [
    h("p", {}, "To be credited, go back to the site where you signed up."),
    h("div", { class: "row" }, h("a", { class: "button primary", href: return_url }, "Return to the site")),
    h("p", { class: "muted small" }, "If that does not work, send the researcher this code."),
    field,
  ];
}

/** @param {Study} study */
export const completion = (study) =>
  panel(
    "You have finished. Thank you!",
    study.done < study.matches && h("p", {}, "No other player came in time. That is not your fault."),
    wayBack(study),
  );

/** @param {Study} study */
export const withdrawn = (study) =>
  panel(
    "You have withdrawn",
    h(
      "p",
      {},
      `Your matches have been deleted, with any answers. ${study.code ? "Your completion code still holds." : "Thank you for your time."}`,
    ),
    wayBack(study),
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
    h(
      "p",
      { class: "muted" },
      `Withdrawing deletes all your matches and answers, and you cannot take part again. ${cost}`,
    ),
    h(
      "div",
      { class: "row" },
      askTwice("Withdraw", "Stay in the study", () => link.command("withdraw")),
    ),
  );
}
