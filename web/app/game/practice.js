// The game's board to try out, playing every seat. It is no match, and nothing is recorded.

import { ActionButtons } from "../action-buttons.js";
import { ask } from "../api.js";
import { BoardView } from "../boards.js";
import { button, h, Region } from "../dom.js";
import { InputForm } from "../input/form.js";
import { forPeople } from "../words.js";

/** @import {Choice, Environment, Move} from "../types.js" */

export class Practice {
  #board = new BoardView("Board preview");
  #actions = new ActionButtons();
  #form = new InputForm();
  #bar = new Region();
  /** @type {Environment | undefined} */
  #game;
  #seed = 0;
  /** @type {Move[]} */
  #moves = [];
  /** @type {Map<number, Choice>} The choices so far in a simultaneous turn. */
  #held = new Map();
  #requests = 0;
  /** @type {Promise<unknown>} */
  #painted = Promise.resolve();
  element = h(
    "div",
    { class: "stage" },
    this.#board.elements,
    this.#form.element,
    this.#actions.element,
    this.#bar.element,
  );

  /** @param {Environment} game */
  update(game) {
    const changed = game.revision !== this.#game?.revision;
    this.#game = game;
    this.#board.viewer = String(game.revision);
    // Only an authored board is sure to have a control for every action.
    this.#actions.element.hidden = game.status !== "external";
    if (changed) this.#painted = this.#goTo(this.#moves);
    return this.#painted;
  }

  /** @param {Move[]} moves */
  #goTo(moves) {
    this.#moves = moves;
    this.#held.clear();
    return this.#show();
  }

  /**
   * @param {number} [seat]
   * @returns {Promise<unknown>}
   */
  async #show(seat) {
    const request = ++this.#requests;
    const reply = await ask("try_board", { environment: this.#game?.id, seed: this.#seed, actions: this.#moves, seat });
    if (request !== this.#requests) return;
    // An edit keeps the position for as long as its moves are still legal.
    if (reply.error?.code === "illegal_action" && this.#moves.length > 0) return this.#goTo([]);
    const caption = !reply.ok ? "" : reply.done ? "the game is over" : `seat ${reply.seat} to move`;
    this.#bar.replace(this.#controls(caption));
    if (!reply.ok) return this.#board.say(forPeople(reply.error.message));
    const play = this.#form.update(reply.inputs, async (action, input) => {
      const tried = {
        environment: this.#game?.id,
        seed: this.#seed,
        actions: this.#moves,
        seat: reply.seat,
        action,
        input,
      };
      const refusal = input === undefined ? undefined : (await ask("try_input", tried)).error?.message;
      if (!refusal && request === this.#requests)
        await this.#play(reply, input === undefined ? action : { action, input });
      return refusal;
    });
    if (!this.#actions.element.hidden) this.#actions.update(reply.legal_actions, play);
    return this.#board.show(reply.board, reply.legal_actions, play);
  }

  /**
   * @param {import("../api.js").Reply} shown
   * @param {Choice} choice
   */
  #play({ seat, to_move, players }, choice) {
    if (!this.#game?.simultaneous) return this.#goTo([...this.#moves, choice]);
    this.#held.set(seat, choice);
    const next = to_move.find((/** @type {number} */ mover) => !this.#held.has(mover));
    if (next !== undefined) return this.#show(next);
    return this.#goTo([...this.#moves, Array.from({ length: players }, (_, one) => this.#held.get(one) ?? null)]);
  }

  /** @param {string} caption */
  #controls(caption) {
    const restart = () => {
      this.#seed++;
      return this.#goTo([]);
    };
    return h(
      "div",
      { class: "row spread stage-bar" },
      h("span", { class: "muted small" }, "Preview, not recorded", caption && `: ${caption}`),
      h(
        "div",
        { class: "row" },
        button("Undo", () => this.#goTo(this.#moves.slice(0, -1))),
        button("Start again", restart),
      ),
    );
  }

  dispose() {
    this.#board.dispose();
  }
}
