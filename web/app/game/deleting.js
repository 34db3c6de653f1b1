// Deleting one of the table's own games.

import { command, showNews } from "../commands.js";
import { deletionDialog } from "../data/confirm.js";
import { button, h } from "../dom.js";
import { notice } from "../notices.js";
import { remember } from "../storage.js";
import { download } from "./files.js";
import { unsavedEntries } from "./unsaved.js";

/** @import {Environment} from "../types.js" */

/** @type {string | undefined} */
let deletedHere;

/**
 * Says why the tab has left a game, unless this tab deleted it.
 * @param {Environment} game
 * @param {string | null} unsaved
 */
export function explainAbsence({ id, name }, unsaved) {
  if (id === deletedHere) return;
  const news = `${name} has been deleted or withdrawn.`;
  if (unsaved === null) return showNews(news);
  notice(id, [
    h("p", {}, `${news} Your unsaved text is kept until you close this notice.`),
    button("Download it", () => download(id, unsaved), { class: "primary" }),
    button("Close", () => notice(id, null)),
  ]);
}

/** @param {Environment} game */
export function gameDeletionDialog({ id: environment, name, revision, policies, review }) {
  const code = revision === 1 ? "Its source" : `All ${revision} revisions of its source`;
  const unsaved = unsavedEntries(environment).length > 0 ? ", with your unsaved changes" : "";
  const consequences = [
    policies.length > 0 && "Its policies go with it.",
    review?.status === "awaiting_review" && "It will no longer wait for the operator.",
    "Matches of it go on, open and export as before. The code that a match used is kept until that match is deleted.",
  ];
  return deletionDialog(`Delete ${name}?`, h("p", {}, `${code} will be deleted${unsaved}.`), consequences, async () => {
    deletedHere = environment;
    const { ok } = await command("delete_environment", { environment });
    deletedHere = ok ? environment : undefined;
    if (ok) for (const [key] of unsavedEntries(environment)) remember(key, null);
  });
}
