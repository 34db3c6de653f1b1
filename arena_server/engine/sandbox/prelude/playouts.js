// Random play on states that belong to no match, for search.

const TRIAL_MATCHES = 3;
const TRIAL_STEPS = 120;

/** mulberry32, for the moves and the chance of a playout. They need to repeat, and not to be secret. */
function createFractions(seed) {
  const word = Int32Array.of(seed); // V8 would allocate a variable of 32 bits anew at each change.
  return () => {
    word[0] += 0x6d2b79f5;
    const next = word[0];
    let mixed = Math.imul(next ^ (next >>> 15), next | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / WORD_RANGE;
  };
}

/** Calls the game as a match does: each call gets a fresh instance, and its own copy of the state. */
function callsApart({ single, current, inputs }, draw) {
  const call = (name, parameters) => {
    try {
      return single(name, parameters, draw);
    } catch (error) {
      current().asked ??= name;
      throw error;
    }
  };
  return {
    inputs,
    call,
    open: (text) => text,
    legal: (state, seat) => JSON.parse(call("legal_actions", `[${state},${seat}]`)[0]),
    seen: (state, seat) => call("observe", `[${state},${seat}]`)[0],
    step(state, move) {
      const [outcome, following] = call("step", `[${state},${JSON.stringify(move)}]`);
      const [rewards, terminal] = JSON.parse(outcome);
      return { state: following, rewards, terminal };
    },
  };
}

/** One instance for all calls, and a state that is changed in place. Most games play the same so, far faster. */
function callsTogether({ load, plain, current }, limits, draw) {
  const game = load(false, plain);
  const { legal_actions: legal, observe, step } = game;
  const ask = (name, ...parameters) => (typeof game[name] === "function" ? invoke(game, name, parameters) : null);
  current().draw = draw;
  return {
    inputs: createInputRules(ask, limits),
    open: JSON.parse,
    legal: (state, seat) => legal(state, seat),
    seen: (state, seat) => JSON.stringify(observe(state, seat)),
    step: (state, move) => step(state, typeof move === "string" ? move : deepCopy(move)),
  };
}

/** Returns a function from a state to a random move. It asks first the seat that moved last, and then the next. */
function createRandomMoves(game, { players, simultaneous, hasInputs }, fraction) {
  let mover = 0;
  const choose = (state, legal, seat) => {
    if (!hasInputs) return legal[(fraction() * legal.length) | 0];
    const choice = game.inputs.drawChoice(game.seen(state, seat), legal, fraction);
    if (choice === null) throw noInput();
    return choice;
  };
  const jointMove = (state) =>
    Array.from({ length: players }, (_, seat) => {
      const legal = game.legal(state, seat);
      return legal.length > 0 ? choose(state, legal, seat) : null;
    });
  const loneMove = (state) => {
    for (let tried = 0; tried < players; tried++, mover = (mover + 1) % players) {
      const legal = game.legal(state, mover);
      if (legal.length > 0) return choose(state, legal, mover);
    }
    throw noMover();
  };
  return simultaneous ? jointMove : loneMove;
}

const noInput = () => new Fault("inputs", "refused every input that a bot could find for its legal actions");
const noMover = () => new Fault("turns", "gave no seat a move, though step has not returned terminal: true");

/** A digest of the views and rewards of a few random matches. `callsFor(draw)` is one of the two ways above. */
function* playTrial(host, callsFor, traits) {
  const fraction = createFractions(1);
  const draw = (n) => Math.floor(fraction() * n);
  const deal = () => callsApart(host, draw).call("init", `[${draw(2 ** 31)},{"players":${traits.players}}]`)[1];
  const openings = Array.from({ length: TRIAL_MATCHES }, deal);
  const game = callsFor(draw);
  const randomMove = createRandomMoves(game, traits, fraction);
  let digest = 0;
  for (const opening of openings) {
    let outcome = { state: game.open(opening), terminal: false };
    for (let turn = 0; turn < Math.min(TRIAL_STEPS, traits.maxSteps) && !outcome.terminal; turn++) {
      outcome = game.step(outcome.state, randomMove(outcome.state));
      const text = `${outcome.rewards} ${game.seen(outcome.state, turn % traits.players)}`;
      for (let at = 0; at < text.length; at++) digest = (Math.imul(digest, 31) + text.charCodeAt(at)) | 0;
      if (host.isDue()) yield;
    }
  }
  return digest;
}
