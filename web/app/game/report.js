// The report of the checks.

import { command } from "../commands.js";
import { button, h, withCode } from "../dom.js";
import { matrixTable } from "./matrix.js";

/** @import {Check, Environment, Report} from "../types.js" */
/** @typedef {{showLine(line: number): unknown, trace?(check: Check): unknown}} Links */

/** @typedef {{where: string, quote: string, message: string}} Hint */

/**
 * A report that an earlier release stored has none.
 * @param {(Report & {hints?: Hint[]}) | null} report
 */
const hintsOf = (report) => report?.hints ?? [];

/** @param {Report} report */
export function verdict(report) {
  const { checks, depth } = report;
  const ids = (/** @type {string} */ status) => checks.filter((one) => one.status === status).map((one) => one.id);
  const [failed, warned] = [ids("fail"), ids("warn")];
  if (failed.length > 0) return h("b", { class: "fail" }, `Fails ${failed.join(", ")}`);
  if (ids("skip").length > 0) return h("b", { class: "warn" }, `Could not finish ${ids("skip").join(", ")}`);
  const remarks = [
    warned.length > 0 && `warnings on ${warned.join(", ")}`,
    hintsOf(report).length > 0 && "a hint about its wording",
  ].filter(Boolean);
  const passes = `Passes the ${depth} checks${remarks.length > 0 ? `, with ${remarks.join(" and ")}` : ""}`;
  return h("b", { class: remarks.length > 0 ? "warn" : "pass" }, passes);
}

/**
 * One line for each field of the view, and of its observation.
 * @param {unknown} value
 * @returns {string[]}
 */
function fieldLines(value, depth = 0) {
  if (depth === 2 || typeof value !== "object" || value === null || Array.isArray(value))
    return [JSON.stringify(value)];
  return Object.entries(value).flatMap(([name, field]) => {
    const lines = fieldLines(field, depth + 1);
    return lines.length > 1 ? [`${name}:`, ...lines.map((line) => `  ${line}`)] : [`${name}: ${lines[0] ?? "{}"}`];
  });
}

/** @param {NonNullable<Check["views"]>} views */
function sideBySide({ seat, field, values, first, second }) {
  const sides = [fieldLines(first), fieldLines(second)];
  const side = (/** @type {string[]} */ lines, /** @type {number} */ place) =>
    h(
      "div",
      {},
      h("p", { class: "muted small" }, `Seat ${seat}’s view when ${field} is ${JSON.stringify(values[place])}`),
      h("pre", {}, ...lines.map((line) => [sides[1 - place].includes(line) ? line : h("mark", {}, line), "\n"])),
    );
  return h("div", { class: "side-by-side" }, sides.map(side));
}

/**
 * @param {Check} check
 * @param {Links} [links]
 */
export function checkItem(check, links) {
  const { line, seed } = check;
  const buttons = links && [
    line !== null && button(`Go to line ${line}`, () => links.showLine(line)),
    seed !== null && links.trace && button("Trace it", () => links.trace?.(check)),
  ];
  return h(
    "li",
    { class: "check" },
    h("b", { class: check.status === "skip" ? "muted" : check.status }, check.status),
    h(
      "div",
      { class: "stack" },
      h("b", {}, `${check.id} ${check.title}`),
      check.status !== "pass" && h("p", { class: "prose" }, withCode(check.message)),
      check.views && sideBySide(check.views),
      buttons?.some(Boolean) && h("div", { class: "row" }, buttons),
    ),
  );
}

/** @param {Report & {search?: {plays: boolean | null, message: string} | null}} report */
function searchItem({ search }) {
  if (!search) return null;
  return h(
    "li",
    { class: "search-note" },
    h("b", { class: search.plays ? "muted" : "warn" }, "note"),
    h("div", { class: "stack" }, h("b", {}, "The search bot"), h("p", { class: "prose" }, withCode(search.message))),
  );
}

/** @param {Report | null} report */
export function hintList(report) {
  const item = (/** @type {Hint} */ { message, quote }) =>
    h(
      "li",
      { class: "check" },
      h("b", { class: "warn" }, "hint"),
      h("div", { class: "stack" }, h("p", {}, message), h("pre", {}, h("bdi", {}, quote))),
    );
  return hintsOf(report).length > 0 && h("ul", { class: "list", "aria-label": "Hints" }, hintsOf(report).map(item));
}

/**
 * @param {Environment} game
 * @param {Links} links
 */
export function reportPanel({ id, report }, links) {
  const runInFull = () => command("validate_environment", { environment: id });
  return [
    h(
      "div",
      { class: "row spread" },
      h("p", { class: "muted" }, report?.coverage.summary ?? "This revision has no report yet."),
      (report?.depth !== "full" || report.checks.some((check) => check.status === "skip")) &&
        button("Run the full checks", runInFull),
    ),
    report && h("ul", { class: "list" }, ...report.checks.map((check) => checkItem(check, links)), searchItem(report)),
    hintList(report),
    report?.matrix && matrixTable(report.matrix),
  ];
}
