// A match: the board is the page, and the rest stands beside it.

import { ActionButtons } from "../action-buttons.js";
import { agentPanel } from "../agent-panel.js";
import { ask } from "../api.js";
import { BoardView } from "../boards.js";
import { sendMove } from "../commands.js";
import { connection } from "../connection.js";
import { h, Region } from "../dom.js";
import { originLine } from "../game/origin.js";
import { InputForm } from "../input/form.js";
import { rulesText } from "../rules.js";
import { isBot, seatName } from "../words.js";
import { Moves } from "./moves.js";
import { Pacer, pacingChoice } from "./pacing.js";
import { replayBar } from "./replay.js";
import { SeatsCard } from "./seats.js";
import { describe, Status } from "./status.js";
import { TalkPanel } from "./talk.js";
import { trajectory } from "./trajectory.js";
import { keepUnsent } from "./unsent.js";

/** @import {Match, State} from "../types.js" */

export class MatchScreen {
  #pacer = new Pacer(
    (/** @type {State} */ state) => this.#draw(state),
    (steps) => ask("missed_boards", steps),
    () => connection.now(),
  );
  #pacing = new Region();
  #status = new Status(() => connection.now(), this.#pacer.skipButton);
  #board = new BoardView("Board");
  #actions = new ActionButtons();
  #form = new InputForm();
  #moves = new Moves(this.#board, this.#form, sendMove);
  #talk = new TalkPanel(
    async (text) => (await ask("say", { match_id: this.#match?.view.match_id, text })).error?.message,
  );
  #underBoard = new Region();
  #seats = new SeatsCard();
  #rules = h("div", { class: "muted rules", role: "group", "aria-label": "Rules", tabindex: 0 });
  #trajectory = new Region();
  #replaying = false;
  /** @type {(() => void) | undefined} */
  #storeUnsent;
  /** @type {Match | undefined} */
  #match;

  element = h(
    "div",
    { class: "columns" },
    h(
      "div",
      { class: "stack" },
      this.#status.element,
      h("div", { class: "stage" }, this.#board.elements, this.#form.element, this.#underBoard.element),
    ),
    h(
      "div",
      { class: "stack" },
      this.#talk.element,
      this.#seats.element,
      h("details", { class: "panel", open: true }, h("summary", {}, "Rules"), this.#rules),
      this.#pacing.element,
    ),
    this.#trajectory.element,
    h("div", { class: "below" }, agentPanel),
  );

  /** @param {State} state */
  async update(state) {
    const { seats, view } = state.match;
    const facesBots = view.seat !== null && seats.some(isBot);
    this.#pacing.update(facesBots, () => facesBots && pacingChoice());
    await this.#pacer.update(state, facesBots);
  }

  /** @param {State} state */
  async #draw({ match }) {
    const { view } = match;
    this.#match = match;
    this.#status.update(match, describe(match));
    this.#seats.update(match);
    if (!this.#rules.hasChildNodes())
      this.#rules.append(originLine(match.origin) || "", rulesText(match.environment.rules));
    this.#trajectory.update([match.rows, match.more_rows, match.seats, view.done], () => trajectory(match));
    this.#storeUnsent ??= keepUnsent(view.match_id, this.#form, this.#talk);
    this.#talk.update(match.talk, view, (seat) => seatName(match.seats, seat));
    const play = this.#moves.update(view);
    this.#underBoard.update(view.done, () =>
      view.done ? match.board && replayBar(match, this.#board) : view.seat !== null && this.#actions.element,
    );
    this.#actions.update(view.legal_actions, play);
    if (this.#replaying) return;
    this.#replaying = view.done;
    if (match.board) await this.#board.show(match.board, view.legal_actions, play, view);
    else this.#board.say(whyNoBoard(match));
  }

  /** @param {boolean} calledHere An agent in this very tab may lead the person away from a match that can wait. */
  isBusy(calledHere) {
    const { view, clocked } = this.#match ?? {};
    if (view?.done) {
      const turn = this.#underBoard.element.querySelector("input");
      return !calledHere && turn !== null && turn.value !== turn.max;
    }
    const isWriting = !this.#form.element.hidden || this.#talk.unsent;
    return view !== undefined && view.seat !== null && Boolean(clocked || isWriting || !calledHere);
  }

  dispose() {
    this.#storeUnsent?.();
    this.#pacer.dispose();
    this.#status.dispose();
    this.#board.dispose();
  }
}

/** @param {Match} match */
function whyNoBoard({ board_error, view }) {
  if (board_error) return `The board cannot be drawn: ${board_error}`;
  if (view.done) return "The match ended before the deal.";
  return "You have no seat, and this game has secrets. The replay opens here when the match ends.";
}
