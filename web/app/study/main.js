// A study's page. It registers no tools, so there is nothing here for a browser's agent to call.

import { h, Region } from "../dom.js";
import { Pacer } from "../match/pacing.js";
import { StudyLink } from "./link.js";
import * as panels from "./panels.js";
import { StudyPlay } from "./play.js";
import { survey } from "./survey.js";

/** @import {Study} from "./types.js" */

const notice = new Region();
const heading = new Region();
const message = new Region();
const table = h("div", { class: "contents" }, message.element);
const footer = new Region();
/** @type {StudyLink} */
const link = new StudyLink(
  (study) => pacer.update(study),
  (text) => notice.update(text, () => text && h("p", { class: "banner" }, text)),
);
// It paces people's moves like the server's, since a study may ask which they were.
const pacer = new Pacer(show, (steps) => link.missedBoards(steps), link.now);
/** @type {{id: string, play: StudyPlay} | undefined} */
let current;
let hasDeclined = false;
let shownStep = "";

/** @param {Study} study */
function show(study) {
  const { stage, match, code } = study;
  const count = match && `Match ${study.done + (study.counted ? 0 : 1)} of ${study.matches}`;
  document.title = study.title;
  const seat = match && match.view.returns.length > 1 && ` · you are seat ${match.view.seat}`;
  heading.update([study.title, count, seat], () => {
    const place = count && h("p", {}, h("b", { id: "count" }, count), h("span", { class: "muted" }, seat));
    return h("div", { class: "row spread" }, h("h1", {}, study.title), place);
  });
  // A form is not drawn again while it is being filled in, whatever becomes of its match.
  const between = study.form?.about ?? [study.begun, match?.view.match_id, match?.view.done, study.waiting_until];
  const step = JSON.stringify([stage, hasDeclined, between, code]);
  message.update(step, () => messageFor(study));
  footer.update([stage, code], () => stage === "enrolled" && panels.about(study, link));
  showMatch(study);
  if (shownStep && step !== shownStep) beginStep();
  shownStep = step;
}

/** The last click may have been far down a tall board, on a control that is gone now. */
function beginStep() {
  scrollTo(0, 0);
  const first = message.element.querySelector("h2, button") ?? table.querySelector(".status");
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
}

/** @param {Study} study */
function messageFor(study) {
  const setDeclined = (/** @type {boolean} */ value) => () => {
    hasDeclined = value;
    show(study);
  };
  if (study.stage === "full" || study.stage === "closed") return panels.shut(study);
  if (study.stage === "withdrawn") return panels.withdrawn(study);
  if (study.stage === "consent")
    return hasDeclined ? panels.declined(setDeclined(false)) : panels.consent(study, link, setDeclined(true));
  if (study.code) return panels.completion(study);
  if (study.form) return survey(study.form, link);
  if (study.waiting_until) return panels.waitingRoom(study, link);
  if (!study.match) return study.begun ? panels.erased(study, link) : panels.briefing(study, link);
  return study.match.view.done && panels.onward(study.counted ? "Next match" : "Play it again", study, link);
}

/** @param {Study} study */
function showMatch(study) {
  const { match } = study;
  if (current?.id !== match?.view.match_id) {
    current?.play.dispose();
    current = match
      ? { id: match.view.match_id, play: new StudyPlay(link, message.element, pacer.skipButton) }
      : undefined;
    table.replaceChildren(current?.play.element ?? message.element);
  }
  if (match) current?.play.update(study, match);
}

document.getElementById("notice")?.append(notice.element);
document.getElementById("screen")?.replaceChildren(heading.element, table, footer.element);
// They may have gone on in another tab.
document.addEventListener("visibilitychange", () => document.hidden || link.look());
await link.look();
