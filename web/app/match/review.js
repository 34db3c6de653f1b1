// How well each seat played a finished match: its costly moves, and what would have been better.

import { ask } from "../api.js";
import { button, h, Region, withCode } from "../dom.js";
import { forPeople, seatName } from "../words.js";

/** @import {Seat} from "../types.js" */
/**
 * @typedef {{
 *   turn: number, seat: number, action: string, input: unknown, best_action: string, best_input: unknown,
 *   regret: number | null, regret_low: number | null, blunder: boolean | null, why_unjudged: string | null,
 * }} Decision
 * @typedef {{
 *   status: "ready", method: "exact" | "search" | "none", blunder: number, unique_value: boolean | null,
 *   why_no_search: string | null, decisions: Decision[],
 * }} Report
 */

// As a share of a blunder. Less is not worth a person's attention.
const COSTLY = 0.1;
const LONGEST_CHOICE = 80;

/** @type {Record<string, string>} */
const WHY_UNJUDGED = {
  fallback: "the server chose it",
  unreached: "perfect play by the others never leads here",
  no_world: "search found no state that fits what the seat saw",
  game_error: "the game failed in search",
  out_of_time: "the review ran out of time",
};

const rounded = (/** @type {number} */ value) => Number(value.toPrecision(2)).toLocaleString();
const counted = (/** @type {number} */ count, /** @type {string} */ word) =>
  `${count} ${word}${count === 1 ? "" : "s"}`;

/**
 * @param {string} action
 * @param {unknown} input
 */
function choice(action, input) {
  const text = input == null ? action : `${action} ${JSON.stringify(input)}`;
  return h("code", {}, text.length > LONGEST_CHOICE ? `${text.slice(0, LONGEST_CHOICE)}…` : text);
}

/** @param {Report} report */
function methodInWords({ method, unique_value }) {
  const fairness = "Each move is judged only by what its seat could see.";
  if (method === "search")
    return `An estimate by search, since this game cannot be solved. It reads no bluffs or talk, and a strong player may know better. ${fairness}`;
  const basis = unique_value ? "perfect play" : "one equilibrium, of which there may be several";
  return `Exact: a cost is the expected return that a move gave up against ${basis}. ${fairness}`;
}

export class Review {
  #body = new Region();
  #stage = h("span", { class: "muted small", role: "status" });
  #progress = h("progress", { "aria-label": "Reviewing" });
  marks = h("div", { class: "review-marks", "aria-hidden": "true" });
  note = h("div", { class: "review-note stage-bar", role: "status" });
  element = h("section", { class: "match-review stage-bar stack", "aria-label": "Review" }, this.#body.element);

  /** @type {Report | undefined} */
  #report;
  #turn;

  /**
   * @param {string} matchId
   * @param {Seat[]} seats
   * @param {number} turns
   * @param {(turn: number, seat: number) => unknown} goTo
   */
  constructor(matchId, seats, turns, goTo) {
    this.matchId = matchId;
    this.seats = seats;
    this.turns = this.#turn = turns;
    this.goTo = goTo;
    this.#offer("Review", h("span", { class: "muted small" }, "Find the costly moves, and what was better."));
  }

  /** @param {number} turn The replay shows the position in which its moves were chosen. */
  showTurn(turn) {
    this.#turn = turn;
    const moves = this.#report?.decisions.filter((decision) => decision.turn === turn) ?? [];
    this.note.replaceChildren(...moves.map((decision) => h("p", {}, ...this.#verdict(decision))));
  }

  /** @param {{turn: number, seat: number}} shown */
  betterAction({ turn, seat }) {
    const move = this.#report?.decisions.find((decision) => decision.turn === turn && decision.seat === seat);
    return move && this.#isCostly(move) ? move.best_action : undefined;
  }

  /**
   * @param {string} label
   * @param {HTMLElement} beside
   */
  #offer(label, beside) {
    const start = button(label, () => void this.#follow());
    this.#body.replace(h("div", { class: "row" }, start, beside));
  }

  async #follow() {
    // It takes the focus from the button that goes, and keeps it for the result.
    this.element.tabIndex = -1;
    this.element.focus({ preventScroll: true });
    this.#body.replace(h("div", { class: "row" }, this.#progress, this.#stage));
    while (this.element.isConnected) {
      const reply = await ask("review_match", { match_id: this.matchId });
      const reading = reply.ok ? reply.review : { status: "failed", message: reply.error.message };
      if (reading.status === "ready") return this.#show(reading);
      if (reading.status === "failed")
        return this.#offer("Try again", h("span", { class: "fail" }, withCode(forPeople(reading.message))));
      if (this.#stage.textContent !== reading.stage) this.#stage.textContent = reading.stage;
      if (reading.fraction) this.#progress.value = reading.fraction;
    }
  }

  /** @param {Report} report */
  #show(report) {
    if (report.method === "none") {
      const why = `This game can be neither solved nor searched: ${report.why_no_search}.`;
      return this.#body.replace(h("p", { class: "muted" }, why));
    }
    this.#report = report;
    const costly = report.decisions.filter((decision) => this.#isCostly(decision));
    const mark = (/** @type {Decision} */ { turn, blunder }) =>
      h("i", { class: blunder && "blunder", style: `left: ${(100 * turn) / this.turns}%` });
    const item = (/** @type {Decision} */ decision) => {
      const show = button(`Turn ${decision.turn}`, () => this.goTo(decision.turn, decision.seat));
      return h("li", {}, show, h("span", {}, ...this.#verdict(decision)));
    };
    this.marks.replaceChildren(...costly.map(mark));
    this.#body.replace([
      h("h2", {}, report.method === "exact" ? "Review" : "Review (estimate)"),
      h("ul", {}, ...this.seats.map(({ seat }) => this.#summary(seat, report))),
      costly.length > 0
        ? h("ul", { class: "costly", "aria-label": "Costly moves" }, costly.map(item))
        : h("p", {}, "No costly move was found."),
      h("p", { class: "muted small" }, methodInWords(report)),
    ]);
    this.showTurn(this.#turn);
  }

  /** @param {Decision} decision An estimate whose interval reaches 0 may be only noise. */
  #isCostly({ regret, regret_low }) {
    return regret_low !== 0 && (regret ?? 0) > COSTLY * (this.#report?.blunder ?? 0);
  }

  /**
   * @param {number} seat
   * @param {Report} report
   */
  #summary(seat, { decisions }) {
    const own = decisions.filter((decision) => decision.seat === seat);
    const regrets = own.flatMap(({ regret }) => regret ?? []);
    const mean = regrets.reduce((sum, regret) => sum + regret, 0) / regrets.length;
    const parts = [
      `${regrets.length < own.length ? `${regrets.length} of ` : ""}${counted(own.length, "move")} judged`,
      ...(regrets.length > 0
        ? [counted(own.filter(({ blunder }) => blunder).length, "blunder"), `mean cost ${rounded(mean)}`]
        : []),
    ];
    return h("li", {}, h("b", {}, seatName(this.seats, seat)), `: ${parts.join(", ")}`);
  }

  /** @param {Decision} decision */
  #verdict(decision) {
    const { seat, action, input, regret, why_unjudged } = decision;
    const played = [`${seatName(this.seats, seat)} played `, choice(action, input), ". "];
    const isExact = this.#report?.method === "exact";
    if (regret === null) return [...played, `It is not judged, since ${WHY_UNJUDGED[why_unjudged ?? ""]}.`];
    if (!this.#isCostly(decision)) {
      if (!isExact) return [...played, "Search found nothing clearly better."];
      return [...played, regret ? "It cost very little." : "Nothing was better."];
    }
    const cost = `${isExact ? "" : "about "}${rounded(regret)}`;
    return [
      ...played,
      decision.blunder ? h("b", { class: "fail" }, `A blunder that cost ${cost}.`) : `It cost ${cost}.`,
      isExact ? " Better: " : " Search prefers ",
      choice(decision.best_action, decision.best_input),
      ".",
    ];
  }
}
