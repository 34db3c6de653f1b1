// Publishing: the request, the person's confirmation, the operator's review, and the link to share.

import { command } from "../commands.js";
import { askTwice, button, copyField, h } from "../dom.js";
import { checkItem, coverageLine, hintList } from "./report.js";
import { unreachedList, whoKnowsWhat } from "./reveals.js";

/** @import {Environment} from "../types.js" */

/** @typedef {"here" | "elsewhere" | null} UnsavedIn */

/**
 * @param {UnsavedIn} unsavedIn
 * @param {number} revision
 */
export function unsavedWarning(unsavedIn, revision) {
  const place = unsavedIn === "here" ? "the editor" : "another tab";
  return (
    unsavedIn && h("p", { class: "warn" }, `Your unsaved changes in ${place} are not part of revision ${revision}.`)
  );
}

/**
 * @param {Environment} game
 * @param {HTMLElement} leftOut The place for `unsavedWarning`.
 */
export function confirmation({ id: environment, name, revision, code_hash, report, reviewed }, leftOut) {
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
      ") passed the checks. ",
      reviewed ? "Once this server’s operator accepts it, everyone here " : "Everyone on this server ",
      "will be able to play it, read it and fork it. ",
      report?.reveals?.length
        ? "The checks take each reveal as meant. Only you can judge whether the rules allow it."
        : "Only you can judge whether what each seat sees is fair.",
    ),
    report && whoKnowsWhat(report),
    warnings.length > 0 && h("ul", { class: "list" }, ...warnings.map((check) => checkItem(check))),
    hintList(report),
    report && unreachedList(report),
    report && coverageLine(report),
    leftOut,
    h(
      "div",
      { class: "row" },
      button(
        reviewed ? "Confirm and send for review" : "Confirm and publish",
        () => command("confirm_publication", { environment, code_hash }),
        {
          class: "primary",
        },
      ),
      button("Not now", () => command("decline_publication", { environment })),
    ),
  );
}

/** @param {Environment} game */
export function reviewNotice({ id: environment, review, revision, published_revision }) {
  if (!review) return null;
  const panel = (/** @type {string} */ title, /** @type {(HTMLElement | false)[]} */ ...parts) =>
    h("section", { class: `panel review ${review.status}`, "aria-label": "Review" }, h("h2", {}, title), ...parts);
  const others =
    published_revision === null ? "Others cannot find it" : `Others still get revision ${published_revision}`;
  const meanwhile = `${others}, but you can play it and invite friends.`;
  const edited = review.revision !== revision;
  if (review.status === "refused") {
    return panel(
      `The operator refused revision ${review.revision}`,
      h("blockquote", { class: "prose" }, review.reason),
      h("p", { class: "muted" }, meanwhile, edited ? " Publish your edits to ask again." : " Edit it to ask again."),
    );
  }
  return panel(
    `Revision ${review.revision} waits for the operator`,
    h("p", {}, "It joins the gallery once this server’s operator accepts it. ", meanwhile),
    edited && h("p", { class: "muted" }, "Your later edits are not part of it. Publish them to take its place."),
    h(
      "div",
      { class: "row" },
      askTwice("Take it back", "Keep waiting", () => command("cancel_review", { environment })),
    ),
  );
}

/**
 * @param {Environment} game
 * @param {{unsavedIn: UnsavedIn, save(): Promise<boolean>, remove(): void}} workshop
 */
export function sharingCard(game, { unsavedIn, save, remove }) {
  const { id: environment, own, status, url, proof_url, revision, published_revision } = game;
  const { awaiting_confirmation, review, reviewed } = game;
  const shared = published_revision !== null;
  const submitted = reviewed && review?.revision === revision;
  const canAsk = own && published_revision !== revision && !awaiting_confirmation && !submitted;
  const askToPublish = async () => {
    // Slow checks outlast one call.
    while ((await command("publish_environment", { environment })).status === "checking");
  };
  const standing = status === "withdrawn" ? "withdrawn" : review ? "not in the gallery" : "a draft";
  const note = !shared
    ? `This game is ${standing}. Only this table, and guests that it invites, can play it.`
    : published_revision !== revision && `Others still get revision ${published_revision}.`;
  return h(
    "section",
    { class: "panel" },
    h("h2", {}, "Share"),
    note && h("p", { class: "muted" }, note),
    shared && copyField("Link to this game", url),
    proof_url && h("a", { class: "small", href: proof_url, download: true }, "Signed proof of its code and checks"),
    unsavedWarning(unsavedIn, revision),
    h(
      "div",
      { class: "row" },
      unsavedIn === "here" && button("Save and publish…", async () => (await save()) && askToPublish()),
      canAsk && button(unsavedIn ? "Publish without them…" : "Publish…", askToPublish),
      own && shared && askTwice("Withdraw", "Keep it", () => command("withdraw_environment", { environment })),
      status !== "external" &&
        button(own ? "Fork" : "Fork to edit", () => command("fork_environment", { environment })),
      own && !shared && button("Delete…", remove, { class: "danger" }),
    ),
  );
}
