// The part of JSON Schema that an input may use: reading a schema, and judging, drawing and listing its values.

const ANNOTATIONS = ["type", "title", "description", "examples", "enum"];
const KEYWORDS = {
  integer: ["minimum", "maximum"],
  number: ["minimum", "maximum"],
  string: ["minLength", "maxLength"],
  boolean: [],
  array: ["items", "minItems", "maxItems", "uniqueItems"],
  object: ["properties", "required", "additionalProperties"],
};
const BOUND_SHARE = 1 / 8; // Of the draws from a wide range, for each of its ends.

/** Equal for equal values, whatever the order of their keys. */
const canonical = (value) =>
  JSON.stringify(value, (_, part) =>
    isRecord(part) ? Object.fromEntries(Object.entries(part).sort(([one], [other]) => (one < other ? -1 : 1))) : part,
  );
const kindOf = (schema) => (schema.enum ? "enum" : schema.type);
const wholeRange = ({ minimum, maximum }) => [Math.ceil(minimum), Math.floor(maximum)];
const itemRange = ({ items, minItems = 0, maxItems = Infinity, uniqueItems }) => [
  minItems,
  Math.min(maxItems, uniqueItems ? countValues(items) : Infinity),
];

/** Throws a Fault unless `schema`, which is plain JSON, is within the subset and allows some value. */
function checkSchema(schema, place, limits, hasExamples = false, depth = 0) {
  const demand = (holds, problem) => {
    if (!holds) throw new Fault("shape", `gave ${place} a schema ${problem}`);
  };
  const isCount = (value, most) => Number.isInteger(value) && value >= 0 && value <= most;
  demand(isRecord(schema), `that is ${describeValue(schema)}, not an object`);
  demand(depth <= limits.inputNesting, `nested more than ${limits.inputNesting} deep`);
  const types = Object.keys(KEYWORDS);
  demand(
    types.includes(schema.type) || (schema.type === undefined && "enum" in schema),
    `with neither an enum nor a type out of ${types.join(", ")}`,
  );
  const unknown = Object.keys(schema).find((key) => ![...ANNOTATIONS, ...(KEYWORDS[schema.type] ?? [])].includes(key));
  demand(unknown === undefined, `with the keyword ${unknown}, which it may not have; other rules go in check_input`);
  for (const key of ["title", "description"])
    demand(typeof (schema[key] ?? "") === "string", `whose ${key} is not text`);
  for (const key of ["enum", "examples"])
    demand(!(key in schema) || Array.isArray(schema[key]), `whose ${key} is not a list`);
  const covered = hasExamples || schema.examples?.length > 0;
  const checkPart = (part, name) => checkSchema(part, `${place}${name}`, limits, covered, depth + 1);
  const { minimum, maximum, minLength = 0, maxLength, minItems = 0, maxItems = 0, properties } = schema;
  switch (kindOf(schema)) {
    case "enum":
      return demand(schema.enum.length > 0, "whose enum is empty; leave the action out of legal_actions there");
    case "integer":
    case "number": {
      const isBound = (value) => typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
      demand(isBound(minimum) && isBound(maximum), "that lacks a minimum or a maximum within ±(2**53 - 1)");
      const [least, most] = schema.type === "integer" ? wholeRange(schema) : [minimum, maximum];
      return demand(least <= most, `with no ${schema.type} from ${minimum} to ${maximum}`);
    }
    case "string":
      demand(isCount(maxLength, limits.inputText), `that lacks a maxLength of at most ${limits.inputText}`);
      demand(isCount(minLength, maxLength), "whose minLength is not a whole number up to its maxLength");
      return demand(covered, "of text with no examples, which bots and the checks need");
    case "array": {
      checkPart(schema.items, "[]");
      demand(typeof (schema.uniqueItems ?? false) === "boolean", "whose uniqueItems is not true or false");
      demand(isCount(minItems, Infinity) && isCount(maxItems, Infinity), "whose minItems or maxItems is not a count");
      const [fewest, most] = itemRange(schema);
      demand(most <= limits.inputItems, `that lacks a maxItems of at most ${limits.inputItems}`);
      return demand(fewest <= most, `that needs ${fewest} items, where only ${most} can be given`);
    }
    case "object": {
      demand(isRecord(properties), "with no properties");
      const names = Object.keys(properties);
      const { required = names, additionalProperties = false } = schema;
      const allRequired = Array.isArray(required) && canonical(required.toSorted()) === canonical(names.toSorted());
      demand(allRequired && additionalProperties === false, "with optional properties, though all are required");
      for (const name of names) checkPart(properties[name], `.${name}`);
    }
  }
}

function describeInput(value) {
  const text = JSON.stringify(value);
  if (text.length > 60) return `${text.slice(0, 60).toWellFormed()}…`;
  return typeof value === "string" ? `the text ${text}` : text;
}

function describeSchema(schema) {
  const span = (least, most) =>
    least === most ? `exactly ${most}` : least ? `${least} to ${most}` : `at most ${most}`;
  switch (kindOf(schema)) {
    case "enum": {
      const more = schema.enum.length > 30 ? ` and ${schema.enum.length - 30} more` : "";
      return `one of ${schema.enum.slice(0, 30).map(canonical).join(", ")}${more}`;
    }
    case "integer":
      return `a whole number from ${wholeRange(schema).join(" to ")}`;
    case "number":
      return `a number from ${schema.minimum} to ${schema.maximum}`;
    case "string":
      return `text of ${span(schema.minLength, schema.maxLength)} characters`;
    case "array":
      return `a list of ${span(...itemRange(schema))}${schema.uniqueItems ? " different" : ""} items`;
    case "object":
      return `an object with exactly the keys ${Object.keys(schema.properties).map(canonical).join(", ")}`;
    default:
      return "true or false";
  }
}

class Misfit {
  constructor(sentence) {
    this.sentence = sentence;
  }
}

/** A copy of `value` with its keys in the schema's order, so that one move has one text. Throws a Misfit. */
function fitted(value, schema, place) {
  const demand = (holds, given) => {
    if (holds) return;
    const instead = value === null ? "but none was given" : `not ${given ?? describeInput(value)}`;
    throw new Misfit(`${place.replace(/(?<=^The input)\./, "'s ")} must be ${describeSchema(schema)}, ${instead}.`);
  };
  switch (kindOf(schema)) {
    case "enum": {
      const text = typeof value === "object" && value && canonical(value);
      const found = schema.enum.find((one) => (text ? canonical(one) === text : one === value));
      demand(found !== undefined);
      return deepCopy(found);
    }
    case "integer":
    case "number":
      demand(schema.type === "integer" ? Number.isInteger(value) : typeof value === "number");
      demand(value >= schema.minimum && value <= schema.maximum);
      return value;
    case "string": {
      demand(typeof value === "string");
      const { length } = [...value];
      demand(length >= (schema.minLength ?? 0) && length <= schema.maxLength, length);
      return value;
    }
    case "array": {
      const [fewest, most] = itemRange(schema);
      demand(Array.isArray(value) && value.length >= fewest && value.length <= most);
      const items = value.map((item, at) => fitted(item, schema.items, `${place}[${at}]`));
      demand(!schema.uniqueItems || new Set(items.map(canonical)).size === items.length);
      return items;
    }
    case "object": {
      const parts = Object.entries(schema.properties);
      demand(isRecord(value) && Object.keys(value).length === parts.length);
      demand(parts.every(([name]) => Object.hasOwn(value, name)));
      return Object.fromEntries(parts.map(([name, part]) => [name, fitted(value[name], part, `${place}.${name}`)]));
    }
    default:
      demand(typeof value === "boolean");
      return value;
  }
}

/** `fraction()` is uniform from 0 to 1, and where it gives 0 or 1 a range gives its ends. */
function drawValue(schema, fraction) {
  const between = (least, most) => Math.min(most, least + Math.floor(fraction() * (most - least + 1)));
  const pick = (items) => items[between(0, items.length - 1)];
  const endOr = (least, most, inner) => {
    const roll = fraction();
    return roll < BOUND_SHARE ? least : roll >= 1 - BOUND_SHARE ? most : inner();
  };
  if (schema.examples?.length > 0) return pick(schema.examples);
  switch (kindOf(schema)) {
    case "enum":
      return pick(schema.enum);
    case "integer": {
      const [least, most] = wholeRange(schema);
      return most - least < 1 / BOUND_SHARE ? between(least, most) : endOr(least, most, () => between(least, most));
    }
    case "number": {
      const { minimum, maximum } = schema;
      const inner = () => Number((minimum + fraction() * (maximum - minimum)).toPrecision(4));
      return Math.min(maximum, Math.max(minimum, endOr(minimum, maximum, inner)));
    }
    case "array": {
      const length = between(...itemRange(schema));
      if (!schema.uniqueItems) return Array.from({ length }, () => drawValue(schema.items, fraction));
      const left = countValues(schema.items) <= 4 * length + 64 ? listValues(schema.items) : null;
      const draw = () => (left ? left.splice(between(0, left.length - 1), 1)[0] : drawValue(schema.items, fraction));
      const drawn = new Map();
      for (let tries = 0; drawn.size < length && tries < 8 * length; tries++) {
        const item = draw();
        drawn.set(canonical(item), item);
      }
      return [...drawn.values()];
    }
    case "object":
      return Object.fromEntries(
        Object.entries(schema.properties).map(([key, part]) => [key, drawValue(part, fraction)]),
      );
    default:
      return fraction() >= 0.5;
  }
}

const distinctValues = (values) => [...new Map(values.map((value) => [canonical(value), value])).values()];

/** Infinite for text and for a range of numbers. Each order of a list counts, since a game may read the order. */
function countValues(schema) {
  switch (kindOf(schema)) {
    case "enum":
      return distinctValues(schema.enum).length;
    case "integer":
      return wholeRange(schema)[1] - wholeRange(schema)[0] + 1;
    case "array": {
      const [[fewest, most], each] = [itemRange(schema), countValues(schema.items)];
      let total = 0;
      for (let length = 0, ways = 1; length <= most; ways *= schema.uniqueItems ? each - length : each, length++) {
        if (length >= fewest) total += ways;
      }
      return total;
    }
    case "object":
      return Object.values(schema.properties).reduce((product, part) => product * countValues(part), 1);
    default:
      return schema.type === "boolean" ? 2 : Infinity;
  }
}

/** For a schema with few values. */
function listValues(schema) {
  switch (kindOf(schema)) {
    case "enum":
      return distinctValues(schema.enum);
    case "integer":
      return Array.from({ length: countValues(schema) }, (_, offset) => wholeRange(schema)[0] + offset);
    case "array": {
      const [fewest, most] = itemRange(schema);
      const items = most > 0 ? listValues(schema.items) : [];
      const fresh = (list) => (schema.uniqueItems ? items.filter((item) => !list.includes(item)) : items);
      const byLength = [[[]]];
      while (byLength.length <= most)
        byLength.push(byLength.at(-1).flatMap((list) => fresh(list).map((item) => [...list, item])));
      return byLength.slice(fewest).flat();
    }
    case "object":
      return Object.entries(schema.properties).reduce(
        (objects, [key, part]) =>
          objects.flatMap((object) => listValues(part).map((value) => ({ ...object, [key]: value }))),
        [{}],
      );
    default:
      return [false, true];
  }
}
