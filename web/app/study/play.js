// One match of a study: the status, the board, the rules, and the way on.

import { ActionButtons } from "../action-buttons.js";
import { BoardView } from "../boards.js";
import { h } from "../dom.js";
import { InputForm } from "../input/form.js";
import { Moves } from "../match/moves.js";
import { Status } from "../match/status.js";
import { TalkPanel } from "../match/talk.js";
import { keepUnsent } from "../match/unsent.js";
import { rulesText } from "../rules.js";
import { result, signed } from "../words.js";

/** @import {StudyLink} from "./link.js" */
/** @import {Study, StudyMatch} from "./types.js" */

// It is the same for a person and for the server, since a study may ask which it was.
const OTHER = "The other player";

/**
 * @param {StudyMatch} match
 * @param {boolean} counted
 * @returns {[headline: string, detail?: string]}
 */
function describe({ view, drawn, others_win, held_action }, counted) {
  if (view.your_turn) return ["Your turn"];
  const isCrowd = view.returns.length > 2;
  const waiting = isCrowd ? "Waiting for the others" : "Waiting for the other player";
  if (!view.done) return [waiting, held_action ? `You chose ${held_action}` : undefined];
  const excuse = `That is not your fault. ${counted ? "It counts as played." : "Play it again."}`;
  if (view.ended_by != null && view.ended_by !== view.seat) return ["Another player has stopped playing", excuse];
  const headline = result({ ...view, drawn, others_win }, (seat) => (isCrowd ? `Seat ${seat}` : OTHER));
  if (view.fault) return [headline, excuse];
  return [
    headline,
    counted ? `Your reward: ${signed(view.returns[view.seat ?? 0] ?? 0)}` : "This match does not count.",
  ];
}

export class StudyPlay {
  #board = new BoardView("Board");
  #actions = new ActionButtons();
  #form = new InputForm();
  #moves = new Moves(this.#board, this.#form, (move) => this.#link.command("move", move));
  #matchId = "";
  #talk = new TalkPanel((text) => this.#link.talk(this.#matchId, text));
  #rules = h("div", { class: "muted rules", role: "group", "aria-label": "Rules", tabindex: 0 });
  /** @type {(() => void) | undefined} */
  #storeUnsent;
  #link;
  #status;

  /**
   * @param {StudyLink} link
   * @param {HTMLElement} onward What comes after the match. It stands under the result, where a phone shows it.
   * @param {HTMLElement} skipButton
   */
  constructor(link, onward, skipButton) {
    this.#link = link;
    this.#status = new Status(link.now, skipButton);
    const stage = h("div", { class: "stage" }, this.#board.elements, this.#form.element, this.#actions.element);
    this.element = h(
      "div",
      { class: "columns" },
      h("div", { class: "stack" }, this.#status.element, onward, stage),
      h(
        "div",
        { class: "stack" },
        this.#talk.element,
        h("details", { class: "panel", open: true }, h("summary", {}, "Rules"), this.#rules),
      ),
    );
  }

  /**
   * @param {Study} study
   * @param {StudyMatch} match
   */
  update(study, match) {
    const { view } = match;
    this.#storeUnsent ??= keepUnsent(view.match_id, this.#form, this.#talk);
    const play = this.#moves.update(view);
    this.#matchId = view.match_id;
    this.#talk.update(match.talk, view, (seat) => (seat === view.seat ? "You" : "Another player"));
    this.#status.update(match, describe(match, study.counted));
    if (!this.#rules.hasChildNodes()) this.#rules.append(rulesText(study.game.rules));
    this.#actions.update(view.legal_actions, play);
    this.#actions.element.style.display = view.done ? "none" : "";
    if (match.board) this.#board.show(match.board, view.legal_actions, play, view);
    else this.#board.say("There is no board to show.");
  }

  dispose() {
    this.#storeUnsent?.();
    this.#status.dispose();
    this.#board.dispose();
  }
}
