// The two routes side by side. An effect that both had shares a row, so one that stands alone is a difference.

import { h, Region } from "../dom.js";
import { effectName } from "./words.js";

/** @import {Moment, Report} from "./types.js" */

// Beyond this many moments, those that changed nothing are folded away.
const CROWDED = 30;
const GIST_FIELDS = 3;

/** @param {Record<string, unknown>} fields */
function gist(fields) {
  const isShort = (/** @type {unknown} */ value) => typeof value !== "object" && String(value).length <= 24;
  const short = Object.entries(fields).filter(([, value]) => isShort(value));
  return short
    .slice(0, GIST_FIELDS)
    .map(([name, value]) => (name.endsWith("_usd") ? `$${value}` : `${name} ${value}`))
    .join(", ");
}

/**
 * @param {Moment} moment
 * @returns {[headline: string, gist?: string, whole?: unknown]}
 */
function describe(moment) {
  switch (moment.type) {
    case "click":
      return ["Click", moment.label];
    case "call":
      return [`Call ${moment.tool}`, gist(moment.input), { input: moment.input, result: moment.result }];
    case "effect":
      return [effectName(moment.kind), gist(moment.details), moment.details];
    case "settlement":
      return moment.terminal && !moment.pending ? ["Settled"] : ["Not settled", `${moment.pending} pending`];
    case "stopped":
      return ["Stopped", moment.reason];
  }
}

/** @param {Moment} moment */
function cell(moment) {
  const [headline, brief, whole] = describe(moment);
  const time = h("span", { class: "moment-time" }, `${(moment.at_ms / 1000).toFixed(2)} s`);
  const mark = moment.at_fault && h("span", { class: "tag fail" }, "finding");
  const words = [time, h("b", {}, headline), " ", brief, " ", mark];
  const attributes = { class: `moment ${moment.type}${moment.at_fault ? " at-fault" : ""}` };
  if (whole === undefined) return h("div", attributes, words);
  return h("details", attributes, h("summary", {}, words), h("pre", {}, JSON.stringify(whole, null, 1)));
}

/** @param {Moment} moment */
function matters(moment) {
  if (moment.at_fault || moment.type === "settlement" || moment.type === "stopped") return true;
  return moment.type === "effect" && !moment.kind.endsWith("_row") && (moment.writes || moment.kind === "refusal");
}

/** @param {Moment} moment What makes two moments the same. A click or a call has no counterpart. */
function identity(moment) {
  if (moment.type === "effect") return JSON.stringify([moment.kind, moment.at_fault || moment.details]);
  return moment.type === "settlement" ? moment.type : null;
}

/**
 * @param {Moment[]} left
 * @param {Moment[]} right
 */
function aligned(left, right) {
  /** @type {(Moment | undefined)[][]} */
  const rows = [];
  const identities = right.map(identity);
  let [fromLeft, fromRight] = [0, 0];
  const takeUpTo = (/** @type {number} */ toLeft, /** @type {number} */ toRight) => {
    while (fromLeft < toLeft || fromRight < toRight) {
      const one = fromLeft < toLeft ? left[fromLeft] : undefined;
      const other = fromRight < toRight ? right[fromRight] : undefined;
      // A click may stand beside a call. An effect with no counterpart stands beside nothing.
      const row =
        one && identity(one) ? [one, undefined] : other && identity(other) ? [undefined, other] : [one, other];
      rows.push(row);
      if (row[0]) fromLeft++;
      if (row[1]) fromRight++;
    }
  };
  left.forEach((moment, place) => {
    const twin = identity(moment) ? identities.indexOf(identity(moment), fromRight) : -1;
    if (twin < 0) return;
    takeUpTo(place, twin);
    rows.push([left[fromLeft++], right[fromRight++]]);
  });
  takeUpTo(left.length, right.length);
  return rows;
}

export class Timeline {
  #table = new Region();

  /** @param {Report} report */
  constructor({ timeline }) {
    const moments = timeline.toSorted((one, other) => one.at_ms - other.at_ms || one.event - other.event);
    const crowded = moments.length > CROWDED;
    const show = (/** @type {boolean} */ all) => this.#draw(all ? moments : moments.filter(matters));
    const toggle = h("input", { type: "checkbox", onchange: () => show(toggle.checked) });
    this.element = h(
      "section",
      { class: "panel" },
      h(
        "div",
        { class: "row spread" },
        h("h2", {}, "Timeline"),
        crowded && h("label", { class: "row small" }, toggle, `Show all ${moments.length} events`),
      ),
      this.#table.element,
    );
    show(!crowded);
  }

  /** @param {Moment[]} moments */
  #draw(moments) {
    const of = (/** @type {string} */ route) => moments.filter((moment) => moment.route === route);
    const rows = aligned(of("clicks"), of("tools")).map((pair) =>
      h("tr", {}, ...pair.map((moment) => h("td", {}, moment && cell(moment)))),
    );
    const head = ["By clicks", "By tools"].map((heading) => h("th", { scope: "col" }, heading));
    this.#table.replace(h("table", { class: "timeline" }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)));
  }
}
