// Calls to the server. They resolve to a reply, with a failure as data.

/** @typedef {{ok: boolean, error: {code: string, message: string}} & Record<string, any>} Reply */

export const UNREACHABLE = "unreachable";

/** Tells this tab's calls from those of the person's other tabs. */
export const TAB = Math.random().toString(36).slice(2);

const TOO_MANY_REQUESTS = 429;
const PATIENCE_MS = 60_000;

/**
 * A call that a rate limit refused has changed nothing, so it is sent again if the wait is short.
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @param {Record<string, string>} [sender]
 * @returns {Promise<Reply>}
 */
export async function post(path, body, signal, sender = { "Arena-Tab": TAB }) {
  try {
    const headers = { "Content-Type": "application/json", ...sender };
    const giveUpAt = performance.now() + PATIENCE_MS;
    for (;;) {
      const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body ?? {}), signal });
      const wait = 1000 * (Number(response.headers.get("Retry-After")) || 1);
      if (response.status !== TOO_MANY_REQUESTS || performance.now() + wait >= giveUpAt) return await response.json();
      // The jitter parts calls that were refused together.
      await pause(wait + 500 * Math.random());
    }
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
