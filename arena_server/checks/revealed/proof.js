// Checks the rule on every pair of plays of a small game.
//
// A `group` holds the plays of one length that are linked by some seat's not being able to tell two of them apart. Each
// member has a number for what each seat knows. Plays in different groups never need to be compared again.

const MOST_BYTES = 36e6; // For the plays that are held at one time, which share the game's heap.
const BYTES_PER_MEMBER = 1800;
const BYTES_PER_ITEM = 80;
const MOST_MEMBERS = MOST_BYTES / BYTES_PER_MEMBER;
const MOST_DRAWS = 64;
const BEAM_WIDTH = 16;
const BEAM_MEMBERS = 600; // A beam of large groups is narrower.
const ESTIMATE_MARGIN = 2; // A tree is walked unless its estimate is this many times too large.

/** In place of `openStream`: the forced values, and then zeros. */
const openZeros =
  ([, , forced], draws) =>
  (range) => {
    const value = forced[draws.length] ?? 0;
    // A loop that draws until it likes the result would never end, and has an endless tree.
    if (draws.push([range, value]) > MOST_DRAWS) throw TOO_LARGE;
    return value;
  };

/** The draws that come after these in counting order, or null after the last. */
function followingDraws(draws) {
  const place = draws.findLastIndex(([range, value]) => value + 1 < range);
  return place < 0 ? null : draws.slice(0, place + 1).map(([, value], at) => (at === place ? value + 1 : value));
}

function createProver(player, { maxSteps, mostSteps, work }) {
  let steps = 0;
  let held = 0;
  const bytesOf = (members) => members.reduce((sum, { bytes }) => sum + bytes, 0);

  function* movesFrom(step) {
    if (step.text === null) return yield undefined;
    const ways = step.movers.reduce((product, seat) => product * step.legal[seat].length, 1);
    if (ways > mostSteps) throw TOO_LARGE;
    for (let way = 0; way < ways; way++) {
      let rest = way;
      yield player.moveOf(step, (seat) => {
        const legal = step.legal[seat];
        const choice = legal[rest % legal.length];
        rest = Math.floor(rest / legal.length);
        return choice;
      });
    }
  }

  /** Members that share a number for some seat belong to one group. */
  const grouped = (members, firstMembers) => {
    const leaders = members.map((_, place) => place);
    const leaderOf = (start) => {
      let place = start;
      while (leaders[place] !== place) place = leaders[place] = leaders[leaders[place]];
      return place;
    };
    members.forEach(({ knows }, place) => {
      for (const known of knows) leaders[leaderOf(place)] = leaderOf(firstMembers[known]);
    });
    return [...Map.groupBy(members, (_, place) => leaderOf(place)).values()];
  };

  /** The groups one step further on. Throws `{ leak }` at two views that should be the same and are not. */
  function* expand(group, room) {
    const [members, firstMembers, numbers, met] = [[], [], new Map(), new Set()];
    const add = (from, move, step) => {
      const { seats } = step.history.deal;
      const knows = seats.map((seat) => {
        const choice = move === undefined ? null : choiceIn(move, seat, from.step);
        let key = `${from.knows[seat]} ${JSON.stringify(choice)}`;
        for (const [, text, told] of step.reveals) if (!told || told.includes(seat)) key += `\n${text}`;
        if (!numbers.has(key)) numbers.set(key, firstMembers.push(members.length) - 1);
        return numbers.get(key);
      });
      const identity = `${knows} ${step.rewards} ${step.text}`;
      if (met.has(identity)) return;
      met.add(identity);
      const { seen, legal } = player.look(step, seats);
      const items = 3 * seats.length + 3 * step.reveals.length + legal.flat().length;
      const bytes = BYTES_PER_MEMBER + BYTES_PER_ITEM * items + 2 * identity.length + seen.join().length;
      members.push({ step, knows, bytes });
      held += bytes;
      if (held > MOST_BYTES) throw TOO_LARGE;
      for (const seat of seats) {
        const first = members[firstMembers[knows[seat]]].step;
        if (first !== step && !player.sameView(first, step, seat)) {
          throw { leak: describeLeak({ seat, histories: [first.history, step.history] }) };
        }
      }
    };
    const stopAt = steps + room;
    for (const from of group) {
      for (const move of movesFrom(from.step)) {
        for (let forced = NOTHING_FORCED; forced; ) {
          const step = yield* player.take(from.step, move, forced, openZeros);
          if (step.draws.length > 0) step.history.draws = step.draws;
          const outcomes = step.draws.reduce((product, [range]) => product * range, 1);
          if (++steps > stopAt || outcomes > room || player.work() > work) throw TOO_LARGE;
          if (!step.terminal) add(from, move, step);
          forced = followingDraws(step.draws);
        }
      }
    }
    return members.length > 0 && members[0].step.history.turn < maxSteps ? grouped(members, firstMembers) : [];
  }
  const opening = (deal) => [{ step: beforeOpening(deal), knows: deal.seats, bytes: 0 }];

  return {
    /** Knuth's estimate of the steps in the tree, from a beam of its groups. Single paths vary far too much. */
    *estimate(deal, rng, enough) {
      let [total, weight] = [0, 1];
      for (let beam = [opening(deal)]; beam.length > 0; ) {
        const next = [];
        held = bytesOf(beam.flat());
        for (const group of beam) {
          const before = steps;
          next.push(...(yield* expand(group, Math.min(MOST_MEMBERS, mostSteps / 2))));
          total += weight * (steps - before);
          if (total > enough) return total;
        }
        const width = Math.min(BEAM_WIDTH, Math.ceil((BEAM_MEMBERS * next.length) / next.flat().length));
        // Evenly spaced, since neighbours follow from like moves.
        const [spacing, offset] = [Math.max(1, next.length / width), rng.fraction()];
        beam = next.slice(0, width).map((_, place) => next[Math.floor((place + offset) * spacing)]);
        weight *= spacing;
      }
      return total;
    },
    *walk(deals) {
      [steps, held] = [0, 0];
      for (const waiting = deals.map(opening); waiting.length > 0; ) {
        const group = waiting.pop();
        waiting.push(...(yield* expand(group, mostSteps - steps)));
        held -= bytesOf(group);
      }
      return steps;
    },
  };
}

/** Gives `steps` if the rule holds on the whole tree, `leak` if it does not, and neither if the tree is too large. */
function* proveRule(player, options) {
  const prover = createProver(player, options);
  const rng = createRng(options.rngSeed);
  try {
    let room = ESTIMATE_MARGIN * options.mostSteps;
    for (const deal of options.deals) {
      room -= yield* prover.estimate(deal, rng, room);
      if (room < 0) return {};
    }
    return { steps: yield* prover.walk(options.deals) };
  } catch (thrown) {
    if (thrown === TOO_LARGE) return {};
    if (thrown?.leak) return thrown;
    throw thrown;
  }
}
