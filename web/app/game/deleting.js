// Deleting one of the table's own games.

import { command } from "../commands.js";
import { deletionDialog } from "../data/confirm.js";
import { h } from "../dom.js";
import { remember } from "../storage.js";
import { unsavedEntries } from "./unsaved.js";

/** @param {import("../types.js").Environment} game */
export function gameDeletionDialog({ id: environment, name, revision, policies, review }) {
  const code = revision === 1 ? "Its source" : `All ${revision} revisions of its source`;
  const unsaved = unsavedEntries(environment).length > 0 ? ", with your unsaved changes" : "";
  const consequences = [
    policies.length > 0 && "Its policies go with it.",
    review?.status === "awaiting_review" && "It will no longer wait for the operator.",
    "Matches of it go on, open and export as before. The code that a match used is kept until that match is deleted.",
  ];
  return deletionDialog(`Delete ${name}?`, h("p", {}, `${code} will be deleted${unsaved}.`), consequences, async () => {
    const { ok } = await command("delete_environment", { environment });
    if (ok) for (const [key] of unsavedEntries(environment)) remember(key, null);
  });
}
