// The form for a move's input. It stands outside the board's frame, and keeps what was typed until that is played.

import { button, h } from "../dom.js";
import { fieldFor } from "./fields.js";

/** @import {Field} from "./fields.js" */
/** @import {Schema} from "../types.js" */
/** @typedef {(action: string, input?: unknown) => Promise<string | undefined> | undefined} Play Gives a refusal. */

const NOT_NOW = "You cannot play this now. What you entered is kept.";
const ON_ITS_WAY = "Your move is already on its way, and cannot be changed.";

export class InputForm {
  /** @type {Record<string, Schema>} */
  #schemas = {};
  /** @type {Play} */
  #play = () => undefined;
  /** @type {Map<string, unknown>} By action, what its closed form held. */
  #kept = new Map();
  /** @type {{action: string, schema: string, field: Field, opener: Element | null} | undefined} */
  #open;
  #sending = false;
  #fields = h("div", { class: "fields" });
  #refusal = h("p", { class: "fail", role: "alert" });
  #send = h("button", { type: "submit", class: "primary" });
  element = h(
    "form",
    {
      class: "input-form stage-bar",
      "aria-label": "Your move",
      novalidate: true,
      hidden: true,
      onsubmit: (/** @type {Event} */ event) => this.#submit(event),
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && !event.isComposing && this.close(),
    },
    this.#fields,
    this.#refusal,
    h(
      "div",
      { class: "row" },
      this.#send,
      button("Cancel", () => this.close()),
    ),
  );

  /**
   * Gives what a click on a control should call: it opens the form, or plays an action that takes no input.
   * @param {Record<string, Schema>} schemas Of the actions that are legal now.
   * @param {Play} play
   */
  update(schemas, play) {
    [this.#schemas, this.#play] = [schemas, play];
    if (this.#open && !this.#sending) this.#draw(this.#open.action, this.#open.opener);
    return (/** @type {string} */ action) => this.#choose(action);
  }

  /** @returns {[action: string, value: unknown][]} */
  get unsent() {
    const open = this.#open;
    return [...(open ? new Map(this.#kept).set(open.action, open.field.value()) : this.#kept)];
  }

  set unsent(entries) {
    this.#kept = new Map(entries);
  }

  close() {
    if (!this.#open) return;
    const { action, field, opener } = this.#open;
    const hadFocus = this.element.contains(document.activeElement);
    this.#kept.set(action, field.value());
    this.#open = undefined;
    this.element.hidden = true;
    if (hadFocus && opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  }

  /**
   * A move's text is forgotten if it was played, and shown with the reason if it was refused.
   * @param {string} action
   * @param {unknown} input
   * @param {string} [refusal]
   */
  answered(action, input, refusal) {
    if (refusal === undefined) {
      // What was typed while the move was on its way has not been played.
      if (JSON.stringify(this.#kept.get(action)) === JSON.stringify(input)) this.#kept.delete(action);
    } else if (Object.hasOwn(this.#schemas, action)) {
      this.#choose(action);
      this.#refusal.textContent = refusal;
    }
  }

  /** @param {string} action */
  #choose(action) {
    const opener = document.activeElement;
    if (this.#open?.action !== action) this.close();
    if (!Object.hasOwn(this.#schemas, action)) return this.#play(action);
    this.#draw(action, opener);
    this.element.hidden = false;
    this.#focus();
  }

  #focus() {
    const first = this.#fields.querySelector("input, textarea, select") ?? this.#send;
    if (first instanceof HTMLElement) first.focus();
    if (first instanceof HTMLInputElement && first.type === "number") first.select();
  }

  /**
   * The controls are built again only if the schema has changed.
   * @param {string} action
   * @param {Element | null} opener
   */
  #draw(action, opener) {
    const isLegal = Object.hasOwn(this.#schemas, action);
    this.#send.ariaDisabled = String(!isLegal);
    if (!isLegal || !this.#open || this.#refusal.textContent === NOT_NOW)
      this.#refusal.textContent = isLegal ? "" : NOT_NOW;
    const schema = isLegal ? JSON.stringify(this.#schemas[action]) : undefined;
    if (schema === undefined || schema === this.#open?.schema) return;
    const name = action[0].toUpperCase() + action.slice(1);
    const hadFocus = this.#fields.contains(document.activeElement);
    const field = fieldFor(
      this.#schemas[action],
      name,
      this.#open ? this.#open.field.value() : this.#kept.get(action),
      "",
    );
    this.#open = { action, schema, field, opener };
    this.#send.textContent = name;
    this.#fields.replaceChildren(field.element);
    if (hadFocus) this.#focus();
  }

  /** @param {Event} event */
  async #submit(event) {
    event.preventDefault();
    const sent = this.#open;
    if (this.#sending) this.#refusal.textContent = ON_ITS_WAY;
    if (!sent || this.#sending || !Object.hasOwn(this.#schemas, sent.action)) return;
    this.#sending = true;
    this.#refusal.textContent = "";
    const input = sent.field.value();
    const refusal = await this.#play(sent.action, input);
    this.#sending = false;
    if (refusal === undefined) {
      if (this.#open === sent) this.close();
      this.answered(sent.action, input);
    } else if (this.#open) {
      this.#refusal.textContent = refusal;
      this.#draw(this.#open.action, this.#open.opener);
    }
  }
}
