// Whether a game is fair and rewards skill. A stored report is shown at once; a new one is measured only on request.

import { ask, pause, UNREACHABLE } from "../api.js";
import { button, h, Region, select } from "../dom.js";
import { forPeople } from "../words.js";

/** @import {Environment} from "../types.js" */
/**
 * @typedef {{status: "ready", summary: Record<string, string>, cut_short: string[], random: {games: number, wins: number[], draws: number}}} Report
 * @typedef {Report | {status: "absent"} | {status: "running", stage: string, fraction: number} | {status: "failed", message: string}} Reading
 */

const TOPICS = { seats: "Seats", exact: "Solved", skill: "Skill", length: "Length", actions: "Actions" };
const RETRY_MILLISECONDS = 2000;

/** @param {Report["random"]} random */
function winShares({ games, wins, draws }) {
  if (draws === games) return null;
  // Each seat of a winning team counts the win, so the bar divides such a game among them.
  const winnersPerGame = wins.reduce((sum, count) => sum + count, 0) / (games - draws);
  const shares = [
    ...wins.map((count, seat) => ({
      count,
      width: count / winnersPerGame,
      label: `Seat ${seat} wins`,
      colour: `--seat-${seat}`,
    })),
    ...(draws > 0 ? [{ count: draws, width: draws, label: "No winner", colour: "--line" }] : []),
  ];
  const swatch = (/** @type {string} */ colour, grow = 0) =>
    h("i", { style: `background: var(${colour}); flex-grow: ${grow}` });
  return h(
    "figure",
    { class: "shares" },
    h("div", { "aria-hidden": "true" }, ...shares.map(({ width, colour }) => width > 0 && swatch(colour, width))),
    h(
      "figcaption",
      { class: "row small" },
      h("span", { class: "muted" }, winnersPerGame > 1 ? "In random play, counting shared wins" : "In random play"),
      shares.map(({ count, label, colour }) =>
        h("span", {}, swatch(colour), `${label} ${Math.round((100 * count) / games)}%`),
      ),
    ),
  );
}

/** @param {Report} report */
function findings({ summary, random, cut_short }) {
  const topics = Object.entries(TOPICS).filter(([topic]) => summary[topic]);
  return [
    !cut_short.includes("random") && winShares(random),
    h("dl", { class: "findings" }, ...topics.map(([topic, name]) => [h("dt", {}, name), h("dd", {}, summary[topic])])),
    h("p", { class: "muted small" }, summary.coverage),
  ];
}

export class Balance {
  #seats = new Region();
  #body = new Region();
  #stage = h("span", { class: "muted small", role: "status" });
  #progress = h("progress", { "aria-label": "Measuring balance" });
  element = h(
    "section",
    { class: "panel balance", hidden: true },
    h("div", { class: "row spread" }, h("h2", {}, "Balance"), this.#seats.element),
    this.#body.element,
  );

  #id = "";
  #players = 0;
  #inputs = "";
  #game = "";
  #wasAsked = false;
  // Only the latest round of asking may show its replies.
  #round = 0;

  /** @param {Environment} game */
  update({ id, code_hash, seat_counts: counts, usual_seat_count, why_unplayable, report, progress }) {
    // The full checks are followed by a measurement, so their end is a reason to look again.
    // But not at the cost of one that the person asked for: the server keeps no failure.
    const game = JSON.stringify([id, code_hash, why_unplayable]);
    const inputs = JSON.stringify([game, report?.depth, !progress]);
    if (inputs === this.#inputs || (game === this.#game && this.#wasAsked)) return;
    this.#game = game;
    this.#inputs = inputs;
    this.#id = id;
    if (!counts.includes(this.#players)) this.#players = usual_seat_count ?? 0;
    const options = counts.map((count) => /** @type {[number, string]} */ ([count, `${count} at the table`]));
    const choose = (/** @type {string} */ count) => {
      this.#players = Number(count);
      this.#follow(false);
    };
    const label = { "aria-label": "Balance for" };
    this.#seats.update(counts, () => counts.length > 1 && select(options, this.#players, choose, label));
    this.element.hidden = Boolean(why_unplayable);
    if (why_unplayable) this.dispose();
    else this.#follow(false);
  }

  dispose() {
    this.#round++;
  }

  /** @param {boolean} start */
  async #follow(start) {
    const round = ++this.#round;
    this.#wasAsked = start;
    let measure = start;
    while (round === this.#round) {
      const reply = await ask("balance", { environment: this.#id, players: this.#players, measure });
      if (round !== this.#round) return;
      if (reply.error?.code === UNREACHABLE && !measure) {
        await pause(RETRY_MILLISECONDS);
        continue;
      }
      // A run that failed between two looks has left nothing.
      measure = start && reply.balance?.status === "absent";
      if (measure) continue;
      this.#show(reply.ok ? reply.balance : { status: "failed", message: reply.error.message });
      if (reply.balance?.status !== "running") return;
    }
  }

  /** @param {Reading} reading */
  #show(reading) {
    const offer = (/** @type {string} */ label) =>
      h(
        "div",
        { class: "row" },
        button(label, () => void this.#follow(true)),
      );
    if (reading.status === "running") {
      if (this.#stage.textContent !== reading.stage) this.#stage.textContent = reading.stage;
      this.#progress.value = reading.fraction;
      this.#body.update("running", () => h("div", { class: "row" }, this.#progress, this.#stage));
      return;
    }
    this.#body.update(reading, () => {
      if (reading.status === "ready")
        return [findings(reading), reading.cut_short.length > 0 && offer("Measure again")];
      if (reading.status === "failed")
        return [h("p", { class: "fail" }, forPeople(reading.message)), offer("Try again")];
      const about = "Does any seat have an edge, and does skill beat luck? Bots find out in a minute or two.";
      return [h("p", { class: "muted" }, about), offer("Measure balance")];
    });
  }
}
