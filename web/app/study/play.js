// One match of a study: the status, the board, the rules, and the way on.

import { ActionButtons } from "../action-buttons.js";
import { BoardView } from "../boards.js";
import { h, Region } from "../dom.js";
import { InputForm } from "../input/form.js";
import { Status } from "../match/status.js";
import { TalkPanel } from "../match/talk.js";
import { result, signed } from "../words.js";
import { mainButton, rulesOf } from "./panels.js";

/** @import {StudyLink} from "./link.js" */
/** @import {Study, StudyMatch} from "./types.js" */

/**
 * @param {StudyMatch} match
 * @param {boolean} counted
 * @returns {[headline: string, detail?: string]}
 */
function describe({ view, drawn, held_action }, counted) {
  if (view.your_turn) return ["Your turn"];
  if (!view.done) return ["Waiting for the computer", held_action ? `You chose ${held_action}` : undefined];
  const headline = result({ ...view, drawn }, (seat) => (view.returns.length > 2 ? `Seat ${seat}` : "The computer"));
  if (view.fault) return [headline, `That is not your fault. ${counted ? "It counts as played." : "Play it again."}`];
  return [
    headline,
    counted ? `Your reward: ${signed(view.returns[view.seat ?? 0] ?? 0)}` : "This match does not count.",
  ];
}

export class StudyPlay {
  #board = new BoardView("Board");
  #actions = new ActionButtons();
  #form = new InputForm();
  #matchId = "";
  #talk = new TalkPanel((text) => this.#link.talk(this.#matchId, text));
  #onward = new Region();
  #rules = h("div", { class: "prose muted rules", role: "group", "aria-label": "Rules", tabindex: 0 });
  #link;
  #status;

  /** @param {StudyLink} link */
  constructor(link) {
    this.#link = link;
    this.#status = new Status(link.now);
    const stage = h("div", { class: "stage" }, this.#board.elements, this.#form.element, this.#actions.element);
    this.element = h(
      "div",
      { class: "columns" },
      h("div", { class: "stack" }, this.#status.element, this.#onward.element, stage),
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
    const play = this.#form.update(view.inputs, (action, input) =>
      this.#link.command("move", {
        match_id: view.match_id,
        action,
        input,
        expected_revision: view.revision,
        think_ms: this.#board.thinkMs(view),
      }),
    );
    if (view.done) this.#form.close();
    this.#matchId = view.match_id;
    this.#talk.update(match.talk, view, (seat) => (seat === view.seat ? "You" : "The computer"));
    const next = () => this.#link.command("next", { begun: study.begun });
    this.#status.update(match, describe(match, study.counted));
    this.#rules.textContent ||= rulesOf(study);
    this.#actions.update(view.legal_actions, play);
    this.#actions.element.style.display = view.done ? "none" : "";
    this.#onward.update(view.done && !study.code, () => {
      const label = study.counted ? "Next match" : "Play it again";
      return view.done && !study.code && h("div", { class: "row" }, mainButton(label, next));
    });
    if (match.board) this.#board.show(match.board, view.legal_actions, play, view);
    else this.#board.say("There is no board to show.");
  }

  dispose() {
    this.#status.dispose();
    this.#board.dispose();
  }
}
