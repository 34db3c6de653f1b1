// Calls to the server. They resolve to a reply, with a failure as data.

/** @typedef {{ok: boolean, error: {code: string, message: string}} & Record<string, any>} Reply */

export const UNREACHABLE = "unreachable";

/**
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function post(path, body, signal) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body ?? {}), signal });
    return await response.json();
  } catch {
    const error = signal?.aborted
      ? { code: "cancelled", message: "The call was cancelled. It may already have taken effect." }
      : { code: UNREACHABLE, message: "The server did not answer. Check that it is running, and try again." };
    return { ok: false, error };
  }
}

/**
 * Calls a tool or a page command as the person.
 * @param {string} name
 * @param {object} [input]
 */
export const ask = (name, input) => post(`/api/page/person/${name}`, input);

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Fetches what the page cannot start without, waiting for the server if need be.
 * @param {string} path
 */
export async function fetchEventually(path) {
  for (;;) {
    const text = await fetch(path)
      .then((response) => (response.ok ? response.text() : null))
      .catch(() => null);
    if (text !== null) return text;
    await pause(1000);
  }
}
