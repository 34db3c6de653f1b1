// Tells the person of their turn when they are looking elsewhere: in the tab's title, and by sound or notification.

import { pause } from "../api.js";
import { showError } from "../commands.js";
import { h } from "../dom.js";
import { go } from "../router.js";
import { recall, remember } from "../storage.js";

/** @import {ListedMatch} from "../types.js" */

// Long enough for the tab that shows the match to say that the person has seen it.
const OTHER_TABS_MS = 300;
const MARK = /^● Your turn in [^·]* · /;

/** @type {Set<string> | undefined} */
let waiting;
let mark = "";

// Each screen sets a title of its own, at any time. One that marks the person's turn itself is left alone.
function markTitle() {
  const own = document.title.replace(MARK, "");
  const marked = own.startsWith("●") ? own : mark + own;
  if (document.title !== marked) document.title = marked;
}
new MutationObserver(markTitle).observe(/** @type {Node} */ (document.querySelector("title")), { childList: true });

/**
 * @param {ListedMatch[]} matches
 * @param {string} [shownId] The match that this tab shows.
 */
export function alertToTurns(matches, shownId) {
  const turns = matches.filter((match) => match.your_turn);
  const elsewhere = turns.filter((match) => match.match_id !== shownId).length;
  mark = elsewhere ? `● Your turn in ${elsewhere} ${elsewhere > 1 ? "matches" : "match"} · ` : "";
  markTitle();
  for (const match of turns) {
    if (waiting && !waiting.has(match.match_id)) announce(match, match.match_id === shownId && document.hasFocus());
  }
  waiting = new Set(turns.map((match) => match.match_id));
}

/**
 * @param {ListedMatch} match
 * @param {boolean} inSight
 */
async function announce({ match_id, revision, name }, inSight) {
  const turn = `${match_id}/${revision}`;
  if (!inSight) await pause(OTHER_TABS_MS * (1 + Math.random()));
  if (recall("announced turn") === turn) return;
  remember("announced turn", turn);
  if (inSight) return;
  if (recall("turn sound")) chime();
  if (recall("turn notification") && globalThis.Notification?.permission === "granted") {
    const notification = new Notification("Your turn", { body: name, tag: match_id });
    notification.onclick = () => {
      focus();
      go(`/matches/${match_id}`);
    };
  }
}

function chime() {
  const audio = new AudioContext();
  const [tone, volume] = [new OscillatorNode(audio, { frequency: 660 }), new GainNode(audio)];
  volume.gain.setValueAtTime(0.2, 0).exponentialRampToValueAtTime(0.001, 0.5);
  tone.connect(volume).connect(audio.destination);
  tone.onended = () => audio.close();
  tone.start();
  tone.stop(0.5);
}

async function mayNotify() {
  if ((await globalThis.Notification?.requestPermission()) === "granted") return true;
  showError(
    "This browser does not allow notifications from this site. They need https or localhost, and your consent.",
  );
  return false;
}

/**
 * @param {string} key
 * @param {string} label
 * @param {() => boolean | Promise<boolean>} turnOn
 */
function setting(key, label, turnOn) {
  const onchange = async () => {
    box.checked &&= await turnOn();
    remember(key, box.checked || null);
  };
  const box = h("input", { type: "checkbox", checked: Boolean(recall(key)), onchange });
  return h("label", { class: "row" }, box, label);
}

export function alertSettings() {
  const sample = () => {
    chime();
    return true;
  };
  return h(
    "div",
    { class: "row", role: "group", "aria-label": "At your turn" },
    h("span", { class: "muted" }, "At your turn:"),
    setting("turn sound", "Sound", sample),
    setting("turn notification", "Notification", mayNotify),
  );
}
