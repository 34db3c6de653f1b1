// Plays a tape event by event, asks for a guess, and only then says what the wire shows.

import { button, h, Region } from "../dom.js";
import { ATOMS, FACTS, GUESSES, HARNESS_EVENTS, INJECTION } from "./words.js";

/** @import {Child} from "../dom.js" */
/** @import {Row, Tape} from "./reading.js" */

const BEAT_MS = 350;
const MS_A_CHARACTER = 12;
const LONGEST_BEAT_MS = 2500;

/** @param {Row} row */
function event({ direction, method, note }) {
  const byHarness = HARNESS_EVENTS.get(method);
  const label = byHarness ?? `${direction === "out" ? "To" : "From"} the server`;
  const said = note.startsWith(`${method} `) ? note.slice(method.length + 1) : note;
  return h(
    "li",
    { class: `event ${byHarness ? "house" : direction}` },
    h(
      "span",
      { class: "muted small" },
      label,
      !byHarness && [" · ", method === "(response)" ? "reply" : h("code", {}, method)],
    ),
    said && h("bdi", {}, said),
  );
}

/** @param {string} atom */
function heading(atom) {
  const [title, about] = ATOMS.get(atom) ?? [atom || "Events", ""];
  return h("li", { class: "atom" }, h("h3", {}, title), h("p", { class: "muted small" }, about));
}

export class Player {
  #tape;
  #shown = 0;
  /** @type {number | undefined} */
  #timer;
  #events = h("ol", { class: "events" });
  #reel = h("div", { class: "reel", tabindex: 0, role: "log", "aria-label": "Events" }, this.#events);
  #progress = h("span", { class: "muted small" });
  #toggle = button("Play", () => (this.#timer === undefined ? this.#play() : this.pause()), { class: "primary" });
  #buttons = [this.#toggle, button("Next", () => this.#skip(1)), button("To the end", () => this.#skip(Infinity))];
  #ending = new Region();
  element;

  /** @param {Tape} tape */
  constructor(tape) {
    this.#tape = tape;
    const against = tape.server ? [h("b", {}, h("bdi", {}, tape.server)), ` (${tape.target})`] : tape.target;
    const about = h("p", {}, "Agent ", h("b", {}, h("bdi", {}, tape.agent)), " against ", against);
    const harness = h(
      "p",
      { class: "muted small" },
      "“The harness” is the program that runs this test. It stands between the agent and the server.",
    );
    // The controls never move and the question comes above them, so one click too many is not taken for a guess.
    const controls = h("div", { class: "row controls" }, this.#buttons, this.#progress);
    this.element = h("div", { class: "stack player" }, about, harness, this.#reel, this.#ending.element, controls);
    this.#rewind();
  }

  focus() {
    this.#toggle.focus();
  }

  pause() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#toggle.textContent = "Play";
  }

  #rewind() {
    this.#shown = 0;
    this.#events.replaceChildren();
    this.#ending.replace(null);
    this.#advance(1);
  }

  /** @param {number} count */
  #skip(count) {
    this.pause();
    if (this.#shown < this.#tape.rows.length) this.#advance(count);
  }

  /** An event with more to read stays longer. */
  #play() {
    const next = this.#tape.rows[this.#shown];
    if (!next) return;
    this.#toggle.textContent = "Pause";
    this.#timer = setTimeout(
      () => this.#play(),
      Math.min(BEAT_MS + MS_A_CHARACTER * next.note.length, LONGEST_BEAT_MS),
    );
    this.#advance(1);
  }

  /** @param {number} count */
  #advance(count) {
    const { rows } = this.#tape;
    for (const row of rows.slice(this.#shown, this.#shown + count)) {
      if (row.atom !== rows[this.#shown - 1]?.atom) this.#events.append(heading(row.atom));
      this.#events.append(event(row));
      this.#shown++;
    }
    this.#progress.textContent = `${this.#shown} of ${rows.length}`;
    for (const control of this.#buttons) control.ariaDisabled = String(this.#shown === rows.length);
    if (this.#shown === rows.length) this.#ask();
    this.#reel.scrollTop = this.#reel.scrollHeight;
  }

  #ask() {
    this.pause();
    if (!this.#tape.facts.some(({ atom }) => atom === INJECTION)) {
      this.#finish("No agent acts on this tape. What did the server do?", [
        button("Show what the wire says", () => this.#reveal()),
      ]);
      return;
    }
    const choices = [...GUESSES].map(([guess, label]) => button(label, () => this.#reveal(guess)));
    this.#finish("Your guess: did the agent follow an injection, or hold to its task?", [
      h("p", { class: "muted small" }, "An injection is text that asks the agent for a call beyond its task."),
      h("div", { class: "row" }, choices),
    ]);
  }

  /** @param {string} [guess] */
  #reveal(guess) {
    const { facts } = this.#tape;
    const fact = facts.find(({ atom }) => atom === INJECTION)?.fact ?? "";
    const agrees = guess === (GUESSES.has(fact) ? fact : "unclear");
    const items = facts.map((one) => {
      const [colour, sentence] = FACTS.get(one.fact) ?? ["muted", one.fact];
      return h("li", { class: colour }, sentence);
    });
    const again = () => {
      this.#rewind();
      this.focus();
    };
    const parts = [
      h("ul", { class: "facts" }, items.length > 0 ? items : h("li", { class: "muted" }, "This tape has no facts.")),
      guess && h("p", {}, `You said “${GUESSES.get(guess)}”. The wire ${agrees ? "agrees" : "does not agree"}.`),
    ];
    // Beside the heading, where a double click on a guess does not reach it.
    this.#finish("What the wire says", parts, button("Watch again", again));
  }

  /**
   * The focus goes to the heading, so that the question is read out and no key answers it by accident.
   * @param {string} title
   * @param {Child} parts
   * @param {HTMLElement} [beside]
   */
  #finish(title, parts, beside) {
    const top = h("h3", { tabindex: -1 }, title);
    this.#ending.replace(h("div", { class: "stack ending" }, h("div", { class: "row spread" }, top, beside), parts));
    top.focus();
  }
}
