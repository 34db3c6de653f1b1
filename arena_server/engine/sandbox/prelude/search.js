// Information-set Monte Carlo tree search. It is sent one seat's history, or states guessed from it, and never a
// match's state. Only arithmetic that every engine rounds alike is used, so a seed gives the same move on each.

const EXPLORATION = 0.7; // For returns scaled to between 0 and 1.
const PLAYOUT_STEPS = 400;
const INPUTS_SEARCHED = 8; // Of each action that takes one.
const STEPS_BETWEEN_PAUSES = 8;
// A tree that has reached this size grows no further, and its simulations go on as playouts.
const TREE_CHARS = 12e6;
const WORLD_CHARS = 6e6;
const CHARS_PER_TREE_PART = 60;

/** Whether two JSON values are equal, in whatever order their keys stand. */
function sameJson(one, other) {
  if (typeof one !== "object" || typeof other !== "object" || one === null || other === null) return one === other;
  const keys = Object.keys(one);
  const isAlike = Array.isArray(one) === Array.isArray(other) && keys.length === Object.keys(other).length;
  return isAlike && keys.every((key) => Object.hasOwn(other, key) && sameJson(one[key], other[key]));
}

/** An array whose items are parsed when they are first read, since most samplers read only the last. */
function lazilyParsed(texts) {
  const items = [];
  const settle = (index, value) => Object.defineProperty(items, index, { value, writable: true })[index];
  for (let index = 0; index < texts.length; index++) {
    const get = () => settle(index, JSON.parse(texts[index]));
    Object.defineProperty(items, index, { get, set: (to) => settle(index, to), enumerable: true, configurable: true });
  }
  return items;
}

/** Up to `count` states from the game's `sample_state`, less those that the seat would see differently. */
function* sampleWorlds(host, limits, game, { history, seat, count }, draw) {
  const last = JSON.parse(history.at(-1));
  const [seen, legal] = [JSON.stringify(last.observation), JSON.stringify(last.legal_actions)];
  const worlds = [];
  for (let [tried, room] = [0, WORLD_CHARS]; tried < count && room > 0; tried++) {
    host.current().asked = "sample_state";
    const given = host.apply(host.fresh(), "sample_state", [lazilyParsed(history), seat], draw);
    const text = toJsonQuickly(given, "state", limits.state, limits.nesting, null);
    if (host.current().broken) throw new Fault("ambient", "broke a rule");
    room -= text.length;
    const state = game.open(text);
    const shown = game.seen(state, seat);
    const agrees = shown === seen || sameJson(JSON.parse(shown), last.observation);
    // Its turn is unknown, and counted as if none had passed unseen.
    if (agrees && JSON.stringify(game.legal(state, seat)) === legal) worlds.push([text, history.length - 1]);
    if (host.isDue()) yield;
  }
  return worlds;
}

/**
 * Each seat has a tree of its own. A node stands for what the seat saw and chose on its own turns since the root, with
 * every move in an open game, so no seat acts on what it cannot see. `counts.draws` is raised by the game's draws.
 */
function createTree(host, game, traits, { seat: searcher, evenly, also }, fraction, counts, hasOneWorld) {
  const { players, simultaneous, maxSteps, isOpen, hasInputs } = traits;
  const randomMove = createRandomMoves(game, traits, fraction);
  const openings = Array.from({ length: players }, () => ({ children: null }));
  const nothing = openings.map(() => 0);
  let [lowest, highest, room] = [Infinity, -Infinity, TREE_CHARS];
  let root;

  const edgesOf = (seen, legal, extra) => {
    const schemas = hasInputs ? game.inputs.schemasOf(seen, legal) : {};
    const withInputs = (action) =>
      game.inputs
        .find(seen, action, schemas[action], fraction, INPUTS_SEARCHED)
        .found.map((input) => ({ action, input }));
    const choices = legal.flatMap((action) => (Object.hasOwn(schemas, action) ? withInputs(action) : action));
    if (extra && !choices.some((choice) => sameJson(choice, extra))) choices.push(extra);
    if (choices.length === 0) throw noInput();
    room -= CHARS_PER_TREE_PART * choices.length;
    // In random order, because ties go to the first, and seats that choose at once must not move in step.
    const edges = [];
    while (choices.length > 0) {
      const at = Math.floor(fraction() * choices.length);
      edges.push({ choice: choices[at], visits: 0, total: 0, children: null, next: null });
      choices[at] = choices.at(-1);
      choices.pop();
    }
    return edges;
  };

  const select = (node) => {
    const { edges, visits } = node;
    if (visits < edges.length || (evenly && node === root)) return edges[visits % edges.length];
    const bonus = EXPLORATION * (highest - lowest || 1) * Math.sqrt(node.logVisits);
    let [best, bestScore] = [edges[0], -Infinity];
    for (let at = 0; at < edges.length; at++) {
      const edge = edges[at];
      const score = edge.total / edge.visits + bonus / Math.sqrt(edge.visits);
      if (score > bestScore) {
        best = edge;
        bestScore = score;
      }
    }
    return best;
  };

  /** The nodes of the seats that are to move. `parents` has each seat's latest edge. */
  const arrive = (state, parents, returns, publicMoves) => {
    const nodes = [];
    for (let seat = 0; seat < players && (simultaneous || nodes.length === 0); seat++) {
      const legal = game.legal(state, seat).slice();
      if (legal.length === 0) continue;
      if (root && parents[seat] === openings[searcher]) {
        nodes.push(root);
        continue;
      }
      const [parent, seen] = [parents[seat], game.seen(state, seat)];
      const view = `${publicMoves}\n${returns[seat]}\n${legal.join("\n")}\n${seen}`;
      parent.children ??= new Map();
      let node = parent.children.get(view);
      if (!node) {
        node = { seat, edges: null, visits: 0, logVisits: 0 };
        const isRoot = parent === openings[searcher];
        node.edges = edgesOf(seen, legal, isRoot ? also : null);
        if (isRoot) root = node;
        parent.children.set(view, node);
        room -= view.length + 2 * CHARS_PER_TREE_PART;
      }
      nodes.push(node);
    }
    if (nodes.length === 0) throw noMover();
    return nodes;
  };

  const backUp = (taken, returns) => {
    for (let at = 0; at < taken.length; at++) {
      const { node, edge, before } = taken[at];
      const earned = returns[node.seat] - before;
      if (!Number.isFinite(earned))
        throw new Fault("rewards", "returned rewards that are not one number for each seat");
      // Engines round Math.log differently. This sum is within 0.03 of it.
      if (node.visits > 0) node.logVisits += 2 / (2 * node.visits + 1);
      node.visits++;
      edge.visits++;
      edge.total += earned;
      lowest = Math.min(lowest, earned);
      highest = Math.max(highest, earned);
    }
  };

  /** Follows the trees until a seat tries a new choice, and plays on at random. */
  function* simulate([text, firstTurn]) {
    const [returns, parents, taken, drawsBefore] = [nothing.slice(), openings.slice(), [], counts.draws];
    let state = game.open(text);
    let publicMoves = "";
    let nodes = root && !simultaneous ? [root] : arrive(state, parents, returns, publicMoves);
    for (let turn = firstTurn, lastTurn = maxSteps; turn < lastTurn; turn++) {
      let move = nodes ? simultaneous && Array(players).fill(null) : randomMove(state);
      let isNew = false;
      let edge;
      for (let at = 0; nodes && at < nodes.length; at++) {
        const node = nodes[at];
        parents[node.seat] = edge = select(node);
        taken.push({ node, edge, before: returns[node.seat] });
        isNew ||= edge.visits === 0;
        if (simultaneous) move[node.seat] = edge.choice;
        else move = edge.choice;
      }
      const outcome = game.step(state, move);
      const { rewards } = outcome;
      for (let seat = 0; seat < players; seat++) returns[seat] += rewards[seat];
      state = outcome.state;
      if (++counts.steps % STEPS_BETWEEN_PAUSES === 0 && host.isDue()) yield;
      if (outcome.terminal) break;
      if (!nodes) continue;
      if (isNew || room < 0) {
        nodes = null;
        lastTurn = Math.min(maxSteps, turn + 1 + PLAYOUT_STEPS);
        continue;
      }
      // Where nothing is hidden or drawn, an edge always leads to the same view, which need not be asked for again.
      const isCertain = hasOneWorld && isOpen && !simultaneous && counts.draws === drawsBefore;
      if (isOpen) publicMoves += typeof move === "string" ? `${move}\t` : JSON.stringify(move);
      nodes = (isCertain && edge.next) || arrive(state, parents, returns, publicMoves);
      if (isCertain) edge.next = nodes;
    }
    backUp(taken, returns);
  }

  return { simulate, edges: () => root?.edges ?? [] };
}

function createSearchRoutines(host, limits) {
  const apart = (draw) => callsApart(host, draw);
  const together = (draw) => callsTogether(host, limits, draw);
  const playsAlikeTogether = new Map(); // By seat count.

  /** Only search relies on this sample. It works on guessed worlds, so a miss costs strength and nothing else. */
  function* mayShare(traits) {
    if (!playsAlikeTogether.has(traits.players)) {
      let isAlike = false;
      try {
        isAlike = (yield* playTrial(host, apart, traits)) === (yield* playTrial(host, together, traits));
      } catch {
        // The search will meet the fault again, if it matters.
      }
      playsAlikeTogether.set(traits.players, isAlike);
    }
    return playsAlikeTogether.get(traits.players);
  }

  function* searchWith(callsFor, traits, request) {
    const [fraction, counts] = [createFractions(request.seed), { steps: 0, draws: 0 }];
    const draw = (n) => {
      counts.draws++;
      return Math.floor(fraction() * n);
    };
    const game = callsFor(draw);
    const worlds = request.worlds ?? (yield* sampleWorlds(host, limits, game, request, draw));
    if (worlds.length === 0) return { edges: [], simulations: 0, steps: 0 };
    const tree = createTree(host, game, traits, request, fraction, counts, worlds.length === 1);
    const { evenly, simulations, seconds } = request;
    let done = 0;
    do {
      // Choices that are compared evenly meet the same worlds.
      const place = evenly && done > 0 ? Math.floor(done / tree.edges().length) : done;
      yield* tree.simulate(worlds[place % worlds.length]);
      done++;
    } while (done < Math.max(simulations, evenly ? tree.edges().length : 0) && host.spent() <= (seconds ?? Infinity));
    if (host.current().broken) throw new Fault("ambient", "broke a rule");
    const edges = tree.edges().map(({ choice, visits, total }) => [choice, visits, total]);
    return { edges, simulations: done, steps: counts.steps };
  }

  /** Gives each choice at the root as `[choice, visits, total return]`, or none if no world was found. */
  function* search(text) {
    const [traits, request] = JSON.parse(text);
    if (request.simulations > 1 && (yield* mayShare(traits))) {
      try {
        return [JSON.stringify(yield* searchWith(together, traits, request)), ""];
      } catch {
        // Made apart, the calls either succeed or name the function that is at fault.
      }
    }
    host.load(false);
    return [JSON.stringify(yield* searchWith(apart, traits, request)), ""];
  }

  /** For comparing two engines. */
  function* trial(text) {
    return [`${yield* playTrial(host, apart, JSON.parse(text))}`, ""];
  }

  return { search, trial };
}
