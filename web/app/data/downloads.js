// The chosen matches as a file, in each format.

import { showError } from "../commands.js";
import { h } from "../dom.js";
import { counted, matchCount } from "./figures.js";
import { ENDINGS } from "./filters.js";

/**
 * @typedef {object} Contents What a format will hold. arena_server/data/exports/forecast.py counts it.
 * @property {number} matches
 * @property {number} moves
 * @property {[ending: string, matches: number][]} cut_short
 * @property {number} no_decision
 * @property {number} fallbacks
 */

const FORMATS = [
  { format: "jsonl", name: "JSONL", use: "The whole record, for the loader" },
  { format: "parquet", name: "Parquet", use: "One transition a row" },
  { format: "minari", name: "Minari", use: "A dataset for offline RL" },
  { format: "completions", name: "Completions", use: "Prompts and answers for fine-tuning" },
  { format: "chat", name: "Chat", use: "Whole conversations" },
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

/** @param {Contents} contents */
function leftOut({ cut_short, no_decision, fallbacks }) {
  const parts = [
    ...cut_short.map(([ending, count]) => `${matchCount(count)} that ended as “${ENDINGS[ending]}”`),
    no_decision > 0 && `${matchCount(no_decision)} with no move to learn from`,
    fallbacks > 0 && `${counted(fallbacks, "move")} that the server made for a seat`,
  ].filter((part) => part !== false);
  return parts.length > 0 ? `Leaves out ${new Intl.ListFormat("en").format(parts)}.` : "";
}

/** @param {(typeof FORMATS)[0]} format */
function offer({ format, name, use }) {
  const note = h("p", { class: "muted", "aria-live": "polite" }, use);
  const [holds, lacks] = [h("p"), h("p", { class: "left-out" })];
  /** @param {MouseEvent} event */
  const onclick = async (event) => {
    event.preventDefault();
    if (note.textContent !== use || link.ariaDisabled === "true") return;
    note.textContent = "Preparing…";
    await save(link.href);
    note.textContent = use;
  };
  const id = `about-${format}`;
  const labels = { "aria-label": `Download ${name}`, "aria-describedby": id };
  // A link, so that its address can be copied into a script.
  const link = h("a", { class: "button", download: true, ...labels, onclick }, name);
  const describe = (/** @type {Contents} */ contents) => {
    holds.textContent = `${matchCount(contents.matches)}, ${counted(contents.moves, "move")}`;
    lacks.textContent = leftOut(contents);
    link.ariaDisabled = String(contents.matches === 0);
  };
  const element = h("div", { class: "field" }, link, h("div", { id, class: "small" }, note, holds, lacks));
  return { format, link, describe, element };
}

export class Downloads {
  #offers = FORMATS.map(offer);
  #asFolder = h("input", { type: "checkbox", onchange: () => this.#address() });
  #advice = h(
    "p",
    { class: "muted small", hidden: true },
    "A match that was cut short has no true final reward. To get its transitions anyway, filter by its ending.",
  );
  #tableUrl = "";
  /** @type {Record<string, string>} */
  #filters = {};
  element = h(
    "section",
    { class: "panel downloads" },
    h("h2", {}, "Download"),
    this.#offers.map(({ element }) => element),
    h("label", { class: "small" }, this.#asFolder, "As a zip, with a dataset card and the games’ sources"),
    this.#advice,
  );

  /** @param {string} tableUrl It changes when the table's key is renewed. */
  setTable(tableUrl) {
    this.#tableUrl = tableUrl;
    this.#address();
  }

  /** @param {Record<string, string>} filters */
  setFilters(filters) {
    this.#filters = filters;
    this.#address();
  }

  /** @param {Record<string, Contents>} formats */
  describe(formats) {
    for (const { format, describe } of this.#offers) describe(formats[format]);
    this.#advice.hidden = formats.parquet.cut_short.length === 0;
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
