// Publishing: the request, the person's confirmation, and the link to share.

import { command } from "../commands.js";
import { askTwice, button, copyField, h } from "../dom.js";
import { matrixTable } from "./matrix.js";
import { checkItem, hintList } from "./report.js";

/** @import {Environment} from "../types.js" */

/** @param {Environment} game */
export function confirmation({ id: environment, name, revision, code_hash, report }) {
  const warnings = report?.checks.filter((check) => check.status === "warn") ?? [];
  return h(
    "section",
    { class: "panel confirmation", "aria-label": "Confirm publishing" },
    h("h2", {}, `Publish ${name}?`),
    h(
      "p",
      {},
      `Revision ${revision} (code `,
      h("code", {}, code_hash.slice(0, 12)),
      ") passed the checks. Everyone on this server will be able to play it, read it and fork it. ",
      "Only you can judge whether what each seat sees is fair.",
    ),
    report?.matrix && matrixTable(report.matrix),
    warnings.length > 0 && h("ul", { class: "list" }, ...warnings.map((check) => checkItem(check))),
    hintList(report),
    h("p", { class: "muted small" }, report?.coverage.summary),
    h(
      "div",
      { class: "row" },
      button("Confirm and publish", () => command("confirm_publication", { environment, code_hash }), {
        class: "primary",
      }),
      button("Not now", () => command("decline_publication", { environment })),
    ),
  );
}

/** @param {Environment} game */
export function sharingCard({
  id: environment,
  own,
  status,
  url,
  proof_url,
  revision,
  published_revision,
  awaiting_confirmation,
}) {
  const shared = published_revision !== null;
  const canAsk = own && published_revision !== revision && !awaiting_confirmation;
  const askToPublish = async () => {
    // Slow checks outlast one call.
    while ((await command("publish_environment", { environment })).status === "checking");
  };
  const note = !shared
    ? `This game is ${status === "withdrawn" ? "withdrawn" : "a draft"}. Only this table, and guests that it invites, can play it.`
    : published_revision !== revision && `Others still get revision ${published_revision}.`;
  return h(
    "section",
    { class: "panel" },
    h("h2", {}, "Share"),
    note && h("p", { class: "muted" }, note),
    shared && copyField("Link to this game", url),
    proof_url && h("a", { class: "small", href: proof_url, download: true }, "Signed proof of its code and checks"),
    h(
      "div",
      { class: "row" },
      canAsk && button("Publish…", askToPublish),
      own && shared && askTwice("Withdraw", "Keep it", () => command("withdraw_environment", { environment })),
      status !== "external" &&
        button(own ? "Fork" : "Fork to edit", () => command("fork_environment", { environment })),
    ),
  );
}
