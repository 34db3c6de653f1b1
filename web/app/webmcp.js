// Registers the server's table of tools with the browser. Replies pass through here and are never shown.

import { fetchEventually, post } from "./api.js";
import { connection } from "./connection.js";
import { paintOutOfSight } from "./offstage.js";

/**
 * @typedef {{name: string, annotations: {readOnlyHint: boolean}}} Tool
 * @typedef {{registerTool(tool: object, options: object): unknown, unregisterTool?(name: string): void}} ModelContext
 * @typedef {"on" | "absent" | "insecure" | "failed"} Availability
 */

/** @returns {ModelContext | undefined} */
function modelContext() {
  // Older builds and polyfills put it on navigator.
  return /** @type {any} */ (document).modelContext ?? /** @type {any} */ (navigator).modelContext;
}

/**
 * @param {Tool} tool
 * @param {unknown} input
 * @param {AbortSignal} [signal]
 */
async function execute(tool, input, signal) {
  const { to_paint, ...reply } = await post(`/api/page/tools/${tool.name}`, input, signal);
  if (!tool.annotations.readOnlyHint && !signal?.aborted) await connection.sync();
  let paint = to_paint && (await paintOutOfSight(to_paint));
  if (paint && to_paint.compact) ({ paint } = await post("/api/page/person/compact_paint", { paint }, signal));
  return { ...reply, ...paint };
}

/**
 * @param {AbortSignal} signal Aborting it unregisters the tools.
 * @param {string} [screen] A screen with tools of its own. Without it, those that every screen has.
 * @returns {Promise<Availability>}
 */
export async function registerTools(signal, screen = "") {
  const context = modelContext();
  if (!context) return isSecureContext ? "absent" : "insecure";
  /** @type {{tools: Tool[]}} */
  const { tools } = JSON.parse(await fetchEventually(`/api/page/tools?screen=${screen}`));
  try {
    for (const tool of tools) {
      if (signal.aborted) break;
      /** @type {(input: unknown, options?: {signal?: AbortSignal}) => Promise<object>} */
      const run = (input, options) => execute(tool, input, options?.signal);
      await context.registerTool({ ...tool, execute: run }, { signal });
      signal.addEventListener("abort", () => context.unregisterTool?.(tool.name));
    }
  } catch (error) {
    console.error(error);
    return "failed";
  }
  return "on";
}
