// Checks what a game returns and turns it into JSON text.

class Fault {
  constructor(kind, problem) {
    this.kind = kind;
    this.problem = problem;
  }
}
// A getter in a returned value could catch one, and reach these through it.
Object.freeze(Object.freeze(Fault).prototype);

function describeValue(value) {
  if (value === null || value === undefined || typeof value === "number") return String(value);
  if (Array.isArray(value)) return "an array";
  if (typeof value !== "object") return `a ${typeof value}`;
  const name = Object.getPrototypeOf(value)?.constructor?.name;
  return name && name !== "Object" ? `a ${name}` : "an object";
}

const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Serialising would hide a Set, a NaN or a function, so this copies the value first, reading each part once. */
function toJson(root, name, maxChars, maxDepth, strict) {
  const path = [];
  const refuse = (what, depth) => {
    const steps = path.slice(0, depth).map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`));
    const advice = "use only plain objects, arrays, strings, finite numbers, booleans and null";
    throw new Fault("not_json", `returned ${what} at ${name}${steps.join("")}, which is not JSON: ${advice}`);
  };
  const copy = (value, depth) => {
    if (typeof value === "number") return Number.isFinite(value) ? value : refuse(String(value), depth);
    if (typeof value === "string") return value.isWellFormed() ? value : refuse("half of a surrogate pair", depth);
    if (value === null || typeof value === "boolean") return value;
    if (typeof value !== "object") return refuse(describeValue(value), depth);
    if (depth >= maxDepth) refuse(`a cycle, or more than ${maxDepth} levels of nesting,`, 3);
    if (Array.isArray(value)) {
      const items = [];
      for (let index = 0; index < value.length; index++) {
        path[depth] = index;
        items.push(copy(value[index], depth + 1));
      }
      return items;
    }
    const prototype = Object.getPrototypeOf(value);
    if (prototype !== Object.prototype && prototype !== null) refuse(describeValue(value), depth);
    const fields = Object.create(null);
    for (const key of Object.keys(value)) {
      path[depth] = key;
      const field = value[key];
      if (field !== undefined || strict) fields[copy(key, depth)] = copy(field, depth + 1);
    }
    return fields;
  };
  return withinSize(JSON.stringify(copy(root, 0)), name, maxChars);
}

function withinSize(text, name, maxChars) {
  if (text.length <= maxChars) return text;
  throw new Fault("size", `returned ${text.length} characters of ${name}; the limit is ${maxChars}`);
}

function encodeActions(actions, limits) {
  if (!Array.isArray(actions)) throw new Fault("shape", `returned ${describeValue(actions)}, not an array of strings`);
  if (actions.length > limits.legalActions) {
    throw new Fault("size", `returned ${actions.length} actions; the limit is ${limits.legalActions}`);
  }
  const seen = new Set();
  for (const action of actions) {
    if (typeof action !== "string" || action === "" || !action.isWellFormed()) {
      const what = typeof action === "string" ? JSON.stringify(action) : describeValue(action);
      throw new Fault("shape", `returned ${what} as an action; each must be a non-empty string`);
    }
    if (seen.has(action)) throw new Fault("shape", `returned the action ${JSON.stringify(action)} twice`);
    seen.add(withinSize(action, "action id", limits.action));
  }
  return JSON.stringify([...seen]);
}

function encodeOutcome(result) {
  if (!isRecord(result) || !("state" in result)) {
    throw new Fault("shape", `returned ${describeValue(result)} with no state, not { state, rewards, terminal }`);
  }
  const { terminal, rewards: given } = result;
  const rewards = Array.isArray(given) && given.length <= 64 ? [...given] : null;
  if (!rewards?.every(Number.isFinite)) {
    const what = rewards ? `[${rewards.map(describeValue).join(", ")}]` : describeValue(given);
    throw new Fault("rewards", `returned ${what} as rewards, not one finite number for each seat`);
  }
  if (typeof terminal !== "boolean") {
    throw new Fault("shape", `returned ${describeValue(terminal)} as terminal, not true or false`);
  }
  return JSON.stringify([rewards, terminal]);
}

function encodeBoard(board, limits) {
  const html = isRecord(board) ? board.html : undefined;
  const css = isRecord(board) ? (board.css ?? "") : undefined;
  if (typeof html !== "string" || typeof css !== "string") {
    throw new Fault("shape", `returned ${describeValue(board)}, not { html, css } with a string in each`);
  }
  withinSize(html + css, "markup", limits.markup);
  return JSON.stringify({ html: html.toWellFormed(), css: css.toWellFormed() });
}

function deepCopy(value, copies = new Map()) {
  if (typeof value === "function" || typeof value === "symbol") {
    throw new TypeError(`structuredClone cannot copy ${describeValue(value)}`);
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const remember = (copy) => copies.set(value, copy).get(value);
  if (ArrayBuffer.isView(value)) return remember(value.slice());
  if (value instanceof Set) {
    const set = remember(new Set());
    for (const item of value) set.add(deepCopy(item, copies));
    return set;
  }
  if (value instanceof Map) {
    const map = remember(new Map());
    for (const [key, item] of value) map.set(deepCopy(key, copies), deepCopy(item, copies));
    return map;
  }
  if (Array.isArray(value)) {
    const items = remember([]);
    for (let index = 0; index < value.length; index++) items.push(deepCopy(value[index], copies));
    return items;
  }
  const fields = remember({ ...value });
  for (const key of Object.keys(fields)) fields[key] = deepCopy(fields[key], copies);
  return fields;
}

/**
 * Whether `JSON.stringify` would hide nothing of an object or an array. What it shares with `known`, a plain value,
 * under the same key, is not looked at again.
 */
function isPlain(value, depthLeft, known) {
  if (depthLeft === 0) return false;
  if (Array.isArray(value)) {
    for (let index = value.length - 1; index >= 0; index--) {
      const item = value[index];
      if (typeof item !== "string" && !(typeof item === "number" ? item - item === 0 : isPlainPart(item, depthLeft)))
        return false;
    }
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    const item = value[key];
    if (typeof item === "string") continue;
    if (typeof item === "object" && item === known?.[key]) continue;
    if (!(typeof item === "number" ? item - item === 0 : isPlainPart(item, depthLeft))) return false;
  }
  return true;
}

const isPlainPart = (item, depthLeft) =>
  typeof item === "object" ? item === null || isPlain(item, depthLeft - 1, null) : item === !!item;

/** As `toJson`, without the copy where the value is plain. It reads each part twice, which a getter could tell. */
function toJsonQuickly(value, name, maxChars, maxDepth, known) {
  if (typeof value === "object" && value !== null && (value === known || isPlain(value, maxDepth, known))) {
    const text = JSON.stringify(value);
    // One character is found faster than three.
    if (text.length <= maxChars && !(text.includes("\\") && text.includes("\\ud"))) return text;
  }
  return toJson(value, name, maxChars, maxDepth, false);
}

/** Returns a function that gives what a state's trip through JSON would, without the text where the state is plain. */
function createStateCopier({ state: maxChars, nesting }) {
  const MOST_CHARS = 32; // That JSON takes for a number, or for the marks around another value.
  let room; // It is negative once the state may be too large, or is not plain.
  const copyText = (text) => {
    room = text.isWellFormed() ? room - 6 * text.length : -1;
    return text;
  };
  const copy = (value, depthLeft) => {
    if (typeof value === "string") return copyText(value);
    if (typeof value === "number" ? value - value === 0 : value === null || value === !!value) {
      return value === 0 ? 0 : value; // JSON has no -0.
    }
    if (typeof value !== "object" || depthLeft === 0 || room < 0) room = -1;
    else if (Array.isArray(value)) {
      const items = [];
      room -= MOST_CHARS * value.length;
      for (let index = 0; index < value.length && room >= 0; index++) items.push(copy(value[index], depthLeft - 1));
      return items;
    } else if (Object.getPrototypeOf(value) === Object.prototype) {
      const fields = {};
      for (const key in value) {
        room = key === "__proto__" ? -1 : room - MOST_CHARS;
        fields[copyText(key)] = copy(value[key], depthLeft - 1);
      }
      return fields;
    } else room = -1;
  };
  return (state) => {
    room = maxChars - MOST_CHARS;
    const copied = copy(state, nesting);
    return room >= 0 ? copied : JSON.parse(toJson(state, "state", maxChars, nesting, false));
  };
}
