// Information-set Monte Carlo tree search. It is sent one seat's history, or states guessed from it, and never a
// match's state. Only arithmetic that every engine rounds alike is used, so a seed gives the same move on each.

const EXPLORATION = 0.7; // For returns scaled to between 0 and 1.
const PLAYOUT_STEPS = 400;
const INPUTS_SEARCHED = 8; // Of each action that takes one.
const STEPS_BETWEEN_PAUSES = 8;
// A tree that has reached this size grows no further, and its simulations go on as playouts.
const TREE_CHARS = 12e6;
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
function* sampleWorlds(host, limits, { history, seat, count }, draw) {
  const apart = callsApart(host, draw);
  const last = JSON.parse(history.at(-1));
  const worlds = [];
  for (let tried = 0; tried < count; tried++) {
    const game = host.load(false);
    host.current().asked = "sample_state";
    const given = host.apply(game, "sample_state", [lazilyParsed(history), seat], draw);
    const state = toJsonQuickly(given, "state", limits.state, limits.nesting, null);
    const agrees = sameJson(JSON.parse(apart.seen(state, seat)), last.observation);
    // Its turn is unknown, and counted as if none had passed unseen.
    if (agrees && sameJson(apart.legal(state, seat), last.legal_actions)) worlds.push([state, history.length - 1]);
    if (host.isDue()) yield;
  }
  return worlds;
}

/**
 * Each seat has a tree of its own, whose nodes are its information states, so no seat acts on what it cannot see.
 * Gives the root's edges, and `simulate`, which runs one simulation from a world.
 */
function createTree(host, game, traits, { seat: searcher, evenly, also }, fraction, hasOneWorld) {
  const { players, simultaneous, maxSteps, isOpen, hiddenTurns, hasInputs } = traits;
  const randomMove = createRandomMoves(game, traits, fraction);
  const seats = Array.from({ length: players }, (_, seat) => seat);
  const openings = { children: null };
  const counts = { steps: 0, draws: 0 };
  let [lowest, highest, room] = [Infinity, -Infinity, TREE_CHARS];
  let root;

  const edgesOf = (node, extra) => {
    const schemas = hasInputs ? game.inputs.schemasOf(node.seen, node.legal) : {};
    const withInputs = (action) =>
      game.inputs
        .find(node.seen, action, schemas[action], fraction, INPUTS_SEARCHED)
        .found.map((input) => ({ action, input }));
    const choices = node.legal.flatMap((action) => (Object.hasOwn(schemas, action) ? withInputs(action) : action));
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
    node.edges ??= edgesOf(node, null);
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

  /** Each seat's node for what it now sees. `parents` are the edges just taken, or the nodes of seats that waited. */
  const arrive = (state, parents, returns, publicMove) => {
    const legalBySeat = seats.map((seat) => game.legal(state, seat).slice());
    const movers = seats.filter((seat) => legalBySeat[seat].length > 0);
    if (movers.length === 0) throw noMover();
    return seats.map((seat) => {
      const [parent, legal, seen] = [parents[seat], legalBySeat[seat], game.seen(state, seat)];
      const view = `${seat}\n${publicMove}\n${hiddenTurns ? "" : movers}\n${returns[seat]}\n${legal.join("\n")}\n${seen}`;
      if (!isOpen && parent.view === view) return parent; // The step went unnoticed.
      parent.children ??= new Map();
      let node = parent.children.get(view);
      if (!node) {
        node = { view, legal, seen: hasInputs ? seen : "", edges: null, children: null, visits: 0, logVisits: 0 };
        parent.children.set(view, node);
        room -= view.length + 4 * CHARS_PER_TREE_PART;
      }
      return node;
    });
  };

  const rootsOf = (world) => {
    const nodes = arrive(game.open(world[0]), Array(players).fill(openings), Array(players).fill(0), "");
    root ??= Object.assign(nodes[searcher], { edges: edgesOf(nodes[searcher], also) });
    return nodes.with(searcher, root);
  };

  const backUp = (taken, returns) => {
    for (let at = 0; at < taken.length; at++) {
      const { seat, node, edge, before } = taken[at];
      const earned = returns[seat] - before;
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
  function* simulate(world) {
    world[2] ??= rootsOf(world);
    let nodes = world[2];
    let state = game.open(world[0]);
    let [turn, lastTurn] = [world[1], maxSteps];
    const [returns, taken, drawsBefore] = [seats.map(() => 0), [], counts.draws];
    while (turn < lastTurn) {
      let move = null;
      let isNew = false;
      let edge;
      const parents = nodes?.slice();
      if (nodes) {
        if (simultaneous) move = Array(players).fill(null);
        for (let seat = 0; seat < players; seat++) {
          if (nodes[seat].legal.length === 0) continue;
          parents[seat] = edge = select(nodes[seat]);
          taken.push({ seat, node: nodes[seat], edge, before: returns[seat] });
          isNew ||= edge.visits === 0;
          if (simultaneous) move[seat] = edge.choice;
          else move = edge.choice;
        }
      }
      const outcome = game.step(state, move ?? randomMove(state));
      for (let seat = 0; seat < players; seat++) returns[seat] += outcome.rewards[seat];
      state = outcome.state;
      turn++;
      if (++counts.steps % STEPS_BETWEEN_PAUSES === 0 && host.isDue()) yield;
      if (outcome.terminal) break;
      if (!nodes) continue;
      // Where nothing is hidden or drawn, an edge always leads to the same views, which need not be asked for again.
      const isCertain = hasOneWorld && isOpen && !simultaneous && counts.draws === drawsBefore;
      if (isCertain && edge.next) nodes = edge.next;
      else if (isNew || room < 0) [nodes, lastTurn] = [null, Math.min(maxSteps, turn + PLAYOUT_STEPS)];
      else nodes = arrive(state, parents, returns, isOpen ? JSON.stringify(move) : "");
      if (isCertain) edge.next ??= nodes;
    }
    backUp(taken, returns);
  }

  return { simulate, counts, edges: () => root?.edges ?? [] };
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

  function* searchWith(callsFor, traits, request, given) {
    const fraction = createFractions(request.seed + 1);
    const worlds = given.map(([state, turn]) => [state, turn, null]);
    const game = callsFor((n) => {
      tree.counts.draws++;
      return Math.floor(fraction() * n);
    });
    const tree = createTree(host, game, traits, request, fraction, worlds.length === 1);
    let done = 0;
    do {
      // Choices that are compared evenly meet the same worlds.
      const place = request.evenly && done > 0 ? Math.floor(done / tree.edges().length) : done;
      yield* tree.simulate(worlds[place % worlds.length]);
      done++;
    } while (
      done < Math.max(request.simulations, request.evenly ? tree.edges().length : 0) &&
      host.spent() <= (request.seconds ?? Infinity)
    );
    if (host.current().broken) throw new Fault("ambient", "broke a rule");
    const edges = tree.edges().map(({ choice, visits, total }) => [choice, visits, total]);
    return { edges, simulations: done, steps: tree.counts.steps };
  }

  /** Gives each choice at the root as `[choice, visits, total return]`, or none if no world was found. */
  function* search(text) {
    const [traits, request] = JSON.parse(text);
    const fraction = createFractions(request.seed);
    const worlds = request.worlds ?? (yield* sampleWorlds(host, limits, request, (n) => Math.floor(fraction() * n)));
    let found = worlds.length === 0 ? { edges: [], simulations: 0, steps: 0 } : null;
    if (!found && request.simulations > 1 && (yield* mayShare(traits))) {
      try {
        found = yield* searchWith(together, traits, request, worlds);
      } catch {
        // Made apart, the calls either succeed or name the function that is at fault.
      }
    }
    return [JSON.stringify(found ?? (yield* searchWith(apart, traits, request, worlds))), ""];
  }

  /** For comparing two engines. */
  function* trial(text) {
    return [`${yield* playTrial(host, apart, JSON.parse(text))}`, ""];
  }

  return { search, trial };
}
