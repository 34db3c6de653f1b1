// Several calls of a game in one request, which saves the trips between them.

/** mulberry32, for the moves of a playout. They need to repeat, and not to be secret. */
function createFractions(seed) {
  let word = seed;
  return () => {
    word = (word + 0x6d2b79f5) | 0;
    let mixed = Math.imul(word ^ (word >>> 15), word | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / WORD_RANGE;
  };
}

function createRoutines({ single, load, apply, current, inputs, hasInputs }, limits) {
  /** `init` or `step`, then each seat's views, each in a fresh instance. The seat count precedes the arguments. */
  const position = (name) => (text, chance) => {
    const players = Number.parseInt(text, 10);
    const [outcome, state] = single(name, text.slice(text.indexOf("[")), chance);
    const byChance = current().draws.length > 0;
    const bySeat = (view) => Array.from({ length: players }, (_, seat) => single(view, `[${state},${seat}]`)[0]);
    const observations = bySeat("observe");
    const legalBySeat = outcome.endsWith("true]") ? [] : bySeat("legal_actions");
    const schemasOf = (legal, seat) => JSON.stringify(inputs.schemasOf(observations[seat], JSON.parse(legal)));
    const schemas = hasInputs() ? legalBySeat.map(schemasOf) : [];
    const views = `[${outcome},[${observations}],[${legalBySeat}],[${schemas}],${byChance}]`;
    return [withinSize(views, "views", limits.state), state];
  };

  /** The game as a match calls it. */
  const apart = () => ({
    legal: (state, seat) => JSON.parse(single("legal_actions", `[${state},${seat}]`)[0]),
    seen: (state, seat) => single("observe", `[${state},${seat}]`)[0],
    step(state, move, chance) {
      const [outcome, following] = single("step", `[${state},${JSON.stringify(move)}]`, chance);
      const [rewards, terminal] = JSON.parse(outcome);
      return { state: following, rewards, terminal };
    },
    open: JSON.stringify,
    close: (state) => state,
  });
  /** One instance and one state for the whole playout. Most games play the same so, several times as fast. */
  const together = (game = load(false)) => ({
    legal: (state, seat) => apply(game, "legal_actions", [state, seat]),
    seen: (state, seat) => JSON.stringify(apply(game, "observe", [state, seat])),
    step: (state, move, chance) => apply(game, "step", [state, move], chance),
    open: (state) => state,
    close: (state) => encodeResult("init", state, limits, false)[1],
  });

  /** Random play. Gives the sum of the rewards and whether the game ended, and the state if it did not. */
  const playout = (text, [key, firstStream]) => {
    const [start, players, simultaneous, steps, seed, sharing] = JSON.parse(text);
    const game = sharing ? together() : apart();
    const fraction = createFractions(seed);
    const totals = Array(players).fill(0);
    let state = game.open(start);
    let mover = 0;
    const choose = (legal, seat) => {
      if (legal.length === 0 || !hasInputs()) return legal[Math.floor(fraction() * legal.length)] ?? null;
      const choice = inputs.drawChoice(game.seen(state, seat), legal, fraction);
      if (choice === null) throw new Fault("inputs", "refused every input that a bot could find for its legal actions");
      return choice;
    };
    const loneMove = () => {
      for (let tried = 0; tried < players; tried++) {
        mover = (mover + 1) % players;
        const legal = game.legal(state, mover);
        if (legal.length > 0) return choose(legal, mover);
      }
      throw new Fault("turns", "gave no seat a move, though step has not returned terminal: true");
    };
    for (let turn = 0; turn < steps; turn++) {
      const move = simultaneous ? totals.map((_, seat) => choose(game.legal(state, seat), seat)) : loneMove();
      const outcome = game.step(state, move, [key, firstStream + turn, []]);
      for (let seat = 0; seat < players; seat++) totals[seat] += outcome.rewards[seat];
      if (outcome.terminal) return [encodeOutcome({ state, rewards: totals, terminal: true }), ""];
      state = outcome.state;
    }
    return [encodeOutcome({ state, rewards: totals, terminal: false }), game.close(state)];
  };

  return { "init+views": position("init"), "step+views": position("step"), playout };
}
