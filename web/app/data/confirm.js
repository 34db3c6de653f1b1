// Asks before something that cannot be undone.

import { button, h } from "../dom.js";

/**
 * The dialog stays up while the work is done. The safe choice has the focus, and Escape takes it too.
 * @param {string} question
 * @param {HTMLElement} subject What would be deleted.
 * @param {(string | false)[]} consequences
 * @param {() => Promise<unknown>} work
 * @returns {HTMLDialogElement} To be put in the page, and shown.
 */
export function deletionDialog(question, subject, consequences, work) {
  const keep = button("Keep", () => dialog.close(), { autofocus: true });
  const proceed = async () => {
    keep.disabled = true;
    remove.textContent = "Deleting…";
    await work();
    dialog.close();
  };
  const remove = button("Delete for good", proceed, { class: "danger" });
  const dialog = h(
    "dialog",
    { "aria-label": question, onclose: () => dialog.remove() },
    h(
      "div",
      { class: "stack" },
      h("h2", {}, question),
      subject,
      consequences.map((text) => text && h("p", {}, text)),
      h("div", { class: "row" }, keep, remove),
    ),
  );
  return dialog;
}
