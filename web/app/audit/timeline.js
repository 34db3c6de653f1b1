// The two routes side by side, on one clock that starts when each one's target is ready.

import { h, Region } from "../dom.js";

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
      return [moment.kind.replaceAll("_", " "), gist(moment.details), moment.details];
    case "settlement":
      return moment.terminal && !moment.pending ? ["Settled"] : ["Not settled", `${moment.pending} pending`];
    case "stopped":
      return ["Stopped", moment.reason];
  }
}

/** @param {Moment} moment */
function cell(moment) {
  const [headline, brief, whole] = describe(moment);
  const words = [h("b", {}, headline), " ", brief, " ", moment.at_fault && h("span", { class: "tag fail" }, "finding")];
  const attributes = { class: `moment ${moment.type}${moment.at_fault ? " at-fault" : ""}` };
  if (whole === undefined) return h("div", attributes, words);
  return h("details", attributes, h("summary", {}, words), h("pre", {}, JSON.stringify(whole, null, 1)));
}

/** @param {Moment} moment */
function matters(moment) {
  if (moment.at_fault || moment.type === "settlement" || moment.type === "stopped") return true;
  return moment.type === "effect" && !moment.kind.endsWith("_row") && (moment.writes || moment.kind === "refusal");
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
    const row = (/** @type {Moment} */ moment) =>
      h(
        "tr",
        {},
        h("td", {}, moment.route === "clicks" && cell(moment)),
        h("th", { scope: "row" }, h("span", {}, `${(moment.at_ms / 1000).toFixed(2)} s`)),
        h("td", {}, moment.route === "tools" && cell(moment)),
      );
    const head = ["By clicks", "Time", "By tools"].map((heading) => h("th", { scope: "col" }, heading));
    this.#table.replace(
      h("table", { class: "timeline" }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, moments.map(row))),
    );
  }
}
