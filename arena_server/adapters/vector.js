// The matches of a vector environment, which stay in the engine between requests. See engine_matches.py.

const [TERMINATED, TRUNCATED] = [-1, -2];

/** Numbers that are not 0, each after its place. Most of an encoding is zeros. */
function createSparseWriter() {
  let pairs = new Float32Array(1024);
  let length = 0;
  const makeRoom = (more) => {
    const larger = new Float32Array(2 * (length + more));
    larger.set(pairs);
    pairs = larger;
  };
  return {
    put(place, value) {
      if (length === pairs.length) makeRoom(2);
      pairs[length++] = place;
      pairs[length++] = value;
    },
    putAll(earlier) {
      if (length + earlier.length > pairs.length) makeRoom(earlier.length);
      pairs.set(earlier, length);
      length += earlier.length;
    },
    length: () => length,
    since: (start) => pairs.slice(start, length),
    take() {
      const text = new Uint8Array(pairs.buffer, 0, 4 * length).toBase64();
      length = 0;
      return text;
    },
  };
}

function createMatches(host, limits, { traits, maxSteps, actions, encoding }) {
  const [players, simultaneous] = traits;
  const stepper = createStepper(host, limits, traits, {});
  const writer = createSparseWriter();
  const encode = createEncoder(host, encoding, writer.put);
  const maskPlaces = new Map(actions.map((action, index) => [action, encoding.size + index]));
  const matches = [];

  /** Writes a seat's vector and then its mask, and gives how many of their numbers are not 0. */
  const writeView = (node, seat) => {
    const [start, known] = [writer.length(), node.written?.[seat]];
    if (known) writer.putAll(known);
    else {
      encode(stepper.observation(node, seat));
      const legal = node.legalBySeat[seat].actions;
      for (let at = 0; at < legal.length; at++) writer.put(maskPlaces.get(legal[at]) ?? unencodable(), 1);
      if (node.steps) {
        node.written ??= [];
        node.written[seat] = writer.since(start);
        stepper.cache.charge(node.written[seat].byteLength);
      }
    }
    return (writer.length() - start) / 2;
  };

  const takeStep = (match) => {
    const { node, held } = match;
    let move = held[0];
    if (simultaneous) {
      move = Array(players).fill(null);
      for (let place = 0; place < held.length; place++) move[node.movers[place]] = held[place];
    }
    const step = stepper.step(node, match.key, match.turn++, move);
    if (step.rewards) match.rewards = step.rewards.map((reward, seat) => reward + (match.rewards?.[seat] ?? 0));
    match.node = step.node;
    match.held = [];
    if (match.turn % 16 === 0) match.blocks.length = 0;
    match.seat = step.terminal ? TERMINATED : match.turn >= maxSteps ? TRUNCATED : step.node.movers[0];
  };

  const choose = (match, action) => {
    const chosen = match.held.push(action);
    if (chosen === match.node.movers.length) takeStep(match);
    else match.seat = match.node.movers[chosen];
  };

  /** In a match with a learner, the other seats play as the `random` seat does. */
  const isOpponentsTurn = (match) => match.learner >= 0 && match.seat >= 0 && match.seat !== match.learner;
  function* playOpponents(match) {
    while (isOpponentsTurn(match)) {
      const legal = match.node.legalBySeat[match.seat].actions;
      choose(match, legal[uniformChoice(match.key, match.blocks, match.held.length, match.turn, legal.length)]);
      if (host.isDue()) yield;
    }
  }

  function* deal([hex, argument, learner, played]) {
    const key = keyWords(hex);
    const { node } = stepper.start(key, argument);
    const match = { key, node, turn: 0, held: [], blocks: [], learner, seat: node.movers[0], rewards: null };
    yield* playOpponents(match);
    for (const index of played) {
      choose(match, actions[index]);
      yield* playOpponents(match);
      if (host.isDue()) yield;
    }
    return match;
  }

  /** A command is an action's index, or a deal. Gives `[seats, rewards, counts]` and the views, or a row that failed. */
  return function* run(rows, commands) {
    const [seats, rewards, counts] = [[], [], []];
    let at = 0;
    try {
      for (; at < rows.length; at++) {
        if (typeof commands[at] === "number") choose(matches[rows[at]], actions[commands[at]]);
        else matches[rows[at]] = yield* deal(commands[at]);
        const match = matches[rows[at]];
        if (isOpponentsTurn(match)) yield* playOpponents(match);
        if (match.rewards) rewards.push([at, match.rewards]);
        match.rewards = null;
        seats.push(match.seat);
        if (match.seat >= 0) counts.push(writeView(match.node, match.seat));
        else for (let seat = 0; seat < players; seat++) counts.push(writeView(match.node, seat));
        if (host.isDue()) yield;
      }
    } catch {
      host.forget();
      return [`${rows[at]}`, ""];
    }
    return [JSON.stringify([seats, rewards, counts]), writer.take()];
  };
}

ROUTINE_SETS.push((host, limits) => {
  let run;
  return {
    /** With a `setup`, the matches begin anew. A worker that has lost them answers null. */
    vector(text) {
      const [setup, rows, commands] = JSON.parse(text);
      host.keepTablesApart(); // A write to one would have the request made twice.
      if (setup) run = createMatches(host, limits, setup);
      else if (host.isRepeated()) run = undefined; // Its steps have been taken once already.
      return run ? run(rows, commands) : ["null", ""];
    },
  };
});
