// Whole matches in one request, and the steps of one training environment.

// A list of legal actions is kept as text once for each of them, so a long one would fill the heap.
const LONGEST_LEGAL_COPIED = 400;
// JSON text never holds this bare.
const NEXT_FIELD = "\x1f";

/** Rows are read by Python, where 1 and 1.0 are of different types. */
function floatText(number) {
  const text = `${number}`;
  return Number.isInteger(number) && !text.includes("e") ? `${text}.0` : text;
}

/** For text that is copied often. `+` would give a tree of the parts, which each copy has to walk. */
const flat = (...parts) => parts.join("");

/**
 * Returns a function that plays one match between `random` seats, and adds its rows to `parts` in pieces. The two rows
 * are given as the text around the values.
 */
function createRecorder(stepper, [players, simultaneous], { maxSteps, stepRow, episodeRow }) {
  const [toId, toIndex, toTurn, toSeat, toObservation, toLegal, toAction, toReward, toRewards, toTerminal, end] =
    stepRow;
  const [toMatch, toSeed, toReturns, toLength, toReason, toObservations, rest] = episodeRow;
  const nothing = Array(players).fill(0);
  const ending = (seat, rewards, terminal) =>
    flat(toReward, floatText(rewards[seat]), toRewards, `[${rewards.map(floatText)}]`, toTerminal, terminal, end);
  const uneventful = ending(0, nothing, false);
  const counts = [];
  const counted = (index, turn, seat) => flat(toIndex, index, toTurn, turn, toSeat, seat, toObservation);

  return ([id, seed, key, argument], parts) => {
    const head = flat(toId, '"', id, '"');
    const episodeAt = parts.push("") - 1;
    const blocks = [];
    let totals = nothing;
    let index = 0;
    let { node, terminal } = stepper.start(key, argument);
    for (let turn = 0; turn < maxSteps && !terminal; turn++) {
      const { movers, legalBySeat, observations } = node;
      const joint = simultaneous ? Array(players).fill(null) : null;
      let action;
      let seat;
      if (turn % 16 === 0 && turn > 0) blocks.length = 0;
      for (let place = 0; place < movers.length; place++, index++) {
        if (place > 0) parts.push(uneventful);
        seat = movers[place];
        const { actions, text, written } = legalBySeat[seat];
        const chosen = uniformChoice(key, blocks, place, turn, actions.length);
        action = actions[chosen];
        if (joint) joint[seat] = action;
        const choice = written[chosen] ?? flat(toLegal, text, toAction, JSON.stringify(action));
        if (text.length <= LONGEST_LEGAL_COPIED) written[chosen] = choice;
        if (!joint) counts[turn * players + seat] ??= counted(turn, turn, seat);
        const count = joint ? counted(index, turn, seat) : counts[turn * players + seat];
        parts.push(head, count, observations[seat], choice);
      }
      const step = stepper.step(node, key, turn, joint ?? action);
      const { rewards } = step;
      ({ node, terminal } = step);
      if (rewards) totals = totals.map((total, other) => total + rewards[other]);
      // A step is always taken from the same node, and so by the same seat.
      if (rewards || terminal) step.written ??= ending(seat, rewards ?? nothing, terminal);
      parts.push(step.written ?? uneventful);
    }
    const returns = `[${totals.map(floatText)}]`;
    const reason = terminal ? '"terminal"' : '"max_steps"';
    parts[episodeAt] =
      `${toMatch}"${id}"${toSeed}"${seed}"${toReturns}${returns}${toLength}${index}${toReason}${reason}${toObservations}[${node.observations}]${rest}`;
    return `[${returns},${index},${reason}]`;
  };
}

function createBulk(host, limits) {
  let latest = {};
  // A recorder leaves pieces of its rows with the stepper, so rows of another shape get another.
  const stepperFor = (traits, stepRow = "") => {
    const name = traits.join() + stepRow;
    const wants = { observations: true, text: !stepRow };
    if (latest.name !== name) latest = { name, stepper: createStepper(host, limits, traits, wants) };
    return latest.stepper;
  };

  /**
   * Gives `[returns, length, end reason]` for each match that was played, and their rows in place of a state. It stops
   * at a match that fails, and once the reply is large.
   */
  const episodes = (text) => {
    const [traits, rows, deals] = JSON.parse(text);
    const record = createRecorder(stepperFor(traits, rows.stepRow), traits, rows);
    const outcomes = [];
    let matches = "";
    try {
      for (const deal of deals) {
        const parts = [];
        const outcome = record(deal, parts);
        const match = parts.join("");
        if (matches.length + match.length > limits.bulkReply) break;
        matches += match;
        outcomes.push(outcome);
      }
    } catch {
      host.forget();
    }
    return [`[${outcomes}]`, matches];
  };

  /** For `[traits, key, init's argument]` or `[traits, key, turn, state, move]`: Python's `StepReply`, or nothing. */
  const position = (text) => {
    const { 0: traits, 1: key, 2: number, 3: state, 4: move } = JSON.parse(text);
    try {
      const stepper = stepperFor(traits);
      const { node, rewards, draws } =
        state === undefined ? stepper.start(key, number) : stepper.step(stepper.nodeAt(state), key, number, move);
      let legalBySeat = node.legalBySeat[0].text;
      for (let seat = 1; seat < node.legalBySeat.length; seat++) legalBySeat += `,${node.legalBySeat[seat].text}`;
      const drawn = draws.length === 0 ? "" : hasFewOutcomes(draws) ? JSON.stringify(draws) : "null";
      return [[node.text, legalBySeat, rewards?.join(), drawn, ...node.observations].join(NEXT_FIELD), ""];
    } catch {
      host.forget();
      return ["", ""];
    }
  };

  return { episodes, position };
}
