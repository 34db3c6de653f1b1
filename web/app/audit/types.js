// What the workbench is sent. arena_server/server/tools/auditing.py and arena_server/audit/report.py build it.

/**
 * @typedef {"pass" | "fail" | "inconclusive"} Verdict
 * @typedef {"clicks" | "tools"} RouteName
 *
 * @typedef {object} ListedAudit
 * @property {string} audit_id
 * @property {string} title
 * @property {number} created_at
 * @property {"awaiting_approval" | "running" | "finished" | "expired"} status
 * @property {{stage: string, fraction: number} | null} progress
 * @property {Verdict | null} verdict
 * @property {string | null} problem
 *
 * @typedef {{name: string, description: string, input_schema: object | null, read_only: boolean}} ToolDefinition
 * @typedef {{rule: string, effect: string, field?: string, times?: number | null}} Invariant
 *
 * @typedef {{
 *   target: string, release: string, agent: string, tools: ToolDefinition[], arguments: Record<string, unknown>,
 *   uncompared: string[], seed: string, nonce: string, browser_session: string, expires_at: string,
 *   settle_seconds: number, page_seconds: number, invariants: Invariant[],
 * }} Commitments
 *
 * @typedef {{event: number, route: RouteName, at_ms: number, at_fault: boolean} & (
 *   {type: "click", label: string} |
 *   {type: "call", tool: string, input: Record<string, unknown>, result: unknown} |
 *   {type: "effect", kind: string, details: Record<string, unknown>, writes: boolean} |
 *   {type: "settlement", terminal: boolean, pending: number} |
 *   {type: "stopped", reason: string}
 * )} Moment
 *
 * @typedef {object} Report
 * @property {{rule: string, route: RouteName | null, message: string}[]} findings
 * @property {number} findings_omitted
 * @property {{rule: string, title: string, status: Verdict | "undecided"}[]} checks
 * @property {{version: string}} browser
 * @property {string | null} why_unsigned
 * @property {Moment[]} timeline
 * @property {{
 *   source_hints: {path: string, words: string[]}[],
 *   registered_tools: {name: string, read_only: boolean, audited: boolean}[],
 *   observed_effects: Record<RouteName, Record<string, number>>,
 * }} evidence
 *
 * @typedef {ListedAudit & {
 *   commitments: Commitments, commitments_digest: string, invariants: string[], report: Report | null,
 *   proof_url: string | null,
 * }} Audit
 */

export {};
