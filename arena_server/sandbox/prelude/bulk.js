// Whole matches, or a step of each of many, in one request.

const FIRST_BOT_STREAM = 2 ** 31;

/** Rows are read by Python, where 1 and 1.0 are of different types. */
function floatText(number) {
  const text = `${number}`;
  return Number.isInteger(number) && !text.includes("e") ? `${text}.0` : text;
}

/** Returns a function that plays one match between `random` seats. The two rows are given as the text around the values. */
function createRecorder(walker, { players, simultaneous, maxSteps, stepRow, episodeRow }) {
  const [toId, toIndex, toTurn, toSeat, toObservation, toMask, toAction, toReward, toRewards, toTerminal, end] =
    stepRow;
  const [toMatch, toSeed, toReturns, toLength, toReason, toObservations, rest] = episodeRow;
  const unrewarded = `${toReward}0.0${toRewards}[${Array(players).fill("0.0")}]${toTerminal}`;

  return ([id, seed, hexKey, argument]) => {
    const key = littleEndianWords(hexKey);
    const totals = Array(players).fill(0);
    const head = `${toId}"${id}"${toIndex}`;
    const rows = [""];
    const blocks = [];
    let { spot, terminal } = walker.start(key, argument);
    for (let turn = 0; turn < maxSteps && !terminal; turn++) {
      const joint = simultaneous ? Array(players).fill(null) : null;
      let action;
      let seat;
      let row;
      if (turn % 16 === 0) blocks.length = 0;
      for (let place = 0; place < spot.movers.length; place++) {
        if (place > 0) rows.push(`${row}${unrewarded}false${end}`);
        seat = spot.movers[place];
        blocks[place] ??= chachaBlock(key, turn >> 4, FIRST_BOT_STREAM + place);
        const { actions, text } = spot.masks[seat];
        action = actions[Math.floor((blocks[place][turn % 16] * actions.length) / WORD_RANGE)];
        if (joint) joint[seat] = action;
        row = `${head}${rows.length - 1}${toTurn}${turn}${toSeat}${seat}${toObservation}${spot.observations[seat]}${toMask}${text}${toAction}${JSON.stringify(action)}`;
      }
      const step = walker.step(spot, key, turn, joint ?? action);
      const { rewards } = step;
      let earned = unrewarded;
      if (rewards) {
        for (let other = 0; other < players; other++) totals[other] += rewards[other];
        step.texts ??= rewards.map(floatText);
        earned = `${toReward}${step.texts[seat]}${toRewards}[${step.texts}]${toTerminal}`;
      }
      ({ spot, terminal } = step);
      rows.push(`${row}${earned}${terminal}${end}`);
    }
    const [returns, length, reason] = [
      `[${totals.map(floatText)}]`,
      rows.length - 1,
      terminal ? '"terminal"' : '"max_steps"',
    ];
    rows[0] = `${toMatch}"${id}"${toSeed}"${seed}"${toReturns}${returns}${toLength}${length}${toReason}${reason}${toObservations}[${spot.observations}]${rest}`;
    return { rows: rows.join(""), outcome: `[${returns},${length},${reason}]` };
  };
}

function createBulk(host, limits) {
  let latest = {};
  const walkerFor = ({ players, simultaneous, pure }) => {
    const name = [players, simultaneous, pure].join();
    if (latest.name !== name) latest = { name, walker: createWalker(host, limits, players, simultaneous, pure) };
    return latest.walker;
  };

  /**
   * Gives `[returns, length, end reason]` for each match that was played, and their rows in place of a state. It stops
   * at a match that fails, and once the reply is large.
   */
  const episodes = (text) => {
    const [setup, deals] = JSON.parse(text);
    const record = createRecorder(walkerFor(setup), setup);
    const outcomes = [];
    const matches = [];
    let size = 0;
    try {
      for (const deal of deals) {
        const { rows, outcome } = record(deal);
        size += rows.length;
        if (size > limits.bulkReply) break;
        matches.push(rows);
        outcomes.push(outcome);
      }
    } catch {
      host.forget();
    }
    return [`[${outcomes}]`, matches.join("")];
  };

  /** For each `[key, init's argument]` or `[key, turn, state, move]`, the position that follows, or null. */
  const positions = (text) => {
    const [setup, requests] = JSON.parse(text);
    const walker = walkerFor(setup);
    const following = ([key, number, state, move]) => {
      try {
        const step =
          state === undefined ? walker.start(key, number) : walker.step(walker.spotAt(state), key, number, move);
        const { text, observations, masks } = step.spot;
        const rewards = step.rewards ? `[${step.rewards.map(floatText)}]` : null;
        return `[${JSON.stringify(text)},[${observations}],[${masks.map((mask) => mask.text)}],${rewards},${step.terminal},${step.byChance}]`;
      } catch {
        host.forget();
        return "null";
      }
    };
    return [withinSize(`[${requests.map(following)}]`, "positions", limits.bulkReply), ""];
  };

  return { episodes, positions };
}
