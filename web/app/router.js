// The server remembers which screen a table is on, and the address bar follows it. The page never navigates, because
// that would strand the agent's calls in flight.

import { ask } from "./api.js";
import { showError } from "./commands.js";

/** @import {State} from "./types.js" */

/** @type {[RegExp, (part: string) => [string, object]][]} */
const ROUTES = [
  [/^\/$/, () => ["open_gallery", {}]],
  [/^\/data$/, () => ["open_data", {}]],
  [/^\/audit$/, () => ["open_audit", {}]],
  [/^\/games\/(.+)$/, (environment) => ["open_environment", { environment }]],
  [/^\/matches\/([^/]+)$/, (match_id) => ["open_match", { match_id }]],
  [/^\/join\/([^/]+)$/, (code) => ["join_match", { code }]],
];

// A reader of these is a person, and the tools' own messages are written for agents.
/** @type {Record<string, string>} */
const NOT_FOUND = {
  open_environment: "That game is not here. It may be a draft, or it may have been withdrawn.",
  open_match: "There is no match at that address. It may have been deleted.",
};

/** @type {string | undefined} */
let shownPath;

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

/** @param {State} state */
export function pathOf(state) {
  if (state.screen === "match") return `/matches/${state.match.view.match_id}`;
  if (state.screen === "data" || state.screen === "audit") return `/${state.screen}`;
  return state.screen === "environment" ? gamePath(state.environment.id) : "/";
}

/** @param {string} path */
export async function go(path) {
  for (const [pattern, request] of ROUTES) {
    const found = pattern.exec(path);
    if (!found) continue;
    const [name, input] = request(decoded(found[1] ?? ""));
    const { ok, error } = await ask(name, input);
    if (ok) return;
    showError((error.code === "not_found" && NOT_FOUND[name]) || error.message);
    if (shownPath) history.replaceState(null, "", shownPath);
  }
}

/** @param {string} path */
export function follow(path) {
  // Another spelling of the same address is replaced. Pushed, it would trap the Back button.
  const moved = shownPath && decoded(path) !== decoded(location.pathname);
  if (path !== location.pathname) history[moved ? "pushState" : "replaceState"](null, "", path);
  shownPath = path;
}

/** A bare `/` resumes wherever the table was. */
export async function startRouter() {
  addEventListener("popstate", () => go(location.pathname));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const elsewhere = event.metaKey || event.ctrlKey || event.shiftKey || link?.origin !== location.origin;
    if (!link || elsewhere || !ROUTES.some(([pattern]) => pattern.test(link.pathname))) return;
    event.preventDefault();
    go(link.pathname);
  });
  if (location.pathname !== "/") await go(location.pathname);
}
