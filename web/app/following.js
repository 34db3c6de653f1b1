// Whether this tab goes where a call has asked the table's tabs to go.

import { TAB } from "./api.js";
import { connection } from "./connection.js";
import { button, h } from "./dom.js";
import { notice } from "./notices.js";
import { pathOf } from "./router.js";

/** @import {Request, Screen, State} from "./types.js" */

/** @type {{person?: string, agent?: string} | undefined} The latest requests that have been dealt with. */
let seen;
/** @type {string | undefined} */
let offeredPath;

/**
 * A tab follows its own clicks, and its agent while it is idle. A call from another tab never moves it.
 * @param {State["shown"]} shown
 * @param {Screen} [screen] The one that the tab is on.
 * @returns {boolean} Whether the tab has moved.
 */
export function follow({ person, agent }, screen) {
  // What the agent showed before this tab was opened is no news.
  const before = seen ?? { agent: agent?.token };
  seen = { person: person?.token, agent: agent?.token };
  const isElsewhere = (/** @type {Request} */ { place }) =>
    !connection.window.place || pathOf(place) !== pathOf(connection.window.place);
  let target = person?.tab === TAB && person.token !== before.person ? person : null;
  if (agent && agent.token !== before.agent && isElsewhere(agent) && [null, TAB].includes(agent.tab)) {
    if (target || isBusy(screen, agent.tab === TAB)) offer(agent);
    else target = agent;
  }
  if (!target || !isElsewhere(target)) return false;
  connection.moveTo(target.place);
  return true;
}

/** @param {string} path Where the tab is now. */
export function arrivedAt(path) {
  if (path === offeredPath) notice("agent", null);
}

/**
 * @param {Screen | undefined} screen
 * @param {boolean} calledHere
 */
function isBusy(screen, calledHere) {
  const typing = "textarea:read-write, input:read-write";
  const field = /** @type {HTMLInputElement | null} */ (document.activeElement);
  return Boolean(
    document.querySelector("dialog[open]") || (field?.matches(typing) && field.value) || screen?.isBusy?.(calledHere),
  );
}

/** @param {Request} request */
function offer({ place, name }) {
  const [news, what] = {
    match: [`Your agent has a new match of ${name}.`, "the match"],
    environment: [`Your agent is at the game ${name}.`, "the game"],
  }[String(place.screen)] ?? ["Your agent has prepared an audit.", "the audit"];
  offeredPath = pathOf(place);
  notice("agent", [
    h("p", {}, news),
    h("a", { class: "button", href: offeredPath }, `Open ${what}`),
    button("Not now", () => notice("agent", null)),
  ]);
}
