// A form control for each kind of schema. The server judges what they hold, so they refuse nothing themselves.

import { button, h } from "../dom.js";

/** @import {Schema} from "../types.js" */
/** @typedef {{element: HTMLElement, value: () => any}} Field */
/** @typedef {(schema: Schema, label: string, kept: any, path: string) => Field} Build */

const MOST_CARDS = 60;
const LONGEST_LINE = 60;
let fieldsMade = 0;

/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const same = (/** @type {unknown} */ one, /** @type {unknown} */ other) =>
  JSON.stringify(one) === JSON.stringify(other);

/**
 * `kept` is what an earlier form held, under a schema that may have differed. `path` names the part of the input.
 * @type {Build}
 */
export function fieldFor(schema, label, kept, path) {
  const build = schema.enum ? oneOf : BY_TYPE[schema.type ?? "string"];
  const field = build(schema, schema.title || label, kept, path);
  field.element.dataset.path = path;
  if (schema.description) field.element.append(h("p", { class: "muted small" }, schema.description));
  return field;
}

/**
 * @param {string} label
 * @param {import("../dom.js").Child[]} children
 */
const group = (label, ...children) => h("fieldset", {}, h("legend", {}, label), ...children);

/** @type {Build} */
function amount({ type, minimum = 0, maximum = 0, examples = [] }, label, kept) {
  const whole = type === "integer";
  const [min, max] = whole ? [Math.ceil(minimum), Math.floor(maximum)] : [minimum, maximum];
  const bounds = { min, max, step: whole ? 1 : "any" };
  const show = (/** @type {number} */ value) => {
    typed.value = slider.value = String(value);
  };
  const slide = () => show(whole ? slider.valueAsNumber : Number(slider.valueAsNumber.toPrecision(4)));
  const follow = () => {
    slider.value = typed.value || slider.value;
  };
  const typed = h("input", { type: "number", ...bounds, "aria-label": label, oninput: follow });
  const slider = h("input", { type: "range", ...bounds, "aria-label": `${label}, as a slider`, oninput: slide });
  show(typeof kept === "number" ? kept : min);
  const shortcuts = [...new Set(examples)].filter((one) => typeof one === "number" && one >= min && one <= max);
  const element = group(
    label,
    h("div", { class: "row amount" }, typed, slider, h("span", { class: "muted small" }, `${min} to ${max}`)),
    shortcuts.length > 0 &&
      h(
        "div",
        { class: "row" },
        shortcuts.map((one) => button(String(one), () => show(one))),
      ),
  );
  return { element, value: () => (typed.value === "" ? null : typed.valueAsNumber) };
}

/** @type {Build} */
function text({ maxLength = 0 }, label, kept) {
  const counter = h("span", { class: "muted small", "aria-hidden": "true" });
  // The `maxlength` attribute would cut a pasted text without a word.
  const count = () => {
    const { length } = [...box.value];
    counter.textContent = `${length} / ${maxLength}`;
    counter.className = length > maxLength ? "fail small" : "muted small";
  };
  /** @param {KeyboardEvent} event */
  const sendOnEnter = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) box.form?.requestSubmit();
  };
  const attributes = {
    "aria-label": label,
    autocomplete: "off",
    enterkeyhint: "send",
    oninput: count,
    onkeydown: sendOnEnter,
  };
  const box = maxLength > LONGEST_LINE ? h("textarea", { ...attributes, rows: 3 }) : h("input", attributes);
  box.value = typeof kept === "string" ? kept : "";
  count();
  return { element: group(label, box, counter), value: () => box.value.toWellFormed() };
}

/** @type {Build} */
function yesOrNo(_schema, label, kept) {
  const box = h("input", { type: "checkbox", checked: kept === true });
  return { element: h("div", {}, h("label", { class: "row" }, box, label)), value: () => box.checked };
}

/**
 * @param {"radio" | "checkbox"} type
 * @param {unknown[]} values
 * @param {unknown[]} kept
 */
function cards(type, values, kept) {
  const name = `cards-${++fieldsMade}`;
  // In the order of picking, which a game may read.
  let picked = kept.map((one) => values.findIndex((value) => same(value, one))).filter((place) => place >= 0);
  const card = (/** @type {unknown} */ value, /** @type {number} */ place) => {
    const onchange = () => {
      picked = type === "radio" ? [] : picked.filter((other) => other !== place);
      if (box.checked) picked.push(place);
    };
    const box = h("input", { type, name, value: JSON.stringify(value), checked: picked.includes(place), onchange });
    return h("label", { class: "pick" }, box, h("span", {}, asText(value)));
  };
  return { element: h("div", { class: "row" }, values.map(card)), values: () => picked.map((place) => values[place]) };
}

/** @type {Build} */
function oneOf({ enum: values = [] }, label, kept) {
  if (values.length <= MOST_CARDS) {
    const picks = cards("radio", values, values.length === 1 ? values : [kept]);
    return { element: group(label, picks.element), value: () => picks.values()[0] ?? null };
  }
  const option = (/** @type {unknown} */ one) =>
    h("option", { value: JSON.stringify(one), selected: same(one, kept) }, asText(one));
  const menu = h("select", { "aria-label": label }, h("option", { value: "null" }, "Choose one"), values.map(option));
  return { element: group(label, menu), value: () => JSON.parse(menu.value) };
}

/** @param {Schema} schema */
function fewValues({ enum: values, type, minimum = 0, maximum = 0 }) {
  if (values) return values.length <= MOST_CARDS ? values : null;
  const [least, length] = [Math.ceil(minimum), Math.floor(maximum) - Math.ceil(minimum) + 1];
  return type === "integer" && length <= MOST_CARDS ? Array.from({ length }, (_, offset) => least + offset) : null;
}

/** @type {Build} */
function list({ items = {}, minItems = 0, maxItems = Infinity, uniqueItems }, label, kept, path) {
  const earlier = Array.isArray(kept) ? kept : [];
  const values = uniqueItems && fewValues(items);
  if (values) {
    const [picks, most] = [cards("checkbox", values, earlier), Math.min(maxItems, values.length)];
    const howMany = h("p", { class: "muted small" }, `Pick ${minItems === most ? most : `${minItems} to ${most}`}.`);
    return { element: group(label, picks.element, howMany), value: picks.values };
  }
  /** @type {Field[]} */
  const parts = [];
  const rows = h("div", { class: "stack" });
  /** @param {number} length */
  const resize = (length) => {
    const wanted = Math.max(minItems, Math.min(maxItems, length));
    for (const gone of parts.splice(wanted)) gone.element.remove();
    for (let at = parts.length; at < wanted; at++) {
      parts.push(fieldFor({ ...items, title: "" }, `${items.title || "Item"} ${at + 1}`, earlier[at], `${path}/${at}`));
      rows.append(parts[at].element);
    }
  };
  resize(earlier.length);
  const resizers = [
    button("Add one", () => resize(parts.length + 1)),
    button("Remove the last", () => resize(parts.length - 1)),
  ];
  const element = group(label, rows, minItems < maxItems && h("div", { class: "row" }, resizers));
  return { element, value: () => parts.map((part) => part.value()) };
}

/** @type {Build} */
function record({ properties = {} }, label, kept, path) {
  const names = Object.keys(properties);
  const parts = names.map((name, at) => fieldFor(properties[name], name, kept?.[name], `${path}/${at}`));
  const element = group(
    label,
    parts.map((part) => part.element),
  );
  return { element, value: () => Object.fromEntries(names.map((name, at) => [name, parts[at].value()])) };
}

/** @type {Record<string, Build>} */
const BY_TYPE = { integer: amount, number: amount, string: text, boolean: yesOrNo, array: list, object: record };
