// A playout step by step: the state, each seat's view, what was revealed and the game's own log.

import { ask } from "../api.js";
import { button, h, Region, scrollingTable, select } from "../dom.js";
import { signed } from "../words.js";
import { PLAY_NAMES } from "./comparison.js";
import { failure } from "./failure.js";
import { pairedSteps } from "./paired-trace.js";
import { toldList } from "./reveals.js";

/** @import {Check, Environment, Play, Step, Views} from "../types.js" */

/** @typedef {{seed: string, actions: unknown, draws: unknown, players: number | null}} Playout */
/** @typedef {{revision: number, next_cursor: number, steps: Step[]}} Shown */

const PAIRED_STEPS = 20;

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text; // The server says what is wrong with it.
  }
}

const json = (/** @type {unknown} */ value) => h("code", {}, JSON.stringify(value));

/** @param {Step} step */
function stepRow({ turn, action, state, views, rewards, log, reveals = [] }) {
  const seatCells = views.map(({ observation, legal_actions, inputs = {} }) => [
    h("div", {}, json(observation)),
    legal_actions.length > 0 && h("div", { class: "pass" }, "can play ", json(legal_actions)),
    Object.keys(inputs).length > 0 && h("div", { class: "muted" }, "with the inputs ", json(inputs)),
  ]);
  const move = [
    h("div", {}, turn === 0 ? "init" : json(action)),
    rewards?.some(Boolean) && rewards.map(signed).join(" / "),
    toldList(reveals),
  ];
  const cells = [
    turn,
    move,
    [json(state), log.length > 0 && h("pre", { class: "warn" }, log.join("\n"))],
    ...seatCells,
  ];
  return h("tr", {}, ...cells.map((cell) => h("td", {}, cell)));
}

export class Trace {
  #seed = h("input", { value: "0", size: 12, maxlength: 200 });
  #actions = h("input", { placeholder: "a, b, c" });
  #draws = h("input", { placeholder: "[[turn, place, value]]" });
  #drawsField = h("label", { class: "row", hidden: true }, "Draws", this.#draws);
  #seats = new Region();
  #result = new Region();
  #problem = new Region();
  /** @type {Environment | undefined} */
  #game;
  /** @type {number | null} */
  #players = null;
  // Only the latest request may show its reply.
  #requests = 0;
  #runButton = button("Run", () => this.#run(), { class: "primary" });
  element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "row", onkeydown: this.#runOnEnter.bind(this) },
      this.#seats.element,
      h("label", { class: "row" }, "Seed", this.#seed),
      h("label", { class: "row" }, "First moves", this.#actions),
      this.#drawsField,
      this.#runButton,
    ),
    this.#result.element,
    this.#problem.element,
  );

  /** @param {Environment} game */
  async update(game) {
    const changed = game.revision !== this.#game?.revision;
    this.#game = game;
    if (!changed) return;
    this.#seat(this.#players);
    await this.#run();
  }

  /** @param {number | null} players If an edit has ruled that many out, the usual number is taken. */
  #seat(players) {
    const { seat_counts: counts = [], usual_seat_count = null } = this.#game ?? {};
    this.#players = players !== null && counts.includes(players) ? players : usual_seat_count;
    const options = counts.map((count) => /** @type {[number, string]} */ ([count, String(count)]));
    const picker = select(options, this.#players ?? 0, (count) => {
      this.#players = Number(count);
    });
    this.#seats.replace(counts.length > 1 && h("label", { class: "row" }, "Seats", picker));
  }

  /** @param {KeyboardEvent} event */
  #runOnEnter({ key, target }) {
    if (key === "Enter" && target instanceof HTMLInputElement) this.#runButton.click();
  }

  /** @param {Check} check */
  follow({ seed, actions, draws, players, views }) {
    this.#seat(players);
    this.#fill({ seed: seed ?? "0", actions: actions ?? [], draws: draws ?? null });
    return views?.plays ? this.#compare(views.plays, views, this.#players, PAIRED_STEPS) : this.#run();
  }

  /** @param {Play} play */
  #fill({ seed, actions, draws }) {
    this.#seed.value = seed;
    this.#actions.value = JSON.stringify(actions);
    this.#draws.value = draws?.length ? JSON.stringify(draws) : "";
    this.#drawsField.hidden = !draws?.length;
  }

  #firstMoves() {
    const text = this.#actions.value.trim();
    return text.startsWith("[") ? parsed(text) : text.split(/\s*,\s*/).filter(Boolean);
  }

  /**
   * @param {Play[]} plays
   * @param {Views} views
   * @param {number | null} players
   * @param {number} count How many steps to show, which end where the views differ.
   * @returns {Promise<void>}
   */
  async #compare(plays, views, players, count) {
    const request = ++this.#requests;
    const last = views.turn ?? 0;
    const first = Math.max(0, last + 1 - count);
    /** @type {Step[][]} */
    const traced = [];
    for (const play of plays) {
      const steps = [];
      for (let cursor = first; cursor !== null && cursor <= last; ) {
        const reply = await ask("trace_episode", { environment: this.#game?.id, ...play, players, cursor });
        if (request !== this.#requests) return;
        if (!reply.ok)
          return this.#show(
            null,
            failure(reply, () => this.#compare(plays, views, players, count)),
          );
        steps.push(...reply.steps);
        cursor = reply.next_cursor;
      }
      traced.push(steps.filter(({ turn }) => turn <= last));
    }
    const alone = (/** @type {Play} */ play, /** @type {number} */ place) =>
      button(`Trace only ${PLAY_NAMES[place]}`, () => {
        this.#fill(play);
        this.#seat(players);
        return this.#run();
      });
    const list = pairedSteps(traced, views);
    this.#show([
      first > 0 && button("Earlier steps", () => this.#compare(plays, views, players, count + PAIRED_STEPS)),
      list,
      h("div", { class: "row" }, plays.map(alone)),
    ]);
    if (count > PAIRED_STEPS) return;
    list.lastElementChild?.querySelector("summary")?.focus({ preventScroll: true });
    list.lastElementChild?.scrollIntoView({ block: "nearest" });
  }

  #run() {
    const draws = parsed(this.#draws.value.trim() || "[]");
    if (!this.#result.element.hasChildNodes()) this.#show(h("p", { class: "muted" }, "Loading…"));
    return this.#play({ seed: this.#seed.value, actions: this.#firstMoves(), draws, players: this.#players });
  }

  /**
   * @param {Playout} playout Later pages are of this one, whatever the fields say by then.
   * @param {Shown} [shown] The pages so far.
   * @returns {Promise<void>}
   */
  async #play(playout, shown) {
    const request = ++this.#requests;
    const cursor = shown?.next_cursor ?? 0;
    const reply = await ask("trace_episode", { environment: this.#game?.id, ...playout, cursor });
    if (request !== this.#requests) return;
    if (!reply.ok && shown) return this.#problem.replace(failure(reply, () => this.#play(playout, shown)));
    if (!reply.ok)
      return this.#show(
        null,
        failure(reply, () => this.#run()),
      );
    // Steps of two revisions must not be joined.
    if (shown && shown.revision !== reply.revision) return this.#play(playout);
    const { fault, next_cursor, revision } = reply;
    const steps = [...(shown?.steps ?? []), ...reply.steps];
    const seats = Array.from({ length: reply.players }, (_, seat) => `Seat ${seat}`);
    this.#show([
      h("p", { class: "muted small" }, `Revision ${revision} with the seed `, h("code", {}, playout.seed)),
      steps.length > 0 &&
        scrollingTable("Steps", ["Turn", "Move", "State and log", ...seats], steps.map(stepRow), "trace-table"),
      next_cursor !== null && button("More steps", () => this.#play(playout, { revision, next_cursor, steps })),
      fault && h("pre", { class: "fail" }, [...(fault.log ?? []), fault.message].join("\n")),
      !fault && next_cursor === null && h("p", { class: "muted" }, `End: ${reply.end}`),
    ]);
  }

  /**
   * @param {import("../dom.js").Child} result
   * @param {HTMLElement} [problem]
   */
  #show(result, problem) {
    this.#result.replace(result);
    this.#problem.replace(problem);
  }
}
