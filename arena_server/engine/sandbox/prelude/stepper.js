// Steps through a game with less copying than a match does, for work that the operator starts. It describes no fault:
// the caller runs the piece that failed again, call by call, and so gets exactly what a match would.

const LARGEST_REWARD = 1e100;
const NOTHING_FORCED = [];

/** Null if all are 0. */
function checkedRewards(rewards, players) {
  if (!Array.isArray(rewards) || rewards.length !== players) throw new Fault("rewards");
  let rewarded = false;
  for (let seat = 0; seat < players; seat++) {
    const reward = rewards[seat];
    if (reward === 0) continue;
    if (typeof reward !== "number" || !(Math.abs(reward) <= LARGEST_REWARD)) throw new Fault("rewards");
    rewarded = true;
  }
  return rewarded ? [...rewards] : null;
}

/**
 * A node is a state with every seat's legal actions. A step is `{ node, rewards, terminal, draws }`.
 *
 * With `pureViews`, one instance gives all views, and they share the state with the next step. With `pureStep`, that
 * instance steps too. With `seedless`, `init` does not read its first argument, so a deal is cached like any step.
 * A node has its `observations` as text if `wants.observations`. It has its own `text` if `wants.text` or while the
 * cache has room, and without one it can be stepped from only once. The caller keeps what it makes of a node, a step
 * or a list of legal actions in its `written`.
 */
function createStepper(
  { load, plain, current },
  limits,
  [players, simultaneous, pureViews, pureStep, seedless],
  wants,
) {
  const { nesting, state: stateChars, observation: observationChars } = limits;
  const cache = createCache(limits.cachedChars);
  const actionListOf = createActionLists(limits);
  const copyState = createStateCopier(limits);
  const origin = { steps: seedless ? new Map() : null };
  const lasting = load(false, plain);
  let pure = pureViews;
  let latest = origin;

  const checkCall = () => {
    if (current().broken) throw new Fault("ambient");
  };
  const instance = (isShared) => {
    checkCall();
    if (!isShared) return load(false);
    current().draw = null;
    return lasting;
  };
  const view = (name, node, seat) => {
    const call = instance(pure)[name];
    if (!pure) return call(node.text ? JSON.parse(node.text) : copyState(node.state), seat);
    node.state ??= JSON.parse(node.text);
    return call(node.state, seat);
  };
  /** A second guard, since a write that the reading of the source missed would change the next step's result. */
  const wasWritten = (node) => {
    checkCall();
    if (!pure || !node.text || JSON.stringify(node.state) === node.text) return false;
    pure = false;
    node.state = null;
    return true;
  };
  const addViews = (node, terminal) => {
    const movers = [];
    for (let seat = 0; seat < players; seat++) {
      if (wants.observations) {
        const seen = view("observe", node, seat);
        node.observations[seat] = toJsonQuickly(
          seen,
          "observation",
          observationChars,
          nesting,
          pure ? node.state : null,
        );
      }
      node.legalBySeat[seat] = terminal ? NO_ACTIONS : actionListOf(view("legal_actions", node, seat));
      if (node.legalBySeat[seat] !== NO_ACTIONS) movers.push(seat);
    }
    if (node.state !== null && wasWritten(node)) return addViews(node, terminal);
    checkCall();
    if (movers.length > 1 ? !simultaneous : movers.length === 0 && !terminal) throw new Fault("turns");
    node.movers = movers;
  };
  const newNode = (text, state) => ({
    text,
    state,
    observations: [],
    legalBySeat: [],
    movers: null,
    steps: null,
    written: null,
  });
  const arrive = (from, name, value, rewards, terminal, draws) => {
    const text = wants.text || cache.hasRoom() ? toJsonQuickly(value, "state", stateChars, nesting, null) : null;
    let node = text && cache.nodeAt(text, terminal);
    checkCall();
    if (!node) {
      node = newNode(text, text ? null : copyState(value));
      addViews(node, terminal);
      if (text) cache.keepNode(node, terminal);
      if (text && terminal) node.state = null;
    }
    latest = node;
    const step = { node, rewards, terminal, draws, written: null };
    if (from.steps) cache.keepStep(from, name, step);
    return step;
  };
  /** The step if it is cached. Otherwise `take(game, draws)` gives it, with the step's stream open. */
  const cachedOrTaken = (from, name, key, stream, isShared, take) => {
    let known = from.steps?.get(name);
    let block;
    if (known?.range) {
      block = chachaBlock(keyWords(key), 0, stream);
      known = followDraws(known, block);
    }
    if (known) return known;
    const game = instance(isShared);
    const [call, draws] = [current(), []];
    let draw;
    call.draws = draws;
    call.draw = (n) => {
      draw ??= openStream([key, stream, NOTHING_FORCED], draws, block);
      return draw(n);
    };
    return take(game, draws);
  };

  return {
    start: (key, argument) =>
      cachedOrTaken(origin, "", key, 0, false, ({ init }, draws) =>
        arrive(origin, "", init(argument, { players }), null, false, draws),
      ),
    nodeAt: (text) => (latest.text === text ? latest : (cache.nodeAt(text, false) ?? newNode(text, null))),
    step(from, key, turn, move) {
      const name = simultaneous ? JSON.stringify(move) : move;
      return cachedOrTaken(from, name, key, turn + 1, pure && pureStep, ({ step }, draws) => {
        const state = from.text ? (from.state ?? JSON.parse(from.text)) : from.state;
        from.state = null;
        const outcome = step(state, move);
        if (!isRecord(outcome)) throw new Fault("shape");
        const { terminal, rewards } = outcome;
        if (typeof terminal !== "boolean") throw new Fault("shape");
        return arrive(from, name, outcome.state, checkedRewards(rewards, players), terminal, draws);
      });
    },
    /** As a plain value, which may share parts with the state, and so is only for reading before the next step. */
    observation(node, seat) {
      let seen = view("observe", node, seat);
      if (node.state !== null && wasWritten(node)) seen = view("observe", node, seat);
      checkCall();
      if (typeof seen === "object" && seen !== null && isPlain(seen, nesting, pure ? node.state : null)) return seen;
      return JSON.parse(toJson(seen, "observation", observationChars, nesting, false));
    },
    cache,
  };
}
