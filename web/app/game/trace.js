// A playout step by step: the state, each seat's view, what was revealed and the game's own log.

import { ask } from "../api.js";
import { button, h, Region, scrollingTable } from "../dom.js";
import { signed } from "../words.js";
import { PLAY_NAMES } from "./comparison.js";
import { pairedSteps } from "./paired-trace.js";
import { toldList } from "./reveals.js";

/** @import {Check, Environment, Play, Step, Views} from "../types.js" */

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
      this.#drawsField,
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
  follow({ seed, actions, draws, players, views }) {
    this.#players = players;
    this.#fill({ seed: seed ?? "0", actions: actions ?? [], draws: draws ?? null });
    return views?.plays ? this.#compare(views.plays, views, PAIRED_STEPS) : this.#run(0);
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
   * @param {number} count How many steps to show, which end where the views differ.
   */
  async #compare(plays, views, count) {
    const last = views.turn ?? 0;
    const first = Math.max(0, last + 1 - count);
    /** @type {Step[][]} */
    const traced = [];
    for (const play of plays) {
      const steps = [];
      for (let cursor = first; cursor !== null && cursor <= last; ) {
        const input = { ...play, players: this.#players, cursor };
        const reply = await ask("trace_episode", { environment: this.#game?.id, ...input });
        if (!reply.ok) return this.#result.replace(h("p", { class: "fail" }, reply.error.message));
        steps.push(...reply.steps);
        cursor = reply.next_cursor;
      }
      traced.push(steps.filter(({ turn }) => turn <= last));
    }
    const alone = (/** @type {Play} */ play, /** @type {number} */ place) =>
      button(`Trace only ${PLAY_NAMES[place]}`, () => {
        this.#fill(play);
        return this.#run(0);
      });
    const list = pairedSteps(traced, views);
    this.#result.replace([
      first > 0 && button("Earlier steps", () => this.#compare(plays, views, count + PAIRED_STEPS)),
      list,
      h("div", { class: "row" }, plays.map(alone)),
    ]);
    if (count > PAIRED_STEPS) return;
    list.lastElementChild?.querySelector("summary")?.focus({ preventScroll: true });
    list.lastElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} cursor */
  async #run(cursor) {
    const draws = parsed(this.#draws.value.trim() || "[]");
    const input = { seed: this.#seed.value, actions: this.#firstMoves(), draws, players: this.#players, cursor };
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
