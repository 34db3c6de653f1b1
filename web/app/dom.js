// Builds the page. Strings only ever become text nodes, so authored text cannot become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */

const NOTICEABLE_MS = 300;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [attributes] Functions are listeners, named as in `onclick`.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  const present = children.flat(2).filter((child) => child !== false && child != null);
  return present.map((child) => (child instanceof Node ? child : String(child)));
}

/** @param {string} text A message in which backticks mark code. */
export const withCode = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part));

/** A part of the page that is rebuilt only when its inputs change, so that typing and selection survive a push. */
export class Region {
  element = h("div", { class: "contents" });
  /** @type {string | undefined} */
  #inputs;

  /**
   * @param {unknown} inputs
   * @param {() => Child} build
   */
  update(inputs, build) {
    const serialised = JSON.stringify([inputs]);
    if (serialised === this.#inputs) return;
    this.#inputs = serialised;
    this.replace(build());
  }

  /** @param {Child} content */
  replace(content) {
    const focusable = () => [...this.element.querySelectorAll("a, button, input, select, summary")];
    const place = focusable().indexOf(/** @type {Element} */ (document.activeElement));
    this.element.replaceChildren(...nodes([content]));
    const successor = place < 0 ? null : (focusable()[place] ?? focusable().at(-1));
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  }
}

/**
 * A button that ignores clicks while its work is under way, and shows it if that lasts.
 * It is not disabled, which would drop the focus.
 * @param {Child} label
 * @param {(event: MouseEvent) => unknown} work
 * @param {Record<string, any>} [attributes]
 */
export function button(label, work, attributes = {}) {
  let busy = false;
  /** @param {MouseEvent} event */
  const onclick = async (event) => {
    if (busy) return;
    busy = true;
    const showing = setTimeout(() => element.setAttribute("aria-busy", "true"), NOTICEABLE_MS);
    try {
      await work(event);
    } finally {
      busy = false;
      clearTimeout(showing);
      element.removeAttribute("aria-busy");
    }
  };
  const element = h("button", { type: "button", ...attributes, onclick }, label);
  return element;
}

/**
 * A button for what cannot be undone. The safe choice takes its place, so a double click does no harm.
 * @param {string} verb
 * @param {string} refusal
 * @param {() => unknown} work
 */
export function askTwice(verb, refusal, work) {
  const place = new Region();
  const offer = () => place.replace(button(verb, askAgain));
  const askAgain = () =>
    place.replace([button(refusal, offer), button(`Yes, ${verb.toLowerCase()}`, work, { class: "danger" })]);
  offer();
  return place.element;
}

/**
 * @param {[value: string | number, label: string][]} options
 * @param {string | number} selected
 * @param {(value: string) => unknown} choose
 * @param {Record<string, any>} [attributes]
 */
export function select(options, selected, choose, attributes = {}) {
  const items = options.map(([value, label]) => h("option", { value, selected: value === selected }, label));
  const element = h("select", { ...attributes, onchange: () => choose(element.value) }, items);
  return element;
}

/**
 * @param {string} label
 * @param {string} value
 * @param {{wrap?: boolean}} [options] `wrap` shows all of a long value, on several lines.
 */
export function copyField(label, value, { wrap = false } = {}) {
  const attributes = { readonly: true, "aria-label": label, onfocus: () => input.select() };
  const rows = value.split("\n").length + 3;
  const input = wrap ? h("textarea", { ...attributes, rows }, value) : h("input", { ...attributes, value });
  const copy = button("Copy", async () => {
    input.select();
    // A plain-http address has no clipboard API.
    await (navigator.clipboard?.writeText(value) ?? Promise.reject()).catch(() => document.execCommand("copy"));
    copy.textContent = "Copied";
    setTimeout(() => copy.replaceChildren("Copy"), 1500);
  });
  return h("div", { class: "copy" }, input, copy);
}

/**
 * A table that scrolls sideways by itself, also from the keyboard.
 * @param {string} label
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 * @param {string} [className]
 */
export function scrollingTable(label, headings, rows, className) {
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  const table = h("table", { class: className }, h("thead", {}, head), h("tbody", {}, rows));
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, table);
}

/** @param {Element} element A touch leaves `:hover` on until the next one, so it does not count. */
export const isPointedAt = (element) => matchMedia("(hover: hover)").matches && element.matches(":hover");
