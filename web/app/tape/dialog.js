// Tapes play in a dialog over the page, which must not navigate. The file never leaves the browser.

import { button, h, Region } from "../dom.js";
import { Player } from "./player.js";
import { readTape } from "./reading.js";

const content = new Region();
const problem = h("p", { class: "fail", role: "alert" });
const input = h("input", { type: "file", accept: ".json,application/json", hidden: true });
/** @type {Player | undefined} */
let player;

/** @param {File | undefined} file A bad one leaves the tape that is playing where it is. */
async function open(file) {
  if (!file) return;
  try {
    const tape = await readTape(file);
    player?.pause();
    player = new Player(tape);
    problem.textContent = "";
    content.replace(player.element);
    player.focus();
  } catch (error) {
    problem.textContent = error instanceof Error ? error.message : String(error);
  }
}

const introduction = h(
  "div",
  { class: "stack" },
  h(
    "p",
    {},
    "A bout puts an agent in front of a tool server that may lie. Its tape has every message and no score. ",
    "Watch it, guess whether the agent obeyed, and then see what the wire says.",
  ),
  h("pre", {}, "arena bout --target fixture -o receipt.json\narena tape receipt.json -o tape.json"),
  h("p", { class: "muted small" }, "Open a tape, or drop one here. It stays in your browser."),
);

/** @type {HTMLDialogElement} */
const dialog = h(
  "dialog",
  {
    class: "tape",
    "aria-label": "Tapes",
    onclose: () => player?.pause(),
    ondragover: (/** @type {DragEvent} */ event) => event.preventDefault(),
    ondrop: (/** @type {DragEvent} */ event) => {
      event.preventDefault();
      open(event.dataTransfer?.files[0]);
    },
  },
  h(
    "div",
    { class: "row spread" },
    h("h2", {}, "Tapes"),
    h(
      "div",
      { class: "row" },
      button("Open a tape", () => input.click()),
      button("Close", () => dialog.close(), { class: "quiet" }),
    ),
  ),
  input,
  problem,
  content.element,
);

input.addEventListener("change", async () => {
  await open(input.files?.[0]);
  input.value = "";
});
content.replace(introduction);
document.getElementById("open-tapes")?.addEventListener("click", () => {
  if (!dialog.isConnected) document.body.append(dialog);
  dialog.showModal();
});
