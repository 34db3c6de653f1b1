// The sandboxed frame that a board lives in. Authored markup never enters the page's own document, where even a
// scriptless `<form toolname>` would register a tool.

const TALLEST_BOARD = 1600;
const ANSWER_TIMEOUT_MS = 3000;

/** @typedef {{html: string, css: string}} Board */

export class BoardFrame {
  /** @type {Map<number, (reply: any) => void>} */
  #waiting = new Map();
  /** @type {((action: string) => void) | undefined} */
  #onAction;
  #lastId = 0;
  #position = "";
  #shownSince = 0; // A message or a change of theme shows the same position again.
  /** @type {object | undefined} */
  #content;
  #disposed = new AbortController();
  #ready = false;

  /**
   * @param {string} shell The trusted document that the server supplies.
   * @param {string} title
   */
  constructor(shell, title) {
    this.element = document.createElement("iframe");
    this.element.title = title;
    this.element.setAttribute("sandbox", "allow-scripts");
    this.element.allow = "tools 'none'";
    this.element.srcdoc = shell;
    addEventListener("message", (event) => this.#receive(event), { signal: this.#disposed.signal });
  }

  /**
   * Resolves to true once the board is laid out, and to false if the frame does not answer in time.
   * @param {Board} board
   * @param {{
   *   legal?: string[], picked?: string[], better?: string, theme: string, onAction?: (action: string) => void,
   *   viewer?: string,
   * }} options The board is updated in place if it has the same `viewer` as the last, and otherwise made anew.
   */
  async show({ html, css }, { legal = [], picked, better, theme, onAction, viewer }) {
    this.#onAction = onAction;
    const id = ++this.#lastId;
    const position = JSON.stringify([html, legal]);
    if (position !== this.#position) [this.#position, this.#shownSince] = [position, id];
    this.#content = { type: "show", id, html, css, legal, picked, better, theme, viewer };
    return Boolean(await this.#ask(id, this.#content));
  }

  /** Describes what the last `show` painted, or gives undefined if the frame does not answer in time. */
  async paint() {
    const id = ++this.#lastId;
    return (await this.#ask(id, { type: "paint", id }))?.paint;
  }

  dispose() {
    this.#disposed.abort();
    this.element.remove();
    this.#settle(this.#lastId, undefined);
  }

  /**
   * @param {number} id
   * @param {object} message
   * @returns {Promise<any>}
   */
  #ask(id, message) {
    if (this.#ready) this.#post(message);
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      setTimeout(() => this.#settle(id, undefined), ANSWER_TIMEOUT_MS);
    });
  }

  /** @param {object} message */
  #post(message) {
    // The frame's origin is opaque, so it cannot be named.
    this.element.contentWindow?.postMessage(message, "*");
  }

  /**
   * An answer also settles the requests that it overtook.
   * @param {number} answered
   * @param {object | undefined} reply
   */
  #settle(answered, reply) {
    for (const [id, resolve] of this.#waiting) {
      if (id <= answered && this.#waiting.delete(id)) resolve(reply);
    }
  }

  /** @param {number} height The page scrolls by as much as this would move the bar that the pointer is on. */
  #resize(height) {
    const bar = this.element.parentElement?.querySelector(".stage-bar:hover");
    const before = bar?.getBoundingClientRect().y ?? 0;
    this.element.style.height = `${height}px`;
    const shift = (bar?.getBoundingClientRect().y ?? 0) - before;
    if (shift === 0) return;
    // A short page needs room to scroll, and the room goes when this board does.
    const { style } = document.documentElement;
    style.minHeight = `calc(100vh + ${scrollY + shift}px)`;
    this.#disposed.signal.onabort = () => style.removeProperty("min-height");
    scrollBy(0, shift);
  }

  /** @param {MessageEvent} event */
  #receive({ source, data }) {
    if (source === null || source !== this.element.contentWindow) return;
    if (data.type === "ready") {
      this.#ready = true;
      if (this.#content) this.#post(this.#content);
    }
    if (Number.isFinite(data.height)) this.#resize(Math.min(data.height, TALLEST_BOARD));
    if (data.type === "done") this.#settle(data.id, data);
    // A click on a board that has since been replaced was meant for another position.
    if (data.type === "action" && data.id >= this.#shownSince) this.#onAction?.(String(data.action));
  }
}
