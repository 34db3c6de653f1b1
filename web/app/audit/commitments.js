// The commitments, whole, and the one button that approves them.

import { button, h } from "../dom.js";
import { effectName, ruleInWords, TOOL_USES } from "./words.js";

/** @import {Child} from "../dom.js" */
/** @import {Audit, ToolDefinition} from "./types.js" */

const code = (/** @type {unknown} */ value) => h("code", {}, typeof value === "string" ? value : JSON.stringify(value));

/** @param {ToolDefinition} tool */
function definition({ name, description, input_schema, read_only }) {
  return h(
    "details",
    {},
    h("summary", {}, TOOL_USES[name], " ", code(name), " ", read_only && h("span", { class: "tag" }, "says read-only")),
    h("p", {}, description),
    h("pre", { class: "muted" }, JSON.stringify(input_schema, null, 2)),
  );
}

/** @type {(value: Child, meaning: string) => HTMLElement} */
const explained = (value, meaning) => h("div", {}, value, h("p", { class: "muted small" }, meaning));

/** @param {string[]} sentences */
const list = (sentences) => h("ul", {}, ...sentences.map((sentence) => h("li", {}, sentence)));

/** @param {Audit} audit */
function rules({ commitments, invariants }) {
  const ignored = commitments.uncompared.map((kind) => `a ${effectName(kind)}`);
  const but =
    ignored.length > 0 ? `, not counting ${new Intl.ListFormat("en", { type: "disjunction" }).format(ignored)}` : "";
  return [
    list([
      `Clicks and tool calls have the same effects${but}.`,
      "A read-only tool changes nothing.",
      ...commitments.invariants.map((invariant, place) => ruleInWords(invariant, invariants[place])),
    ]),
    h("details", {}, h("summary", { class: "small" }, "As the proof names them"), list(invariants)),
  ];
}

/** @param {Audit} audit */
function terms(audit) {
  const { commitments, commitments_digest } = audit;
  const { tools, settle_seconds, page_seconds } = commitments;
  const given =
    "moves" in commitments.arguments ? "Each move is a seat’s number and its action." : "What both routes order.";
  /** @type {[string, Child][]} */
  const rows = [
    ["Target", [code(commitments.target), ", from seed ", code(commitments.seed)]],
    [tools.length > 1 ? "Tools" : "Tool", tools.map(definition)],
    ["Arguments", explained(code(commitments.arguments), given)],
    ["Must hold", rules(audit)],
    ["Waiting", `Up to ${settle_seconds} s for late effects, with the page’s clock run ${page_seconds} s ahead`],
    ["Expires", new Date(commitments.expires_at).toLocaleString()],
    ["Release", explained(code(commitments.release), "A hash of the code that will run.")],
    ["Agent", explained(code(commitments.agent), "Your agent’s pseudonym.")],
    ["This browser", explained(code(commitments.browser_session), "No other can use the approval.")],
    ["Nonce", explained(code(commitments.nonce), "A random value that makes this audit unlike any other.")],
    ["Digest", explained(code(commitments_digest), "A hash of all the above, which the proof repeats.")],
  ];
  return h("dl", { class: "terms" }, ...rows.map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]));
}

/**
 * @param {Audit} audit
 * @param {() => unknown} approve
 * @param {() => unknown} discard
 */
export function review(audit, approve, discard) {
  if (audit.status === "running" || audit.status === "finished") {
    const open = audit.status === "running";
    return h("details", { class: "panel", open }, h("summary", {}, "What you approved"), terms(audit));
  }
  const expired = audit.status === "expired";
  return h(
    "section",
    { class: "panel confirmation", "aria-label": "Review the audit" },
    h("h2", {}, audit.title),
    h(
      "p",
      { class: "muted" },
      expired
        ? "These commitments have expired. Prepare the audit again."
        : "Nothing has run. Approving lets exactly this run once, from this browser.",
    ),
    terms(audit),
    h(
      "div",
      { class: "row" },
      !expired && button("Approve", approve, { class: "primary" }),
      button("Discard", discard),
    ),
  );
}
