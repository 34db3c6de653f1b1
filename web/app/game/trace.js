// A playout step by step: the state, each seat's view and the game's own log.

import { ask } from "../api.js";
import { button, h, Region, scrollingTable } from "../dom.js";
import { signed } from "../words.js";

/** @import {Check, Environment, Move} from "../types.js" */
/**
 * @typedef {object} Step
 * @property {number} turn
 * @property {Move | null} action
 * @property {unknown} state
 * @property {{observation: unknown, legal_actions: string[]}[]} views
 * @property {number[] | null} rewards
 * @property {string[]} log
 */

const json = (/** @type {unknown} */ value) => h("code", {}, JSON.stringify(value));

/** @param {Step} step */
function stepRow({ turn, action, state, views, rewards, log }) {
  const seatCells = views.map(({ observation, legal_actions }) => [
    h("div", {}, json(observation)),
    legal_actions.length > 0 && h("div", { class: "pass" }, "can play ", json(legal_actions)),
  ]);
  const move =
    turn === 0 ? "init" : [h("div", {}, json(action)), rewards?.some(Boolean) && rewards.map(signed).join(" / ")];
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
  #result = new Region();
  /** @type {Environment | undefined} */
  #game;
  /** @type {number | null} */
  #players = null;
  /** @type {Step[]} */
  #steps = [];
  element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "row" },
      h("label", { class: "row" }, "Seed", this.#seed),
      h("label", { class: "row" }, "First moves", this.#actions),
      button("Run", () => this.#run(0), { class: "primary" }),
    ),
    this.#result.element,
  );

  /** @param {Environment} game */
  async update(game) {
    const changed = game.revision !== this.#game?.revision;
    this.#game = game;
    if (changed) await this.#run(0);
  }

  /** @param {Check} check */
  follow({ seed, actions, players }) {
    this.#seed.value = seed ?? "0";
    this.#actions.value = JSON.stringify(actions ?? []);
    this.#players = players;
    return this.#run(0);
  }

  #firstMoves() {
    const text = this.#actions.value.trim();
    if (!text.startsWith("[")) return text.split(/\s*,\s*/).filter(Boolean);
    try {
      return JSON.parse(text);
    } catch {
      return text; // The server says what is wrong with it.
    }
  }

  /** @param {number} cursor */
  async #run(cursor) {
    const input = { seed: this.#seed.value, actions: this.#firstMoves(), players: this.#players, cursor };
    const reply = await ask("trace_episode", { environment: this.#game?.id, ...input });
    if (!reply.ok) return this.#result.replace(h("p", { class: "fail" }, reply.error.message));
    this.#steps = [...(cursor ? this.#steps : []), ...reply.steps];
    const seats = Array.from({ length: reply.players }, (_, seat) => `Seat ${seat}`);
    const { fault, next_cursor } = reply;
    this.#result.replace([
      this.#steps.length > 0 &&
        scrollingTable("Steps", ["Turn", "Move", "State and log", ...seats], this.#steps.map(stepRow), "trace-table"),
      next_cursor !== null && button("More steps", () => this.#run(next_cursor)),
      fault && h("pre", { class: "fail" }, [...(fault.log ?? []), fault.message].join("\n")),
      !fault && next_cursor === null && h("p", { class: "muted" }, `End: ${reply.end}`),
    ]);
  }
}
