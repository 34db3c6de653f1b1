// The chosen matches as a file, in each format.

import { h } from "../dom.js";

const FORMATS = [
  { format: "jsonl", name: "JSONL", use: "The whole record, for the loader" },
  { format: "parquet", name: "Parquet", use: "One transition a row" },
  { format: "chat", name: "Chat", use: "Conversations for fine-tuning" },
  { format: "minari", name: "Minari", use: "A dataset for offline RL" },
];

/**
 * @param {string} tableUrl
 * @param {Record<string, string>} filters
 */
export function downloads(tableUrl, filters) {
  const item = (/** @type {(typeof FORMATS)[0]} */ { format, name, use }) => {
    const url = new URL(tableUrl);
    for (const [key, value] of Object.entries({ ...filters, format })) url.searchParams.set(key, value);
    const link = h("a", { class: "button", href: url.href, download: true, "aria-label": `Download ${name}` }, name);
    return h("div", { class: "field" }, link, h("span", { class: "muted small" }, use));
  };
  return h("section", { class: "panel downloads" }, h("h2", {}, "Download"), FORMATS.map(item));
}
