// The chosen matches as a file, in each format.

import { showError } from "../commands.js";
import { h } from "../dom.js";

const FORMATS = [
  { format: "jsonl", name: "JSONL", use: "The whole record, for the loader" },
  { format: "parquet", name: "Parquet", use: "One transition a row" },
  { format: "completions", name: "Completions", use: "Prompts and answers for fine-tuning" },
  { format: "chat", name: "Chat", use: "Whole conversations" },
  { format: "minari", name: "Minari", use: "A dataset for offline RL" },
];
const KEEP_FILE_MS = 60_000;

/** @param {string} url Fetched here, because a browser does not say why a plain download was refused. */
async function save(url) {
  try {
    const response = await fetch(url);
    if (!response.ok) return showError((await response.json()).error.message);
    const href = URL.createObjectURL(await response.blob());
    const name = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
    h("a", { href, download: name ?? true }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
  } catch {
    showError("The download broke off, so nothing was saved. Try again.");
  }
}

/** @param {(typeof FORMATS)[0]} format */
function offer({ format, name, use }) {
  const note = h("span", { class: "muted small", "aria-live": "polite" }, use);
  /** @param {MouseEvent} event */
  const onclick = async (event) => {
    event.preventDefault();
    if (note.textContent !== use) return;
    note.textContent = "Preparing…";
    await save(link.href);
    note.textContent = use;
  };
  // A link, so that its address can be copied into a script.
  const link = h("a", { class: "button", download: true, "aria-label": `Download ${name}`, onclick }, name);
  return { format, link, element: h("div", { class: "field" }, link, note) };
}

export class Downloads {
  #offers = FORMATS.map(offer);
  #asFolder = h("input", { type: "checkbox", onchange: () => this.#address() });
  #tableUrl = "";
  /** @type {Record<string, string>} */
  #filters = {};
  element = h(
    "section",
    { class: "panel downloads" },
    h("h2", {}, "Download"),
    this.#offers.map(({ element }) => element),
    h("label", { class: "small" }, this.#asFolder, "As a zip, with a dataset card and the games’ sources"),
  );

  /**
   * @param {string} tableUrl
   * @param {Record<string, string>} filters
   */
  update(tableUrl, filters) {
    this.#tableUrl = tableUrl;
    this.#filters = filters;
    this.#address();
  }

  #address() {
    for (const { format, link } of this.#offers) {
      const url = new URL(this.#tableUrl);
      const query = { ...this.#filters, format, ...(this.#asFolder.checked && { folder: "true" }) };
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
      link.href = url.href;
    }
  }
}
