// Paints boards for the agent, out of sight: they may hold its secrets.

import { BoardFrame } from "./board-frame.js";
import { shell } from "./boards.js";
import { h } from "./dom.js";
import { currentTheme } from "./theme.js";

/** @typedef {{board: import("./types.js").Board, legal: string[], picked: string[]}} PaintRequest */

/** @type {{request: PaintRequest, resolve: (paint: object | undefined) => void}[]} */
const queue = [];
/** @type {(value?: unknown) => void} */
let wake = () => {};

/**
 * Resolves to the description, or to undefined if the frame did not answer.
 * @param {PaintRequest} request
 * @returns {Promise<object | undefined>}
 */
export function paintOutOfSight(request) {
  return new Promise((resolve) => {
    queue.push({ request, resolve });
    wake();
  });
}

/** @param {PaintRequest} request */
async function paint({ board, legal, picked }) {
  const frame = new BoardFrame(shell, "");
  const holder = h("div", { class: "offstage", inert: true }, frame.element);
  document.body.append(holder);
  const shown = await frame.show(board, { legal, picked, theme: currentTheme() });
  const description = shown ? await frame.paint() : undefined;
  frame.dispose();
  holder.remove();
  return description;
}

// Chromium takes a frame that is made during a tool call, even many awaits later, for that call navigating to another
// origin, and fails the call. This loop began before any call, so the frames that it makes belong to none.
async function paintForever() {
  for (;;) {
    const job = queue.shift();
    if (job) job.resolve(await paint(job.request));
    else {
      await new Promise((resolve) => {
        wake = resolve;
      });
    }
  }
}

paintForever();
