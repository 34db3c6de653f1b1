// The WebSocket that keeps the page live, and comes back by itself after the server does.

import { pause } from "./api.js";

/** @import {Board, Place, State} from "./types.js" */

const RELOAD = 4401;
const LONGEST_RETRY_MS = 2000;
const SYNC_TIMEOUT_MS = 5000;

/**
 * @typedef {object} Listener
 * @property {(state: State) => boolean} follow Whether the state has made the tab move on.
 * @property {(state: State) => Promise<unknown>} show
 * @property {(online: boolean, reason?: string) => void} setOnline
 * @property {(request: {board: Board, legal: string[], picked: string[]}) => Promise<unknown>} paint
 */

class Connection {
  /** @type {{place?: Place, query: string, games: number, rows: number}} What to send, and how much of long lists. */
  window = { query: "", games: 24, rows: 50 };
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, (value?: unknown) => void>} */
  #syncs = new Map();
  #lastSync = 0;
  #movedAt = 0;
  #clockOffset = 0;

  /** The server's time, in seconds. */
  now() {
    return Date.now() / 1000 + this.#clockOffset;
  }

  /** Resolves once the page shows a state that is at least as new as this moment. */
  sync() {
    const number = ++this.#lastSync;
    this.#send({ sync: number, window: this.window });
    const shown = new Promise((resolve) => this.#syncs.set(number, resolve));
    return Promise.race([shown, pause(SYNC_TIMEOUT_MS)]).finally(() => this.#syncs.delete(number));
  }

  /** @param {Place} place */
  moveTo(place) {
    this.window.place = place;
    this.sync();
    // A state that was sent before the server heard of this is of the place that the tab has left.
    if (this.#socket) this.#movedAt = this.#lastSync;
  }

  /**
   * @param {Listener} listener
   * @param {number} [delay]
   */
  open(listener, delay = 100) {
    const query = new URLSearchParams({ window: JSON.stringify(this.window) });
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/page/socket?${query}`);
    let nextDelay = Math.min(2 * delay, LONGEST_RETRY_MS);
    this.#socket = socket;
    socket.onopen = () => this.sync();
    socket.onmessage = ({ data }) => {
      nextDelay = 100;
      listener.setOnline(true);
      this.#receive(JSON.parse(data), listener);
    };
    socket.onclose = ({ code, reason }) => {
      if (code === RELOAD && firstReloadInAWhile()) {
        history.replaceState(null, "", "/");
        return location.reload();
      }
      listener.setOnline(false, reason);
      setTimeout(() => this.open(listener, nextDelay), nextDelay * (0.5 + Math.random()));
    };
  }

  /**
   * @param {any} message
   * @param {Listener} listener
   */
  async #receive(message, listener) {
    if (message.paint) return this.#send({ painted: message.paint, paint: await listener.paint(message) });
    this.#clockOffset = message.now - Date.now() / 1000;
    if (message.sync < this.#movedAt || listener.follow(message.state)) return;
    await listener.show(message.state);
    for (const [number, resolve] of this.#syncs) if (number <= message.sync) resolve();
  }

  /** @param {object} message */
  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }
}

/** With cookies blocked, every load would be told to reload. */
function firstReloadInAWhile() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return navigation?.type !== "reload" || performance.now() > 10_000;
}

export const connection = new Connection();
