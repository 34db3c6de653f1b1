// Sends a person's moves, one for each position. A move that the server has not answered outlives a reload.

import { recall, remember } from "../storage.js";

/** @import {SeatView} from "../types.js" */
/**
 * @typedef {{
 *   match_id: string, action: string, input: unknown, expected_revision: number | null, think_ms?: number,
 * }} Move
 */

/** @param {{match_id: string}} of */
const keyOf = ({ match_id }) => `move/${match_id}`;

export class Moves {
  /** @type {Move | undefined} */
  #onItsWay;
  #isFirstView = true;
  #board;
  #form;
  #send;

  /**
   * @param {import("../boards.js").BoardView} board
   * @param {import("../input/form.js").InputForm} form
   * @param {(move: Move) => Promise<string | undefined>} send Gives a refusal.
   */
  constructor(board, form, send) {
    this.#board = board;
    this.#form = form;
    this.#send = send;
  }

  /**
   * Gives what a click on one of this view's controls should call.
   * @param {SeatView} view
   */
  update(view) {
    const { match_id, revision: expected_revision } = view;
    const play = this.#form.update(view.inputs, (action, input) =>
      this.#play({ match_id, action, input, expected_revision, think_ms: this.#board.thinkMs(view) }),
    );
    if (view.done) this.#form.close();
    if (this.#isFirstView) this.#sendAgain(view);
    this.#isFirstView = false;
    return play;
  }

  /** @param {SeatView} view */
  async #sendAgain(view) {
    /** @type {Move | null} */
    const move = recall(keyOf(view), "sessionStorage");
    remember(keyOf(view), null, "sessionStorage");
    if (move?.expected_revision !== view.revision || !view.your_turn) return;
    this.#form.answered(move.action, move.input, await this.#play(move));
  }

  /** @param {Move} move */
  async #play(move) {
    if (this.#onItsWay?.expected_revision === move.expected_revision) return "Another move of yours is on its way.";
    this.#onItsWay = move;
    remember(keyOf(move), move, "sessionStorage");
    const refusal = await this.#send(move);
    if (this.#onItsWay === move) {
      this.#onItsWay = undefined;
      remember(keyOf(move), null, "sessionStorage");
    }
    return refusal;
  }
}
