// The commitments, whole, and the one button that approves them.

import { button, h } from "../dom.js";

/** @import {Child} from "../dom.js" */
/** @import {Audit, ToolDefinition} from "./types.js" */

const code = (/** @type {unknown} */ value) => h("code", {}, typeof value === "string" ? value : JSON.stringify(value));

/** @param {ToolDefinition} tool */
function definition({ name, description, input_schema, read_only }) {
  return h(
    "details",
    {},
    h("summary", {}, code(name), " ", read_only && h("span", { class: "tag" }, "says read-only")),
    h("p", {}, description),
    h("pre", { class: "muted" }, JSON.stringify(input_schema, null, 2)),
  );
}

/** @param {Audit} audit */
function terms({ commitments, commitments_digest, invariants }) {
  const { tools, uncompared, settle_seconds, page_seconds } = commitments;
  const but = uncompared.length > 0 ? `, other than ${uncompared.map((kind) => `"${kind}"`).join(", ")}` : "";
  const rules = [`Both routes have the same effects${but}.`, "A read-only tool changes nothing.", ...invariants];
  /** @type {[string, Child][]} */
  const rows = [
    ["Target", [code(commitments.target), ", from seed ", code(commitments.seed)]],
    ["Release", code(commitments.release)],
    [tools.length > 1 ? "Tools" : "Tool", tools.map(definition)],
    ["Arguments", code(commitments.arguments)],
    ["Must hold", h("ul", {}, ...rules.map((rule) => h("li", {}, rule)))],
    ["Settling", `Up to ${settle_seconds} s, with the page’s clock run ${page_seconds} s ahead`],
    ["Agent", code(commitments.agent)],
    ["This browser", code(commitments.browser_session)],
    ["Nonce", code(commitments.nonce)],
    ["Expires", new Date(commitments.expires_at).toLocaleString()],
    ["Digest", code(commitments_digest)],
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
