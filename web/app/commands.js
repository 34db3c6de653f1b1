// What the person's clicks do. Each shows its own failure, and resolves once the page has caught up.

import { ask, pause, UNREACHABLE } from "./api.js";
import { connection } from "./connection.js";
import { button, h, withCode } from "./dom.js";
import { forPeople } from "./words.js";

const MOVE_ATTEMPTS = 60;
const toast = /** @type {HTMLElement} */ (document.getElementById("toast"));

/**
 * @param {string} message
 * @param {string} [className]
 */
function showToast(message, className) {
  const dismiss = button("Dismiss", () => toast.replaceChildren());
  toast.replaceChildren(h("div", { class: className }, h("p", {}, withCode(message)), dismiss));
}

/** @param {string} message */
export const showError = (message) => showToast(forPeople(message));

/** @param {string} message What the person should know, though nothing has failed. */
export const showNews = (message) => showToast(message, "news");

/**
 * @param {string} name
 * @param {object} [input]
 */
export async function command(name, input) {
  toast.replaceChildren();
  const reply = await ask(name, input);
  if (reply.ok) await connection.sync();
  else showError(reply.error.message);
  return reply;
}

/**
 * The revision makes a resend harmless, so a move that is clicked while the server restarts is not lost.
 * @param {import("./match/moves.js").Move} move If it has an input, a refusal is left for its form to show.
 */
export async function sendMove(move) {
  toast.replaceChildren();
  const { action, input } = move;
  const send = () => ask("take_action", move);
  let reply = await send();
  let attempt = 1;
  for (; attempt < MOVE_ATTEMPTS && [UNREACHABLE, "unavailable"].includes(reply.error?.code); attempt++) {
    if (attempt === 1) showNews(`Your move “${action}” will be played when the server answers. It cannot be changed.`);
    await pause(1000);
    reply = await send();
  }
  if (attempt > 1) toast.replaceChildren();
  const isStale = reply.error?.code === "stale_revision";
  const refusal = isStale ? "The position changed before your move arrived. Choose again." : reply.error?.message;
  if (refusal && input === undefined && !reply.done)
    showError(isStale ? refusal : `Your move was not played. ${refusal}`);
  await connection.sync();
  return refusal;
}
