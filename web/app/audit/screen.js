// The workbench: prepare an audit, review and approve it, and read what the two routes did.

import { agentPanel } from "../agent-panel.js";
import { ask } from "../api.js";
import { command, showError } from "../commands.js";
import { connection } from "../connection.js";
import { button, h, Region, withCode } from "../dom.js";
import { registerTools } from "../webmcp.js";
import { when } from "../words.js";
import { review } from "./commitments.js";
import { evidence, outcome } from "./outcome.js";
import { Preparation } from "./prepare.js";
import { Timeline } from "./timeline.js";

/** @import {State} from "../types.js" */
/** @import {Audit, ListedAudit} from "./types.js" */

const REFRESH_MS = 30_000;
const STATUS_WORDS = { awaiting_approval: "to review", running: "running", expired: "expired", finished: "" };

export class AuditScreen {
  #open = new AbortController();
  #unavailable = new Region();
  #announcement = h("p", { class: "audit-announcement", role: "status" });
  #detail = new Region();
  #progress = new Region();
  #list = new Region();
  #preparation = new Preparation((id) => this.#choose(id));
  /** @type {ListedAudit[]} */
  #audits = [];
  /** @type {string | undefined} */
  #chosen;
  #fetched = "";
  // Nothing is pushed when commitments expire, or when an audit's server turns out to have been killed.
  #refresh = setInterval(() => connection.sync(), REFRESH_MS);

  element = h(
    "div",
    { class: "stack audit" },
    h(
      "div",
      {},
      h("h1", { tabindex: -1 }, "Audit"),
      h(
        "p",
        { class: "muted" },
        "Is a tool call held to the same rules as a click? Run both, and compare what happens.",
      ),
    ),
    this.#unavailable.element,
    h(
      "div",
      { class: "columns" },
      h("div", { class: "stack" }, this.#progress.element, this.#detail.element),
      h("div", { class: "stack" }, this.#preparation.element, this.#list.element),
    ),
    agentPanel,
    this.#announcement,
  );

  constructor() {
    document.title = "Audit · ArenaMCP";
    registerTools(this.#open.signal, "audit");
  }

  /** @param {State} state */
  async update({ audit: { audits, unavailable } }) {
    this.#unavailable.update(unavailable, () => unavailable && h("p", { class: "banner" }, withCode(unavailable)));
    const shown = audits.find(({ audit_id }) => audit_id === this.#chosen);
    const isNew = audits[0] && !this.#audits.some(({ audit_id }) => audit_id === audits[0].audit_id);
    // An agent's new audit never takes the place of one under review, where it could catch a click meant for that one.
    if (!shown || (isNew && shown.status !== "awaiting_approval")) this.#chosen = audits[0]?.audit_id;
    this.#audits = audits;
    await this.#draw();
  }

  /** From choosing a target until the verdict is in. */
  isBusy() {
    const status = this.#audits.find(({ audit_id }) => audit_id === this.#chosen)?.status;
    return status === "awaiting_approval" || status === "running" || this.#preparation.isHalfFilled();
  }

  /** @param {string} id */
  async #choose(id) {
    this.#chosen = id;
    await this.#draw();
    this.element.querySelector(".audit-detail")?.scrollIntoView({ block: "nearest" });
  }

  async #draw() {
    const listed = this.#audits.find(({ audit_id }) => audit_id === this.#chosen);
    const rows = this.#audits.map(({ progress, ...rest }) => rest);
    this.#list.update([rows, this.#chosen], () => rows.length > 0 && this.#history());
    this.#progress.update(listed?.status === "running" && [listed.progress], () => listed && progress(listed));
    const wanted = JSON.stringify([listed?.audit_id, listed?.status]);
    if (wanted === this.#fetched) return;
    this.#fetched = wanted;
    if (!listed) return this.#detail.replace(introduction());
    const reply = await ask("read_audit", { audit_id: listed.audit_id });
    if (wanted !== this.#fetched) return;
    if (!reply.ok) {
      this.#fetched = "";
      return showError(reply.error.message);
    }
    const audit = /** @type {Audit} */ (/** @type {unknown} */ (reply));
    this.#announcement.textContent = `${audit.title}: ${audit.verdict ?? STATUS_WORDS[audit.status]}`;
    this.#detail.replace(h("div", { class: "stack audit-detail" }, this.#panels(audit)));
  }

  /** @param {Audit} audit */
  #panels(audit) {
    const { audit_id, report } = audit;
    const approve = async () => {
      const { commitments, commitments_digest } = audit;
      const approved = await command("approve_audit", { audit_id, commitments_digest });
      if (approved.ok) await command("run_audit", { capability: approved.capability, commitments });
    };
    return [
      audit.status === "finished" && outcome(audit),
      report && new Timeline(report).element,
      report && evidence(report),
      review(audit, approve, () => command("discard_audit", { audit_id })),
    ];
  }

  #history() {
    const item = (/** @type {ListedAudit} */ { audit_id, title, created_at, status, verdict }) =>
      h(
        "li",
        {},
        button(
          [
            h("span", {}, title, h("span", { class: "muted small" }, when(created_at))),
            h("span", { class: `tag ${verdict ?? ""}` }, verdict ?? STATUS_WORDS[status]),
          ],
          () => this.#choose(audit_id),
          { "aria-current": audit_id === this.#chosen && "true" },
        ),
      );
    const items = this.#audits.map(item);
    return h("section", { class: "panel" }, h("h2", {}, "Your audits"), h("ul", { class: "list audits" }, items));
  }

  dispose() {
    clearInterval(this.#refresh);
    this.#open.abort();
  }
}

/** @param {ListedAudit} audit */
function progress({ status, progress }) {
  const bar = h("progress", { value: progress?.fraction, "aria-label": "Progress of the audit" });
  return status === "running" && h("p", { class: "panel running" }, bar, `${progress?.stage ?? "Running"}…`);
}

function introduction() {
  const step = (/** @type {string} */ name, /** @type {string} */ text) => h("li", {}, h("b", {}, name), " ", text);
  return h(
    "section",
    { class: "panel" },
    h("h2", {}, "How it works"),
    h(
      "ol",
      { class: "steps" },
      step("Prepare.", "You or your agent pick a target. What will run is fixed, down to the release and the tool."),
      step("Approve.", "No tool can. An approval is good for one run of exactly that."),
      step("Run.", "A real browser takes a fresh copy of the target by clicks, and another by WebMCP calls."),
      step("Compare.", "Once nothing is pending, the server’s own records of the two decide. The result is signed."),
    ),
  );
}
