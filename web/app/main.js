// Starts the page and hands each state from the server to the screen that shows it.

import { showAvailability, showTable } from "./agent-panel.js";
import { AuditScreen } from "./audit/screen.js";
import { showError } from "./commands.js";
import { connection } from "./connection.js";
import { DataScreen } from "./data/screen.js";
import { h, Region } from "./dom.js";
import { GalleryScreen } from "./gallery.js";
import { GameScreen } from "./game/screen.js";
import { MatchScreen } from "./match/screen.js";
import { paintOutOfSight } from "./offstage.js";
import { follow, pathOf, startRouter } from "./router.js";
import { toggleTheme } from "./theme.js";
import { registerTools } from "./webmcp.js";
import { when } from "./words.js";

/** @import {ListedMatch, Screen, State} from "./types.js" */

const SCREENS = {
  gallery: GalleryScreen,
  environment: GameScreen,
  match: MatchScreen,
  data: DataScreen,
  audit: AuditScreen,
};

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const liveMatches = new Region();
const offline = new Region();
/** @type {{path: string, screen: Screen} | undefined} */
let current;

/** @param {State} state */
function show(state) {
  const path = pathOf(state);
  const previous = current;
  if (current?.path !== path) {
    previous?.screen.dispose();
    current = { path, screen: new SCREENS[state.screen]() };
    byId("screen").replaceChildren(current.screen.element);
    follow(path);
    const lostItsMatch = previous?.screen instanceof MatchScreen && state.screen === "data" && !state.data.has_match;
    if (lostItsMatch) showError("That match has just been deleted by someone who took part in it.");
  }
  showTable(state.table);
  showLiveMatches(state.live_matches.filter((match) => match.match_id !== state.match?.view.match_id));
  const painted = current.screen.update(state);
  if (previous && previous !== current) {
    scrollTo(0, 0);
    const start = current.screen.element.querySelector('[tabindex="-1"]');
    if (start instanceof HTMLElement) start.focus({ preventScroll: true });
  }
  return painted;
}

/** @param {ListedMatch[]} matches */
function showLiveMatches(matches) {
  const isAmbiguous = (/** @type {string} */ name) => matches.filter((match) => match.name === name).length > 1;
  const link = (/** @type {ListedMatch} */ { match_id, name, your_turn, started_at }) =>
    h(
      "a",
      { href: `/matches/${match_id}` },
      name,
      isAmbiguous(name) && ` from ${when(started_at)}`,
      your_turn && " (your turn)",
    );
  liveMatches.update(
    matches,
    () => matches.length > 0 && h("p", { class: "banner one-line" }, h("b", {}, "Still in play:"), matches.map(link)),
  );
}

/**
 * @param {boolean} online
 * @param {string} [reason] A limit that the server has named.
 */
function setOnline(online, reason = "") {
  const notice = "The server is out of reach. Reconnecting… Every move that it accepted is saved.";
  offline.update([online, reason], () => !online && h("p", { class: "banner" }, reason || notice));
}

async function offerTools() {
  const registration = new AbortController();
  addEventListener("pagehide", () => registration.abort(), { once: true });
  showAvailability(await registerTools(registration.signal));
}

byId("theme").addEventListener("click", toggleTheme);
byId("live-matches").append(liveMatches.element);
byId("offline").append(offline.element);
addEventListener("pageshow", (event) => event.persisted && offerTools());
await startRouter();
connection.open({ show, setOnline, paint: paintOutOfSight });
await offerTools();
