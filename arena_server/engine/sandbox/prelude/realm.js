// Freezes everything that a game can reach, so that no call can leave anything for the next.

const REMOVED_GLOBALS = [
  "Atomics",
  "AsyncDisposableStack",
  "FinalizationRegistry",
  "Promise",
  "SharedArrayBuffer",
  "WeakRef",
  "queueMicrotask",
  // Only V8 has these.
  "Intl",
  "Temporal",
  "WebAssembly",
];

/** Intrinsics that no global names, but that syntax or a method hands out. */
function hiddenIntrinsics() {
  const iterator = () => [0].values();
  return [
    iterator(),
    ""[Symbol.iterator](),
    "".matchAll(/x/g),
    new Map().keys(),
    new Set().keys(),
    iterator().map((item) => item),
    Iterator.from({ next() {} }),
    Iterator.concat?.([]),
    Iterator.zip?.([]),
    Iterator.zipKeyed?.({}),
    function* () {},
    async () => {},
    async function* () {},
    (async () => {})(),
  ]
    .filter(Boolean)
    .map(Object.getPrototypeOf);
}

/** A frozen prototype would make `this.name = …` or `counts.constructor = 1` fail on the objects below it. */
function allowOverrides(prototype, keys) {
  for (const key of keys) {
    const descriptor = Object.getOwnPropertyDescriptor(prototype, key);
    if (!descriptor || !("value" in descriptor)) continue;
    const inherited = descriptor.value;
    Object.defineProperty(prototype, key, {
      get: () => inherited,
      set(value) {
        Reflect.defineProperty(this, key, { value, writable: true, enumerable: true, configurable: true });
      },
    });
  }
}

function reachableFrom(roots) {
  const found = new Set(roots);
  const add = (value) => Object(value) === value && found.add(value);
  for (const object of found) {
    add(Object.getPrototypeOf(object));
    for (const key of Reflect.ownKeys(object)) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key);
      add(value);
      add(get);
      add(set);
    }
  }
  return found;
}

/** Returns a function that says whether any of the objects was changed. If so, it restores and freezes them all. */
function watchForChanges(objects) {
  const saved = objects.map((object) => [object, Reflect.ownKeys(object), Object.getOwnPropertyDescriptors(object)]);
  const isUnchanged = ([object, keys, fields]) =>
    Reflect.ownKeys(object).length === keys.length &&
    keys.every((key) => !("value" in fields[key]) || object[key] === fields[key].value);
  const { every } = Array.prototype;
  return () => {
    if (Array.prototype.every === every && saved.every(isUnchanged)) return false;
    for (let at = 0; at < saved.length; at++) {
      const { 0: object, 2: fields } = saved[at];
      const keys = Reflect.ownKeys(object);
      for (let place = 0; place < keys.length; place++) Reflect.deleteProperty(object, keys[place]);
      Object.freeze(Object.defineProperties(object, fields));
    }
    return true;
  };
}

/**
 * Freezing three of the prototypes switches off V8's fast paths for arrays, which doubles the cost of most games. So
 * with `watched`, which is only for trusted code, they are compared after each request instead, by what this returns.
 */
function lockRealm(globals, watched) {
  const roots = [globalThis, ...hiddenIntrinsics()];
  for (const name of REMOVED_GLOBALS) delete globalThis[name];
  // In QuickJS both are setters into the engine, which freezing would not stop.
  for (const name of ["stackTraceLimit", "prepareStackTrace"]) {
    if (Object.getOwnPropertyDescriptor(Error, name)?.set) delete Error[name];
  }
  // V8 keeps the latest match in RegExp.$1 and its like.
  for (const name of Object.getOwnPropertyNames(RegExp))
    if (Object.getOwnPropertyDescriptor(RegExp, name).get) delete RegExp[name];
  for (const [name, value] of Object.entries(globals)) Object.defineProperty(globalThis, name, { value });

  // Walk before and after the repair, which hides values behind accessors and adds those accessors.
  const before = reachableFrom(roots);
  allowOverrides(Object.prototype, Reflect.ownKeys(Object.prototype));
  allowOverrides(Function.prototype, ["toString"]);
  allowOverrides(Array.prototype, ["toString"]);
  for (const type of [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]) {
    allowOverrides(type.prototype, ["name", "message", "toString", "constructor"]);
  }
  const open = watched ? [Object.prototype, Array.prototype, String.prototype] : [];
  for (const object of reachableFrom(before)) if (!open.includes(object)) Object.freeze(object);
  return watched ? watchForChanges(open) : () => false;
}
