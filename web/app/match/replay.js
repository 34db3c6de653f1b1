// Steps through a finished match, from any seat.

import { ask } from "../api.js";
import { button, h, select } from "../dom.js";
import { seatName } from "../words.js";
import { Review } from "./review.js";

/** @import {BoardView} from "../boards.js" */
/** @import {Match} from "../types.js" */

/**
 * @param {Match} match
 * @param {BoardView} board
 * @returns {HTMLElement[]} The bar, what a review says of the turn that it shows, and the review.
 */
export function replayBar({ view, seats, turns = 0 }, board) {
  let seat = view.seat ?? 0;
  let loading = false;
  const slider = h("input", { type: "range", min: 0, max: turns, value: turns, "aria-label": "Turn", oninput: show });
  const counter = h("span", { class: "muted small" }, `${turns} / ${turns}`);
  const review = new Review(view.match_id, seats, turns, async (turn, mover) => {
    slider.valueAsNumber = turn;
    watched.value = String(mover);
    seat = mover;
    await show(); // The board's height may change.
    review.note.scrollIntoView({ block: "end" });
  });

  // One request at a time, and then one more if the slider has moved on.
  async function show() {
    counter.textContent = `${slider.value} / ${turns}`;
    review.showTurn(slider.valueAsNumber);
    if (loading) return;
    loading = true;
    const wanted = { seat, turn: slider.valueAsNumber };
    const reply = await ask("replay_turn", { match_id: view.match_id, ...wanted });
    board.viewer = `${view.match_id} ${wanted.seat}`;
    if (reply.ok) await board.show(reply.board, [], undefined, undefined, review.betterAction(wanted));
    else board.say(reply.error.message);
    loading = false;
    if (wanted.seat !== seat || wanted.turn !== slider.valueAsNumber) await show();
  }

  /**
   * @param {string} symbol
   * @param {string} label
   * @param {number} change
   */
  const stepper = (symbol, label, change) => {
    const step = () => {
      slider.valueAsNumber += change;
      show();
    };
    return button(symbol, step, { "aria-label": label });
  };
  const choose = (/** @type {string} */ value) => {
    seat = Number(value);
    show();
  };
  /** @type {[number, string][]} */
  const options = seats.map((one) => [one.seat, `Seat ${one.seat}: ${seatName(seats, one.seat)}`]);
  const watched = select(options, seat, choose, { "aria-label": "Seat to watch from" });
  const bar = h(
    "div",
    { class: "row replay stage-bar", role: "group", "aria-label": "Replay" },
    h("span", { class: "muted small" }, "Replay"),
    stepper("‹", "Previous turn", -1),
    h("div", { class: "track" }, slider, review.marks),
    stepper("›", "Next turn", 1),
    counter,
    watched,
  );
  return turns > 0 ? [bar, review.note, review.element] : [bar];
}
