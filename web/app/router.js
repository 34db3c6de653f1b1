// Each tab has a place of its own, which is its address. The page never navigates, because that would strand the
// agent's calls in flight.

import { pause, post, UNREACHABLE } from "./api.js";
import { showError } from "./commands.js";
import { connection } from "./connection.js";

/** @import {Place, State} from "./types.js" */

/** @type {[RegExp, Place["screen"], command: string, argument?: string][]} */
const ROUTES = [
  [/^\/$/, "gallery", "open_gallery"],
  [/^\/data$/, "data", "open_data"],
  [/^\/audit$/, "audit", "open_audit"],
  [/^\/games\/(.+)$/, "environment", "open_environment", "environment"],
  [/^\/matches\/([^/]+)$/, "match", "open_match", "match_id"],
  [/^\/join\/([^/]+)$/, "match", "join_match", "code"],
];

// A reader of these is a person, and the tools' own messages are written for agents.
/** @type {Record<string, string>} */
const NOT_FOUND = {
  open_environment: "That game is not here. It may be a draft, or it may have been withdrawn.",
  open_match: "There is no match at that address. It may have been deleted.",
};

const RETRY_MS = 1000;

/** @type {string | undefined} */
let shownPath;
/** @type {{path: string, search: string, journey: number, isBack: boolean} | undefined} Until it is shown. */
let destination;
let journeys = 0;

/** @param {string} id Such as `openspiel:goofspiel(num_cards=4,players=2)`, whose punctuation stays readable. */
export const gamePath = (id) => `/games/${encodeURIComponent(id).replace(/%(3A|2C|3D)/g, decodeURIComponent)}`;

/** @param {string} text Typed by anyone, so a stray `%` is taken as it stands. */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * @param {State} state
 * @returns {Place}
 */
export const placeOf = ({ screen, match, environment }) => ({ screen, id: match?.view.match_id ?? environment?.id });

/** @param {Place} place */
export function pathOf({ screen, id }) {
  if (screen === "match") return `/matches/${id}`;
  if (screen === "environment") return gamePath(String(id));
  return screen === "gallery" ? "/" : `/${screen}`;
}

/**
 * @param {string} address
 * @param {boolean} [isBack] The Back or Forward button has already put it in the address bar.
 */
export async function go(address, isBack = false) {
  const { pathname, search } = new URL(address, location.origin);
  const journey = ++journeys;
  for (const [pattern, screen, name, argument] of ROUTES) {
    const found = pattern.exec(pathname);
    if (!found) continue;
    const input = argument ? { [argument]: decoded(found[1]) } : {};
    // It names no tab, since this one moves itself.
    const reply = await post(`/api/page/person/${name}`, input, undefined, {});
    if (journey !== journeys) return;
    if (isBack && reply.error?.code === UNREACHABLE) {
      await pause(RETRY_MS);
      if (journey === journeys) await go(address, true);
      return;
    }
    if (!reply.ok) {
      showError((reply.error.code === "not_found" && NOT_FOUND[name]) || reply.error.message);
      if (shownPath && shownPath !== location.pathname) history.replaceState({}, "", shownPath);
      return;
    }
    const place = { screen, id: reply.match_id ?? reply.environment ?? input.match_id };
    destination = { path: pathOf(place), search: argument ? "" : search, journey, isBack };
    connection.window.query = new URLSearchParams(destination.search).get("q")?.slice(0, 200) ?? "";
    connection.moveTo(place);
  }
}

/**
 * Brings the address bar to the place that is about to be shown.
 * @param {string} path
 * @returns {boolean} Whether the screen must be made anew. One with filters reads them from the address.
 */
export function arrive(path) {
  const asked = destination?.path === path ? destination : undefined;
  destination = undefined;
  if (path === shownPath && !(asked && ["/", "/data"].includes(path))) return false;
  const address = path + (asked?.search ?? "");
  // Another spelling of the same address is replaced. Pushed, it would trap the Back button.
  const moved = shownPath && !asked?.isBack && decoded(address) !== decoded(location.pathname + location.search);
  // If the person has gone on meanwhile, the address bar may be ahead already.
  if (!asked || asked.journey === journeys) history[moved ? "pushState" : "replaceState"]({}, "", address);
  shownPath = path;
  return true;
}

/** A new tab at a bare `/` begins wherever the table went last. One that is reloaded has a state, and stays. */
export async function startRouter() {
  addEventListener("popstate", () => go(location.href, true));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const elsewhere = event.metaKey || event.ctrlKey || event.shiftKey || link?.origin !== location.origin;
    if (!link || elsewhere || !ROUTES.some(([pattern]) => pattern.test(link.pathname))) return;
    event.preventDefault();
    go(link.href);
  });
  if (location.pathname !== "/" || location.search || history.state) await go(location.href);
}
