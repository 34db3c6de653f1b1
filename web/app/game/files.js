// A game's or a policy's source as a file.

import { showError } from "../commands.js";
import { button, h } from "../dom.js";

// Far above the server's limit, which has the last word. This only keeps a huge file from being read.
const LARGEST_READ_BYTES = 8_000_000;

/** @param {File} file */
async function readSource(file) {
  if (file.size > LARGEST_READ_BYTES) throw new Error(`${file.name} is far too large.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[String(bytes.slice(0, 2))] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8 and try again.`);
  }
}

/** @param {(source: string, fileName: string) => unknown} use */
export function uploadButton(use, label = "Upload") {
  const input = h("input", { type: "file", accept: ".js,.mjs,.md,.txt", hidden: true });
  input.addEventListener("change", async () => {
    const file = input.files?.[0];
    if (file)
      await readSource(file).then(
        (source) => use(source, file.name),
        (error) => showError(error.message),
      );
    input.value = "";
  });
  return [button(label, () => input.click()), input];
}

/**
 * @param {string} name
 * @param {string} source
 */
export function download(name, source) {
  const href = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  h("a", { href, download: `${name}.js` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
