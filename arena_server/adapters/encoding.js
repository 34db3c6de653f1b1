// The encodings of layout.py and supplied.py, for a vector environment. What does not fit is only refused here, and
// Python then says why.

const FLOAT32_INTEGERS = 2 ** 24;

function unencodable() {
  throw new Fault("shape");
}

const placesOf = (values, first = 0) => new Map([...values].map((value, index) => [value, first + index]));

// Each kind of value gives `[width, whether it can write only zeros, write(value, first place)]`.

function numberKind({ exponent, parts, common }, put) {
  const [scale, places] = [2 ** exponent, placesOf(common, parts)];
  const write = (value, at) => {
    let rest = value / scale;
    if (rest * scale !== value) unencodable();
    for (let part = 0; rest !== 0; part++) {
      if (part === parts) unencodable();
      put(at + part, Math.fround(rest));
      rest -= Math.fround(rest);
    }
    if (places.has(value)) put(at + places.get(value), 1);
  };
  return [parts + common.length, !places.has(0), write];
}

function textKind(text, put) {
  const places = placesOf(Array.isArray(text) ? text : text.alphabet);
  if (Array.isArray(text))
    return [text.length, false, (value, at) => put(at + (places.get(value) ?? unencodable()), 1)];
  const width = [...text.alphabet].length;
  const write = (value, at) => {
    let count = 0;
    for (const character of value) put(at + width * count++ + (places.get(character) ?? unencodable()), 1);
    if (count > text.length) unencodable();
  };
  return [width * text.length, true, write];
}

function itemsKind({ length, item }, put) {
  const [width, writeItem] = placeOf(item, false, put);
  const unit = 1 / 2 ** (32 - Math.clz32(length));
  const write = (items, at) => {
    if (items.length > length) unencodable();
    put(at, (items.length + 1) * unit);
    for (let index = 0; index < items.length; index++) writeItem(items[index], at + 1 + index * width);
  };
  return [1 + width * length, false, write];
}

/** In the order of code points, as Python sorts, where JavaScript would compare halves of surrogate pairs. */
function sortedKeys(object) {
  const points = (key) => [...key].map((one) => one.codePointAt(0).toString(16).padStart(6, "0")).join("");
  return Object.keys(object).sort((one, other) => (points(one) < points(other) ? -1 : 1));
}

function fieldsKind(fields, put) {
  const places = new Map();
  let total = 0;
  for (const key of sortedKeys(fields)) {
    const [width, writeField] = placeOf(fields[key], true, put);
    places.set(key, { offset: total, writeField });
    total += width;
  }
  const write = (object, at) => {
    for (const key in object) {
      const { offset, writeField } = places.get(key) ?? unencodable();
      writeField(object[key], at + offset);
    }
  };
  return [total, true, write];
}

/** Gives `[width, write(value, first place)]` for the slots of one path. */
function placeOf(layout, mayBeAbsent, put) {
  const kinds = [
    layout.null && [1, false, (_, at) => put(at, 1)],
    layout.boolean && [2, false, (value, at) => put(at + value, 1)],
    layout.number && numberKind(layout.number, put),
    (layout.text?.alphabet !== undefined || layout.text?.length > 0) && textKind(layout.text, put),
    layout.items && itemsKind(layout.items, put),
    layout.fields && fieldsKind(layout.fields, put),
  ];
  const needsFlag = mayBeAbsent || kinds.filter(Boolean).length > 1;
  let total = 0;
  const [writeNull, writeBoolean, writeNumber, writeText, writeItems, writeFields] = kinds.map((kind) => {
    if (!kind) return unencodable;
    const [[width, canBeBlank, write], start] = [kind, total];
    total += width;
    if (!(canBeBlank && needsFlag)) return start === 0 ? write : (value, at) => write(value, at + start);
    total++;
    return (value, at) => {
      put(at + start, 1);
      write(value, at + start + 1);
    };
  });
  const write = (value, at) => {
    if (typeof value === "string") writeText(value, at);
    else if (typeof value === "number") writeNumber(value, at);
    else if (typeof value === "boolean") writeBoolean(value, at);
    else if (value === null) writeNull(value, at);
    else if (Array.isArray(value)) writeItems(value, at);
    else writeFields(value, at);
  };
  return [total, write];
}

/** Returns a function that calls `put(place, number)` for an observation's numbers, less the zeros. */
function createEncoder(host, { layout, source, pure, size }, put) {
  if (layout) {
    const [, write] = placeOf(layout, false, put);
    return (observation) => write(observation, 0);
  }
  const factory = compile(source);
  const lasting = pure && factory();
  return (observation) => {
    const { encode_observation: encode } = lasting || factory();
    const numbers = encode(pure ? observation : JSON.parse(JSON.stringify(observation)));
    if (!Array.isArray(numbers) || numbers.length !== size || host.current().broken) unencodable();
    for (let place = 0; place < size; place++) {
      const number = numbers[place];
      if (number === 0 || number === false) continue;
      if (number !== true && !(typeof number === "number" && Math.abs(number) <= FLOAT32_INTEGERS)) unencodable();
      put(place, number);
    }
  };
}
