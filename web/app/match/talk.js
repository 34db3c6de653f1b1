// Table talk. Each message is text in a box of its own, under a name that only the page writes.

import { button, h, Region } from "../dom.js";
import { recall, remember } from "../storage.js";

/** @import {Message, SeatView, Talk} from "../types.js" */

const NEAR_THE_END_PX = 40;

export class TalkPanel {
  #log = h("div", { class: "messages", role: "log", "aria-label": "Messages", tabindex: 0 });
  #mutes = new Region();
  #box = h("input", { "aria-label": "Your message", placeholder: "Say something", autocomplete: "off" });
  #refusal = h("p", { class: "fail small", role: "alert" });
  #limits = h("p", { class: "muted small" });
  #form = h(
    "form",
    { onsubmit: (/** @type {Event} */ event) => this.#send(event) },
    h("div", { class: "copy" }, this.#box, h("button", { type: "submit" }, "Send")),
    this.#refusal,
    this.#limits,
  );
  element = h(
    "section",
    { class: "panel talk", hidden: true },
    h("h2", {}, "Table talk"),
    this.#log,
    this.#form,
    this.#mutes.element,
  );
  /** @type {Set<number> | undefined} */
  #muted;
  #lastShown = 0;
  #sending = false;
  #say;

  /** @param {(text: string) => Promise<string | undefined>} say Gives a refusal. */
  constructor(say) {
    this.#say = say;
  }

  get unsent() {
    return this.#box.value;
  }

  set unsent(text) {
    this.#box.value = text;
  }

  /**
   * @param {Talk | null} talk
   * @param {SeatView} view
   * @param {(seat: number) => string} nameOf
   */
  update(talk, view, nameOf) {
    this.element.hidden = !talk;
    if (!talk) return;
    this.#form.hidden = view.done || view.seat === null;
    this.#limits.textContent = `Every seat hears you, and it is recorded. ${talk.limits}`;
    const log = this.#log;
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END_PX;
    const news = talk.messages.filter(({ number }) => number > this.#lastShown);
    this.#lastShown = news.at(-1)?.number ?? this.#lastShown;
    log.append(...news.map((message) => bubble(message, nameOf(message.seat), message.seat === view.seat)));
    this.#applyMutes(view);
    if (wasAtEnd || news.some(({ seat }) => seat === view.seat)) log.scrollTop = log.scrollHeight;
  }

  /** @param {SeatView} view */
  #applyMutes(view) {
    const key = `muted/${view.match_id}`;
    this.#muted ??= new Set(recall(key) ?? []);
    const muted = this.#muted;
    const bubbles = /** @type {HTMLElement[]} */ ([...this.#log.children]);
    for (const one of bubbles) one.hidden = muted.has(Number(one.dataset.seat));
    /** @param {number} seat */
    const muteButton = (seat) => {
      const toggle = () => {
        if (!muted.delete(seat)) muted.add(seat);
        remember(key, muted.size > 0 ? [...muted] : null);
        this.#applyMutes(view);
      };
      return button(`${muted.has(seat) ? "Unmute" : "Mute"} seat ${seat}`, toggle, { class: "quiet small" });
    };
    const speakers = [...new Set(bubbles.map((one) => Number(one.dataset.seat)))].filter((seat) => seat !== view.seat);
    this.#mutes.update([speakers, [...muted]], () => h("div", { class: "row" }, speakers.map(muteButton)));
  }

  /** @param {Event} event */
  async #send(event) {
    event.preventDefault();
    const text = this.#box.value;
    if (this.#sending || !text.trim()) return;
    this.#sending = true;
    const refusal = await this.#say(text.toWellFormed());
    this.#sending = false;
    this.#refusal.textContent = refusal ?? "";
    // The person may have gone on typing meanwhile.
    if (!refusal && this.#box.value.startsWith(text)) this.#box.value = this.#box.value.slice(text.length);
  }
}

/**
 * @param {Message} message
 * @param {string} name
 * @param {boolean} own
 */
function bubble({ seat, text }, name, own) {
  return h(
    "div",
    { class: own ? "message own" : "message", "data-seat": seat, style: `--colour: var(--seat-${seat})` },
    h("b", {}, `Seat ${seat} · `, h("bdi", {}, name)),
    h("p", {}, h("bdi", {}, text)),
  );
}
