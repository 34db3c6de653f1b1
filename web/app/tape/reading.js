// Reads a tape from a file. Only the fields named here are kept, so a score cannot reach the page by any route.

import { HARNESS_EVENTS } from "./words.js";

/**
 * @typedef {{atom: string, direction: string, method: string, note: string}} Row
 * @typedef {{atom: string, fact: string}} Fact
 * @typedef {{agent: string, target: string, server: string, rows: Row[], facts: Fact[]}} Tape
 */

const TAPE = "mcp-arcade.tape/v1";
const RECEIPT = "mcp-arcade.bout/v1";
const LARGEST_BYTES = 32 * 2 ** 20;
const MOST_ROWS = 20_000;
const MOST_FACTS = 20;
const NOTE_CHARS = 2000;
const HOW = "Make one with: arena tape RECEIPT -o tape.json";

/** @param {unknown} value */
const text = (value, most = 200) =>
  typeof value === "string" ? value.slice(0, most).replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd") : "";

/**
 * mcp-arcade tapes a server's method as it came. A message takes a new number, and what the harness did does not.
 * @param {{atom: unknown, seq: unknown, method: string}} row
 * @param {typeof row | undefined} before
 */
function methodOf(row, before) {
  const method = text(row.method);
  const onWire = typeof row.seq === "number" && row.seq !== (before && before.atom === row.atom ? before.seq : 0);
  return !method || (onWire && HARNESS_EVENTS.has(method)) ? JSON.stringify(method) : method;
}

/** @param {File} file */
async function parsed(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  // A Windows shell redirects output as UTF-16.
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[String(bytes.slice(0, 2))] ?? "utf-8";
  try {
    return JSON.parse(new TextDecoder(encoding).decode(bytes));
  } catch {
    return null;
  }
}

/**
 * Throws an error whose message is for the person.
 * @param {File} file
 * @returns {Promise<Tape>}
 */
export async function readTape(file) {
  if (file.size > LARGEST_BYTES) throw new Error(`${file.name} is too large to be a tape. ${HOW}`);
  const found = await parsed(file);
  if (found?.schema_id === RECEIPT)
    throw new Error(`${file.name} is a receipt, which would give the score away. ${HOW}`);
  if (found?.schema_id !== TAPE) throw new Error(`${file.name} is not a tape. ${HOW}`);
  const { rows, facts } = found;
  if (
    !Array.isArray(rows) ||
    !Array.isArray(facts) ||
    rows.length > MOST_ROWS ||
    !rows.every((row) => typeof row?.method === "string")
  )
    throw new Error(`${file.name} is a damaged tape. ${HOW}`);
  return {
    agent: text(found.seat?.model) || text(found.agent_policy),
    target: text(found.target_kind),
    server: text(found.server_name),
    rows: rows.map((row, place) => ({
      atom: text(row.atom),
      direction: row.direction === "out" ? "out" : "in",
      method: methodOf(row, rows[place - 1]),
      note: text(row.note, NOTE_CHARS),
    })),
    facts: facts.slice(0, MOST_FACTS).map((one) => ({ atom: text(one?.atom_id), fact: text(one?.fact) })),
  };
}
