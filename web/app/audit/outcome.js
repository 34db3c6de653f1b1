// The verdict with its reasons and its proof, and the three kinds of evidence.

import { h } from "../dom.js";
import { effectName } from "./words.js";

/** @import {Audit, Report} from "./types.js" */

const VERDICTS = {
  pass: ["Pass", "The tool calls kept to the same rules as the clicks."],
  fail: ["Fail", "The routes differ, or one of them broke a rule."],
  inconclusive: ["Inconclusive", "The evidence is not complete, so this is neither a pass nor a fail."],
};

/** @param {Report} report */
function checks({ checks, findings, findings_omitted }) {
  const item = (/** @type {Report["checks"][0]} */ { rule, title, status }) =>
    h(
      "li",
      {},
      h("span", { class: `tag ${status}` }, status),
      h(
        "div",
        {},
        title,
        findings
          .filter((finding) => finding.rule === rule)
          .map(({ route, message }) => h("p", { class: status }, rule !== "parity" && `By ${route}: `, message)),
      ),
    );
  const broken = checks.filter(({ status }) => status === "fail" || status === "inconclusive");
  const held = checks.filter(({ status }) => status === "pass");
  const list = (/** @type {Report["checks"]} */ some) => h("ul", { class: "list rules-checked" }, some.map(item));
  return [
    broken.length > 0 && list(broken),
    findings_omitted > 0 && h("p", { class: "muted" }, `And ${findings_omitted} more findings.`),
    held.length > 0 && h("details", {}, h("summary", { class: "small" }, `${held.length} checks passed`), list(held)),
  ];
}

/** @param {Audit} audit */
export function outcome({ title, verdict, problem, report, proof_url }) {
  const [headline, meaning] = VERDICTS[verdict ?? "inconclusive"];
  const verify = `arena verify FILE --trust ${location.origin} --require pass`;
  return h(
    "section",
    { class: `panel verdict verdict-${verdict}`, "aria-label": "Verdict" },
    h("h2", {}, h("strong", { class: verdict }, headline), " ", title),
    h("p", { class: "muted" }, problem ?? meaning),
    report && checks(report),
    proof_url
      ? h(
          "div",
          { class: "row" },
          h("a", { class: "button primary", href: proof_url, download: true }, "Download the proof"),
          h("code", { class: "muted" }, verify),
        )
      : report && h("p", { class: "muted" }, report.why_unsigned),
  );
}

/** @param {Report} report */
export function evidence({ evidence: { source_hints, registered_tools, observed_effects }, browser }) {
  /** @type {(title: string, worth: string, lines: string[]) => HTMLElement} */
  const kind = (title, worth, lines) =>
    h(
      "div",
      {},
      h("h3", {}, title),
      h("p", { class: "muted small" }, worth),
      h("ul", { class: "small" }, ...(lines.length > 0 ? lines : ["None"]).map((line) => h("li", {}, line))),
    );
  const audited = registered_tools.filter((tool) => tool.audited);
  const others = registered_tools.length - audited.length;
  const counted = (/** @type {Record<string, number>} */ counts) =>
    Object.entries(counts).map(([name, count]) => `${effectName(name)} (${count})`);
  return h(
    "section",
    { class: "panel" },
    h("h2", {}, "Evidence"),
    h(
      "div",
      { class: "evidence" },
      kind(
        "Hints in the source",
        "What the page says of itself. It decides nothing.",
        source_hints.map(({ path, words }) => `${path} has ${words.join(", ")}`),
      ),
      kind("Tools registered", `What Chromium ${browser.version} was offered. A claim, and no more.`, [
        ...audited.map(({ name, read_only }) => `${name}${read_only ? ", said to be read-only" : ""}`),
        ...(others > 0 ? [`${others} others, not audited`] : []),
      ]),
      kind(
        "Observed effects",
        "What the target’s server recorded. This decides.",
        Object.entries(observed_effects).map(
          ([route, counts]) => `By ${route}: ${counted(counts).join(", ") || "none"}`,
        ),
      ),
    ),
  );
}
