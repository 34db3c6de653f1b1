// Steps through a game with less copying than a match does, for work that the operator starts. It describes no fault:
// the caller runs the piece that failed again, call by call, and so gets exactly what a match would.

const LARGEST_REWARD = 1e100;
const NOTHING_FORCED = [];

/**
 * A node is a state's text with every seat's views of it. A step is `{ node, rewards, terminal, draws }`.
 *
 * With `seemsPure`, the views and the next step share an instance and a state, since only it writes. With `seedless`,
 * `init` does not read its first argument, so a deal is cached like any step. The caller keeps its own text of a step,
 * or of a list of legal actions, in its `written`.
 */
function createStepper({ load, current }, limits, [players, simultaneous, seemsPure, seedless]) {
  const { nesting, state: stateChars, observation: observationChars } = limits;
  const cache = createCache();
  const actionListOf = createActionLists(limits);
  const origin = { text: "null", steps: seedless ? new Map() : null };
  let pure = seemsPure;
  let game;
  let state;
  let untouched = null; // The text that `game` and `state` still stand for.
  let call;

  const checkCall = () => {
    if (call.broken) throw new Fault("ambient");
  };
  const prepare = (text) => {
    game = load(false);
    call = current();
    state = JSON.parse(text);
    untouched = pure ? text : null;
  };
  const prepareAgain = (text) => {
    checkCall();
    prepare(text);
  };
  const viewed = (text, terminal) => {
    const observations = [];
    const legalBySeat = [];
    const movers = [];
    for (let seat = 0; seat < players; seat++) {
      if (seat === 0 || !pure) prepareAgain(text);
      const observe = game.observe;
      const seen = observe(state, seat);
      observations[seat] = toJsonQuickly(seen, "observation", observationChars, nesting, pure ? state : null);
      legalBySeat[seat] = NO_ACTIONS;
      if (terminal) continue;
      if (!pure) prepareAgain(text);
      const legalActions = game.legal_actions;
      legalBySeat[seat] = actionListOf(legalActions(state, seat));
      if (legalBySeat[seat] !== NO_ACTIONS) movers.push(seat);
    }
    checkCall();
    // A second guard, since a write that was missed would change the next step's result.
    if (pure && JSON.stringify(state) !== text) {
      pure = false;
      return viewed(text, terminal);
    }
    if (movers.length > 1 ? !simultaneous : movers.length === 0 && !terminal) throw new Fault("turns");
    return { text, observations, legalBySeat, movers, steps: null };
  };
  const arrive = (from, name, value, rewards, terminal) => {
    const { draws } = call;
    const text = toJsonQuickly(value, "state", stateChars, nesting, null);
    checkCall();
    let node = cache.nodeAt(text, terminal);
    if (!node) {
      node = viewed(text, terminal);
      cache.keepNode(node, terminal);
    }
    const step = { node, rewards, terminal, draws, written: null };
    if (from.steps) cache.keepStep(from, name, step);
    return step;
  };
  /** The step if it is cached. Otherwise the game is made ready to take it. */
  const cachedOrPrepare = (from, name, key, stream) => {
    let known = from.steps?.get(name);
    let block;
    if (known?.range) {
      block = chachaBlock(keyWords(key), 0, stream);
      known = followDraws(known, block);
    }
    if (known) return known;
    if (from.text !== untouched || call !== current()) prepare(from.text);
    untouched = null;
    let draw;
    call.draw = (n) => {
      draw ??= openStream([key, stream, NOTHING_FORCED], call.draws, block);
      return draw(n);
    };
  };
  /** Null if all are 0. */
  const checkedRewards = (rewards) => {
    if (!Array.isArray(rewards) || rewards.length !== players) throw new Fault("rewards");
    let rewarded = false;
    for (let seat = 0; seat < players; seat++) {
      const reward = rewards[seat];
      if (reward === 0) continue;
      if (typeof reward !== "number" || !(Math.abs(reward) <= LARGEST_REWARD)) throw new Fault("rewards");
      rewarded = true;
    }
    return rewarded ? [...rewards] : null;
  };

  return {
    start(key, argument) {
      const known = cachedOrPrepare(origin, "", key, 0);
      if (known) return known;
      const init = game.init;
      return arrive(origin, "", init(argument, { players }), null, false);
    },
    nodeAt: (text) => cache.nodeAt(text, false) ?? { text, steps: null },
    step(from, key, turn, move) {
      const name = simultaneous ? JSON.stringify(move) : move;
      const known = cachedOrPrepare(from, name, key, turn + 1);
      if (known) return known;
      const step = game.step;
      const outcome = step(state, move);
      if (!isRecord(outcome)) throw new Fault("shape");
      const { terminal, rewards } = outcome;
      if (typeof terminal !== "boolean") throw new Fault("shape");
      const earned = checkedRewards(rewards);
      return arrive(from, name, outcome.state, earned, terminal);
    },
  };
}
