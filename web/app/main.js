// Starts the page and hands each state from the server to the screen that shows it.

import { showAvailability, showTable } from "./agent-panel.js";
import { AuditScreen } from "./audit/screen.js";
import { showError } from "./commands.js";
import { connection } from "./connection.js";
import { DataScreen } from "./data/screen.js";
import { h, Region } from "./dom.js";
import { arrivedAt, follow } from "./following.js";
import { GalleryScreen } from "./gallery.js";
import { GameScreen } from "./game/screen.js";
import { showOffers } from "./lobby/offers.js";
import { alertToTurns } from "./lobby/turn-alerts.js";
import { showYourMatches } from "./lobby/your-matches.js";
import { MatchScreen } from "./match/screen.js";
import { paintOutOfSight } from "./offstage.js";
import { arrive, pathOf, placeOf, startRouter } from "./router.js";
import { toggleTheme } from "./theme.js";
import { registerTools } from "./webmcp.js";

/** @import {Screen, State} from "./types.js" */

const SCREENS = {
  gallery: GalleryScreen,
  environment: GameScreen,
  match: MatchScreen,
  data: DataScreen,
  audit: AuditScreen,
};

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const offline = new Region();
/** @type {Screen | undefined} */
let screen;

/** @param {State} state */
function show(state) {
  const [place, wanted, previous] = [placeOf(state), connection.window.place, screen];
  if (!wanted || pathOf(wanted) !== pathOf(place)) connection.moveTo(place);
  if (wanted?.screen === "match" && place.screen !== "match") {
    showError("That match has just been deleted by someone who took part in it.");
  }
  if (wanted?.screen === "environment" && place.screen !== "environment" && previous instanceof GameScreen) {
    previous.lose(wanted.id);
  }
  if (arrive(pathOf(place)) || !screen) {
    previous?.dispose();
    screen = new SCREENS[state.screen]();
    byId("screen").replaceChildren(screen.element);
    arrivedAt(pathOf(place));
  }
  showTable(state.table);
  showYourMatches(state.live_matches);
  showOffers(state.offers);
  const painted = screen.update(state);
  alertToTurns(state.live_matches, state.match?.view.match_id);
  if (previous && previous !== screen) {
    scrollTo(0, 0);
    const start = screen.element.querySelector('[tabindex="-1"]');
    if (start instanceof HTMLElement) start.focus({ preventScroll: true });
  }
  return painted;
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
byId("offline").append(offline.element);
addEventListener("pageshow", (event) => event.persisted && offerTools());
await startRouter();
connection.open({ follow: (state) => follow(state.shown, screen), show, setOnline, paint: paintOutOfSight });
await offerTools();
