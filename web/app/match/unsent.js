// A half-typed move or message, which is there again when this tab reloads or comes back to the match.

import { recall, remember } from "../storage.js";

/**
 * @param {string} matchId
 * @param {import("../input/form.js").InputForm} form
 * @param {import("./talk.js").TalkPanel} talk
 * @returns {() => void} To be called when the match leaves the page.
 */
export function keepUnsent(matchId, form, talk) {
  const key = `unsent/${matchId}`;
  const left = recall(key, "sessionStorage");
  if (left) [form.unsent, talk.unsent] = left;
  const keep = () => {
    const isEmpty = form.unsent.length === 0 && !talk.unsent;
    remember(key, isEmpty ? null : [form.unsent, talk.unsent], "sessionStorage");
  };
  addEventListener("pagehide", keep);
  return () => {
    keep();
    removeEventListener("pagehide", keep);
  };
}
