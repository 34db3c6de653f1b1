// The report of the checks.

import { command } from "../commands.js";
import { button, h, withCode } from "../dom.js";
import { leakComparison } from "./comparison.js";
import { isMeasuredOnly } from "./matrix.js";
import { unreachedList, whoKnowsWhat } from "./reveals.js";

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

/** @param {Report} report */
export function coverageLine({ coverage, checks, matrix }) {
  const kept = checks.some(({ id, status }) => id === "V5" && ["pass", "warn"].includes(status));
  const tag = coverage.exhausted
    ? h("span", { class: "tag pass" }, "Secrets: proved")
    : h("span", { class: "tag" }, "Secrets: sampled");
  return h("p", { class: "muted" }, kept && matrix && isMeasuredOnly(matrix) && [tag, " "], coverage.summary);
}

/**
 * @param {Check} check
 * @param {Links} [links]
 */
export function checkItem(check, links) {
  const { line, seed } = check;
  const drawn = check.views?.cause?.line;
  const buttons = links && [
    line !== null && button(`Go to line ${line}`, () => links.showLine(line)),
    !!drawn && drawn !== line && button(`Go to the draw on line ${drawn}`, () => links.showLine(drawn)),
    seed !== null &&
      links.trace &&
      button(check.views?.plays ? "Trace both plays" : "Trace it", () => links.trace?.(check)),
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
      check.views && leakComparison(check.views),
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
      report ? coverageLine(report) : h("p", { class: "muted" }, "This revision has no report yet."),
      (report?.depth !== "full" || report.checks.some((check) => check.status === "skip")) &&
        button("Run the full checks", runInFull),
    ),
    report && h("ul", { class: "list" }, ...report.checks.map((check) => checkItem(check, links)), searchItem(report)),
    hintList(report),
    report && whoKnowsWhat(report, links),
    ...((report && unreachedList(report, links)) || []),
  ];
}
