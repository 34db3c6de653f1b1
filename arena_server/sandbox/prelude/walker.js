// Steps through a game with less copying than a match does, for work that the operator starts. It describes no fault:
// the caller runs the piece that failed again, call by call, and so gets exactly what a match would.

const LARGEST_REWARD = 1e100;
const MASKS_REMEMBERED = 4096;
const CHARS_REMEMBERED = 6e6;
const CHARS_PER_SPOT = 500;
const NO_MASK = { actions: [], text: "[]" };
const NOTHING_FORCED = [];

/**
 * A spot is a state's text with every seat's views of it. A step is `{ spot, rewards, terminal, byChance }`.
 *
 * Calls are functions of their arguments, so the first spots that are met are remembered, with those of their steps
 * that drew nothing. With `pure`, the views and the next step share an instance and a state, since only it writes.
 */
function createWalker({ load, current }, limits, players, simultaneous, seemsPure) {
  let pure = seemsPure;
  const masks = new Map();
  const spots = [new Map(), new Map()]; // Live ones, and final ones.
  let room = CHARS_REMEMBERED;
  let game;
  let state;
  let untouched = null; // The text that `game` and `state` still stand for.
  let call;

  const checkCall = () => {
    if (current().broken) throw new Fault("ambient");
  };
  const prepare = (text) => {
    if (text === untouched && call === current()) return;
    game = load(false);
    call = current();
    state = JSON.parse(text);
    untouched = pure ? text : null;
  };
  const checkedMask = (actions) => {
    if (Array.isArray(actions) && actions.length === 0) return NO_MASK;
    const text = JSON.stringify(actions);
    let mask = masks.get(text);
    if (!mask) {
      mask = { actions: JSON.parse(encodeActions(actions, limits)), text };
      if (masks.size < MASKS_REMEMBERED && text.length < CHARS_PER_SPOT) masks.set(text, mask);
    }
    return mask;
  };
  const viewed = (text, terminal) => {
    const spot = { text, observations: [], masks: [], movers: [], steps: null };
    for (let seat = 0; seat < players; seat++) {
      prepare(text);
      const observe = game.observe;
      spot.observations[seat] = toJsonQuickly(observe(state, seat), "observation", limits.observation, limits.nesting);
      if (!pure) {
        checkCall();
        prepare(text);
      }
      const legalActions = game.legal_actions;
      const mask = terminal ? NO_MASK : checkedMask(legalActions(state, seat));
      if (call.broken) checkCall();
      spot.masks[seat] = mask;
      if (mask !== NO_MASK) spot.movers.push(seat);
    }
    // A second guard, since a write that was missed would change the next step's result.
    if (pure && JSON.stringify(state) !== text) {
      [pure, untouched] = [false, null];
      return viewed(text, terminal);
    }
    if (spot.movers.length > 1 ? !simultaneous : spot.movers.length === 0 && !terminal) throw new Fault("turns");
    return spot;
  };
  const spotOf = (value, terminal) => {
    const text = toJsonQuickly(value, "state", limits.state, limits.nesting);
    checkCall();
    let spot = spots[+terminal].get(text);
    if (spot) return spot;
    spot = viewed(text, terminal);
    if (room > 0) {
      room -=
        CHARS_PER_SPOT + text.length + spot.observations.join().length + spot.masks[spot.movers[0] ?? 0].text.length;
      spot.steps = new Map();
      spots[+terminal].set(text, spot);
    }
    return spot;
  };
  const withChance = (key, stream) => {
    const { draws } = call;
    let draw;
    call.draw = (n) => {
      draw ??= openStream([key, stream, NOTHING_FORCED], draws);
      return draw(n);
    };
    untouched = null;
    return draws;
  };

  return {
    start(key, argument) {
      prepare("null");
      const draws = withChance(key, 0);
      const init = game.init;
      return {
        spot: spotOf(init(argument, { players }), false),
        rewards: null,
        terminal: false,
        byChance: draws.length > 0,
      };
    },
    spotAt: (text) => spots[0].get(text) ?? { text, steps: null },
    step(from, key, turn, move) {
      const name = simultaneous ? JSON.stringify(move) : move;
      const known = from.steps?.get(name);
      if (known) return known;
      prepare(from.text);
      const draws = withChance(key, turn + 1);
      const step = game.step;
      const outcome = step(state, move);
      const { rewards, terminal } = outcome;
      if (!Array.isArray(rewards) || rewards.length !== players || terminal !== !!terminal) throw new Fault("shape");
      let rewarded = false;
      for (let seat = 0; seat < players; seat++) {
        const reward = rewards[seat];
        if (reward === 0) continue;
        if (typeof reward !== "number" || !(Math.abs(reward) <= LARGEST_REWARD)) throw new Fault("rewards");
        rewarded = true;
      }
      const taken = {
        spot: spotOf(outcome.state, terminal),
        rewards: rewarded ? [...rewards] : null,
        terminal,
        byChance: draws.length > 0,
      };
      if (!taken.byChance && taken.spot.steps && room > -CHARS_REMEMBERED && from.steps?.set(name, taken)) room -= 100;
      return taken;
    },
  };
}
