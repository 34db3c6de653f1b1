// Chooses the plays that the leak search examines. It prefers long ones, and those that run code which was seldom run
// or seldom compared, because uniform play hardly ever gets there.

const CHARS_KEPT = 8e6;
const TRIES_TO_GO_ON = 6;
const TRIES_TO_REACH = 16;
// Each band of turns counts as one more outcome, so that late turns are aimed at like rare code.
const BANDS = 48;
const bandOf = (turn) => Math.floor(Math.log2(turn + 1) * 3);

function createSteering(player, rng, { deals, outcomes, maxSteps }, tally) {
  const records = Array.from({ length: outcomes + BANDS }, (_, outcome) => ({
    outcome,
    runs: 0,
    compared: 0, // Steps at which a seat's views of two different states were compared.
    visits: 0,
    pursuits: 0,
    inStep: false, // It was run by `step`, so a choice of move may lead to it.
    earliest: null, // The histories that ran it soonest, last and most often.
    latest: null,
    most: null,
    mostRuns: 0,
  }));
  let dealt = 0;
  let rounds = 0;
  let scouted = 0;

  const isLegal = (move, step) =>
    step.legal.every((_, seat) =>
      player.mayChoose(step, Array.isArray(move) ? move[seat] : choiceIn(move, seat, step), seat),
    );
  const recordsOf = (step) => [...step.ran, outcomes + bandOf(step.history.turn)].map((outcome) => records[outcome]);
  /** `runsInPlay` counts each outcome along one play, and is left out for a twin. */
  const note = (step, wasCompared, runsInPlay, isNew) => {
    const { history } = step;
    if (!runsInPlay) tally.noteReveals(step);
    for (const record of recordsOf(step)) {
      record.runs++;
      if (step.terminal) continue;
      if (wasCompared) record.compared++;
      if (!record.earliest || history.turn < record.earliest.turn) record.earliest = history;
      if (isNew || !record.latest) record.latest = history;
      const runs = runsInPlay ? ++runsInPlay[record.outcome] : 0;
      if (runs > record.mostRuns) Object.assign(record, { most: history, mostRuns: runs });
    }
  };
  const least = (cost) => {
    let best;
    let lowest = Infinity;
    for (const record of records) {
      const noisy = record.earliest ? cost(record) * (0.3 + rng.fraction()) : Infinity;
      if (noisy < lowest) [best, lowest] = [record, noisy];
    }
    return best;
  };

  /** Each kind of action keeps one weight for a whole play, so some are repeated and some never played. */
  const weighted = (kindOf) => {
    const weights = new Map();
    const weightOf = (action) => {
      const kind = kindOf(action);
      if (!weights.has(kind)) weights.set(kind, 0.001 + rng.fraction() ** 4);
      return weights.get(kind);
    };
    return (legal) => {
      // The ends of a long list often hold its only actions of another kind, such as a call among 200 raises.
      const few =
        legal.length <= 8 ? legal : [legal[0], legal[1], legal.at(-1), ...[0, 1, 2, 3].map(() => rng.pick(legal))];
      const shares = few.map(weightOf);
      let left = rng.fraction() * shares.reduce((sum, share) => sum + share);
      for (const [place, share] of shares.entries()) {
        left -= share;
        if (left < 0) return few[place];
      }
      return few[0];
    };
  };
  const STYLES = [() => rng.pick, () => weighted((action) => action), () => weighted((action) => action.slice(0, 3))];

  /** Tries other moves while the step ends the game, or misses the outcome that is `sought`. */
  function* nextStep(from, { choose, goesOn, sought }) {
    const tried = new Set();
    const tries = sought ? TRIES_TO_REACH : goesOn ? TRIES_TO_GO_ON : 0;
    let best;
    for (let attempt = 0; attempt <= 2 * tries && tried.size <= tries; attempt++) {
      const move = player.moveOf(from, (seat) => (attempt ? rng.pick : choose)(from.legal[seat]));
      if (tried.has(JSON.stringify(move))) continue;
      tried.add(JSON.stringify(move));
      const step = yield* player.take(from, move);
      for (const outcome of step.ran) records[outcome].inStep = true;
      if (step.terminal) note(player.look(step, from.history.deal.seats));
      else if (!sought || step.ran.includes(sought.outcome)) return step;
      if (!best || best.terminal) best = step;
    }
    return best;
  }

  /** Repeats `start`, if any, and plays on until the turn `until` or until `allowance` of work is spent. */
  function* play({ start, until = maxSteps, sought }, allowance) {
    const deal = start?.deal ?? deals[dealt++ % deals.length];
    const given = start ? historiesTo(start) : [{}];
    const manner = { choose: rng.pick(STYLES)(), goesOn: rng.below(4) > 0, sought };
    const runsInPlay = new Uint16Array(records.length);
    const stopAt = player.work() + allowance;
    const steps = [];
    let step = beforeOpening(deal);
    for (let turn = 0, chars = 0; turn <= Math.min(until, maxSteps) && chars < CHARS_KEPT; turn++) {
      if (turn > 0 && given[turn] && !isLegal(given[turn].move, step)) given.length = turn;
      const repeated = given[turn];
      if (!repeated && player.work() > stopAt) break;
      step = repeated ? yield* player.take(step, repeated.move, repeated.forced) : yield* nextStep(step, manner);
      if (step.terminal) return { steps, ended: true, isNew: !start };
      note(player.look(step, deal.seats), false, runsInPlay, !repeated);
      chars += step.seen.reduce((sum, text) => sum + text.length, step.text.length + 30 * step.legal.flat().length);
      steps.push(step);
    }
    return { steps, ended: false, isNew: !start };
  }

  /** A quick play, from which later ones start if it runs code that few have run. */
  const scout = (allowance) => {
    const stopAt = player.work() + allowance;
    return player.scout(deals[scouted++ % deals.length], rng.pick(STYLES)(), rng.fraction, (history, ran) => {
      for (const record of recordsOf({ history, ran })) {
        // Each new example replaces the last, since the first may be one in which nothing could leak.
        if (!record.earliest || history.turn <= record.earliest.turn) record.earliest = history;
        record.latest = history;
      }
      return history.turn < maxSteps && player.work() < stopAt;
    });
  };

  /** What to play next. Twins are aimed at the turn `focus`, where there is one. */
  const plan = () => {
    const kind = rounds++ < 3 * new Set(deals.slice(0, 16).map((deal) => deal.players)).size ? 0 : rng.below(10);
    if (kind < 3) return {};
    if (kind < 5) {
      const sought = least(({ inStep, runs, pursuits }) => (inStep ? (1 + runs) * (1 + pursuits) ** 2 : Infinity));
      if (!sought) return {};
      sought.pursuits++;
      return { sought, start: rng.below(3) ? null : sought.most };
    }
    const record = least(({ compared, visits }) => (1 + compared) * (1 + visits));
    record.visits++;
    const start = rng.below(3) ? record.earliest : record.latest;
    return { start, focus: start.turn, until: rng.below(3) ? start.turn + rng.below(4) : maxSteps };
  };

  return { plan, play, scout, note, runs: () => records.slice(0, outcomes).map((record) => record.runs) };
}
