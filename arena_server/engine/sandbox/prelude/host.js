// Loads one game into this realm and answers calls to it. Only JSON text crosses to Python and back, because the
// binding cuts strings at NUL, wraps integers to 32 bits and cannot return a concatenated string.

const FUNCTIONS = [
  "init",
  "legal_actions",
  "observe",
  "step",
  "render",
  "action_inputs",
  "check_input",
  "sample_state",
  "encode_observation",
  "bot_action",
  "act",
];
const FUNCTIONS_WITH_CHANCE = ["init", "step", "sample_state"];
// The engine gives all code one file name. Starting the game's lines here tells them from this prelude's.
const LINE_OFFSET = 5000;
const PADDING = "\n".repeat(LINE_OFFSET);

// Each gives routines by name. A worker's extensions add theirs.
const ROUTINE_SETS = [createRoutines, createBulk, createInputRoutines, createPolicyRoutines, createSearchRoutines];

/** Returns a function of `parameters` that runs the source afresh and gives its top-level names. */
function compile(source, parameters = "", padding = PADDING) {
  // Parse the source alone first, without running it: text such as `}),(` would escape the wrapper below.
  try {
    Function("eval(arguments[0])")(`${PADDING}throw null;${source}`);
  } catch (error) {
    if (error !== null) throw error;
  }
  const names = ["meta", ...FUNCTIONS].map((name) => `${name}: typeof ${name} === "undefined" ? undefined : ${name}`);
  // An arrow, because the source could reach an ordinary function as `arguments.callee` and keep things on it.
  // biome-ignore lint/security/noGlobalEval: running the game is this sandbox's job
  return globalThis.eval(`${padding}((${parameters}) => {${source}\n;return { ${names.join(", ")} };})`);
}

function authorLine(error) {
  const lines = [...String(error?.stack).matchAll(/(?:<input>|, <anonymous>):(\d+)/g)].map(
    (match) => Number(match[1]) - LINE_OFFSET,
  );
  return lines.find((line) => line > 0);
}

function describeFault(error, loading) {
  if (error instanceof Fault) return { kind: String(error.kind), problem: String(error.problem) };
  const line = authorLine(error);
  const text = error instanceof Error ? `${error.name}: ${error.message}` : logText(error);
  // With no room left for an error object, the engine throws null.
  if (error === null || text.startsWith("InternalError: out of memory")) {
    return { kind: "memory", problem: "ran out of memory", line };
  }
  if (text.includes("Maximum call stack size")) return { kind: "stack", problem: "recursed too deeply", line };
  return loading
    ? { kind: "load", problem: `does not load: ${text}`, line }
    : { kind: "threw", problem: `threw ${text}`, line };
}

/** The fault of a request that threw or broke a rule, with the function that it belongs to. */
function blame(name, call, thrown) {
  let fault;
  try {
    fault = thrown && describeFault(thrown.error, !call.loaded);
  } catch {
    fault = { kind: "threw", problem: "threw a value that cannot be printed" };
  }
  const { kind, problem, line } = call.broken ?? fault;
  const inner = kind === "unlisted" ? "action_inputs" : call.asked;
  const blamed = call.loaded ? (inner ?? name.replace("describe", "meta")) : "source";
  return { kind, problem: problem.slice(0, 1000).toWellFormed(), line, function: blamed };
}

function logText(value) {
  try {
    return typeof value === "object" && !(value instanceof Error) ? String(JSON.stringify(value)) : String(value);
  } catch {
    return "[a value that cannot be printed]";
  }
}

function createGlobals(limits, currentCall) {
  // Kept on the host's side as well as thrown, since a game could catch the error and go on.
  const forbid = (kind, problem) => {
    const error = new Error(problem);
    currentCall().broken ??= { kind, problem, line: authorLine(error) };
    throw error;
  };
  const advice = "take all chance from random.int, random.choice or random.shuffle";
  // Not an arrow function, which `new Date()` could not call.
  const banned = (name) =>
    function refuse() {
      forbid("ambient", `used ${name}, which cannot be replayed: ${advice}`);
    };
  const log = (...parts) => {
    const lines = currentCall().log;
    if (lines.length < limits.logLines)
      lines.push(parts.map(logText).join(" ").slice(0, limits.logLine).toWellFormed());
  };
  const random = createRandom((n) => {
    const { draw, draws } = currentCall();
    if (!draw) forbid("ambient", "used random outside init and step: draw there, and keep the result in the state");
    if (draws.length >= limits.draws) forbid("size", `drew from random more than ${limits.draws} times in one call`);
    return n === 1 ? 0 : draw(n);
  });
  Math.random = banned("Math.random");
  return {
    random,
    reveal: createReveal(currentCall),
    Date: Object.assign(banned("Date"), { now: banned("Date.now"), parse: banned("Date"), UTC: banned("Date") }),
    performance: { now: banned("performance.now") },
    crypto: { getRandomValues: banned("crypto"), randomUUID: banned("crypto") },
    console: { log, info: log, warn: log, error: log, debug: log },
    structuredClone: (value) => deepCopy(value),
    escape_html: (text) => String(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`),
  };
}

/** Returns `[value, state]`, both as JSON text. */
function encodeResult(name, result, limits, strict) {
  const json = (value, what) => toJson(value, what, limits[what], limits.nesting, strict);
  switch (name) {
    case "describe":
      return [json(result, "meta"), ""];
    case "legal_actions":
      return [encodeActions(result, limits), ""];
    case "observe":
      return [json(result, "observation"), ""];
    case "encode_observation":
      return [toJson(result, "encoding", limits.state, limits.nesting, strict), ""];
    case "step":
      return [encodeOutcome(result), json(result.state, "state")];
    case "render":
      return [encodeBoard(result, limits), ""];
    default:
      return ["null", json(result, "state")];
  }
}

function invoke(game, name, parameters) {
  if (name === "describe") {
    return { meta: game.meta ?? null, functions: FUNCTIONS.filter((known) => typeof game[known] === "function") };
  }
  if (typeof game[name] !== "function") throw new Fault("missing", "is not defined as a top-level function");
  return Reflect.apply(game[name], undefined, parameters);
}

function createHost(setup) {
  const [source, limits] = JSON.parse(setup);
  const enumerated = source.endsWith(ENUMERATED);
  const idle = () => ({ draws: [], log: [], draw: null, reveals: null, locates: false, broken: null, loaded: false });
  let call = idle();
  let factory;
  let sharingTables; // Like `factory`, if the game has large constants.
  let mayShareTables = true;
  let wroteToTable = false;
  let sharedGame;
  let defined; // Some instance, to see which functions the game has.
  let asked = 0;
  const realmWasChanged = lockRealm(
    createGlobals(limits, () => call),
    limits.watchesPrototypes,
  );

  const plain = () => factory();
  const fresh = () => (sharingTables && mayShareTables ? sharingTables() : factory());
  const refuseWrite = () => {
    wroteToTable = true;
    call.broken ??= { kind: "ambient", problem: "wrote to a shared constant" };
    throw new TypeError("This constant is shared.");
  };

  /** A call within the one that is running, of a fresh instance. A fault from now on is that function's. */
  const ask = (name, ...parameters) => {
    if (typeof defined[name] !== "function") return null;
    call.asked = name;
    asked++;
    return invoke(fresh(), name, parameters);
  };
  const inputs = createInputRules(ask, limits);
  const takesInputs = () => typeof defined.action_inputs === "function";
  const instance = (make) => {
    defined = make();
    if (!takesInputs() || typeof defined.step !== "function") return defined;
    const game = { ...defined, step: stepWithInputs(defined.step) };
    return enumerated ? enumeratedGame(game, ask, inputs, limits) : game;
  };

  /** Runs the source afresh, unless `shared`. `call.loaded` tells a function's fault from the top level's. */
  const load = (shared, otherFactory) => {
    call = idle();
    factory ??= compile(source);
    const game = (shared && sharedGame) || instance(otherFactory ?? (shared ? plain : fresh));
    sharedGame = shared ? game : undefined;
    if (call.broken) throw new Fault(call.broken.kind, call.broken.problem);
    call.loaded = true;
    return game;
  };
  const apply = (game, name, parameters, chance) => {
    if (!chance || !FUNCTIONS_WITH_CHANCE.includes(name)) call.draw = null;
    else call.draw = typeof chance === "function" ? chance : openStream(chance, call.draws);
    return invoke(game, name, parameters);
  };
  const single = (name, parameters, chance, inspect, shared) => {
    const game = load(shared);
    if (inspect && (name === "init" || name === "step")) Object.assign(call, { reveals: [], locates: true });
    const result = apply(game, name, JSON.parse(parameters), chance);
    const encoded = encodeResult(name, result, limits, inspect && name !== "describe");
    if (call.reveals) withinSize(JSON.stringify(call.reveals), "reveals", 2 * limits.state);
    if (call.broken) throw new Fault(call.broken.kind, call.broken.problem);
    return encoded;
  };
  const forget = () => {
    call = idle();
  };
  const hasInputs = () => takesInputs() && !enumerated;
  const requests = createRequests({
    begin(parameters, name, chance, inspect, shared) {
      mayShareTables = !requests.isRepeated() && name !== "describe";
      call = idle();
      const routine = routines.get(name);
      return routine ? routine(parameters, chance) : single(name, parameters, chance, inspect, shared);
    },
    faultOf: (name, thrown) => (thrown || call.broken) && blame(name, call, thrown),
    notes: (succeeded) => [call.draws, call.log, (succeeded && call.reveals) || []],
    // The second time, the write does what it would in a fresh, frozen realm.
    mustRepeat() {
      const wrote = wroteToTable && sharingTables !== undefined;
      wroteToTable = false;
      return realmWasChanged() || wrote;
    },
  });
  const host = {
    single,
    load,
    plain,
    fresh,
    keepTablesApart: () => {
      mayShareTables = false;
    },
    apply,
    forget,
    inputs,
    hasInputs,
    asked: () => asked,
    current: () => call,
    ...requests,
  };
  const routines = new Map(ROUTINE_SETS.flatMap((create) => Object.entries(create(host, limits))));

  routines.set("tables", function* (text) {
    const preparing = shareTables(...JSON.parse(text), refuseWrite);
    let progress = preparing.next();
    for (; !progress.done; progress = preparing.next()) if (host.isDue()) yield;
    sharingTables = call.broken ? undefined : progress.value;
    return ["null", ""];
  });

  return requests.answer;
}
