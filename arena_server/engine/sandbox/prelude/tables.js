// Large top-level constants, such as a word list, are built once and shared between calls. What is shared is a copy
// that refuses every write, so no call can leave anything in it. A call that tries is made again with its own.

const FEWEST_TABLE_ENTRIES = 1000;
// biome-ignore format: none of these hands out the collection itself
const COLLECTION_READERS = [
  "has", "get", "keys", "values", "entries", Symbol.iterator,
  "union", "intersection", "difference", "symmetricDifference", "isSubsetOf", "isSupersetOf", "isDisjointFrom",
];

/** Returns a function that gives a read-only copy of plain data, Sets and Maps, and throws for anything else. */
function createReadOnlyCopier(onWrite, counts) {
  const traps = Object.fromEntries(
    ["set", "defineProperty", "deleteProperty", "setPrototypeOf", "preventExtensions"].map((name) => [name, onWrite]),
  );
  const copies = new Map();
  const keep = (value, copied) => {
    copies.set(value, copied).set(copied, copied);
    return copied;
  };
  const collection = (target, prototype) => {
    const known = COLLECTION_READERS.filter((name) => name in prototype);
    const readers = new Map(known.map((name) => [name, Object.freeze((other) => target[name](other))]));
    const forEach = (visit, self) => target.forEach((item, key) => void visit.call(self, item, key, proxy));
    readers.set("forEach", Object.freeze(forEach)).set("size", target.size).set("constructor", prototype.constructor);
    const get = (_, name) => {
      if (readers.has(name)) return readers.get(name);
      return Object.hasOwn(prototype, name) && typeof prototype[name] === "function" ? onWrite() : prototype[name];
    };
    const proxy = new Proxy(target, { ...traps, get });
    return proxy;
  };
  const copy = (value) => {
    counts.entries++;
    if (Object(value) !== value) return value;
    if (copies.has(value)) return copies.get(value);
    const [prototype, keys] = [Object.getPrototypeOf(value), Reflect.ownKeys(value)];
    if (prototype === Set.prototype && keys.length === 0)
      return keep(value, collection(new Set([...value].map(copy)), prototype));
    if (prototype === Map.prototype && keys.length === 0)
      return keep(value, collection(new Map([...value].map(([key, item]) => [copy(key), copy(item)])), prototype));
    let target;
    if (prototype === Array.prototype && keys.length === value.length + 1) target = [...value].map(copy);
    else if ((prototype === Object.prototype || prototype === null) && typeof value === "object") {
      const fields = keys.map((key) => [key, Object.getOwnPropertyDescriptor(value, key)]);
      if (!fields.every(([, field]) => field.enumerable && "value" in field)) throw new Fault("shape");
      target = Object.setPrototypeOf(
        Object.fromEntries(fields.map(([key, field]) => [key, copy(field.value)])),
        prototype,
      );
    } else throw new Fault("shape");
    return keep(value, new Proxy(Object.isFrozen(value) ? Object.freeze(target) : target, traps));
  };
  return copy;
}

/**
 * Gives a function like `compile`'s that shares the large constants, or nothing if there are none. `marked` and
 * `needs` are from source/tables.py. It pauses after each run of the source, which may take a call's whole time.
 */
function* shareTables(marked, needs, onWrite) {
  const factory = compile(marked, "__table");
  const built = new Map();
  factory((number, build) => built.set(number, build()).get(number));
  yield;
  // A constant that others are built from is shared too, so that they keep their common parts.
  const shared = new Set();
  for (const [number, others] of needs) {
    try {
      const counts = { entries: 0 };
      const copy = createReadOnlyCopier(onWrite, counts);
      for (const one of others) copy(built.get(one));
      copy(built.get(number));
      if (counts.entries >= FEWEST_TABLE_ENTRIES) for (const one of [number, ...others]) shared.add(one);
    } catch {
      // It holds more than data.
    }
    yield;
  }
  if (shared.size === 0) return undefined;
  const [tables, copy] = [new Map(), createReadOnlyCopier(onWrite, { entries: 0 })];
  factory((number, build) => (shared.has(number) ? tables.set(number, copy(build())).get(number) : build()));
  const table = Object.freeze((number, build) => (tables.has(number) ? tables.get(number) : build()));
  return () => factory(table);
}
