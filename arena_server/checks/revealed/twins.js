// Plays a twin beside a play, and compares each seat's views for as long as the seat cannot tell the two apart.

const TRIES_TO_KEEP_UP = 3;
const BOARDS_PER_TWIN = 4;

const leavesOf = (value) => (typeof value === "object" && value ? Object.values(value).flatMap(leavesOf) : [value]);
const unordered = (text) => leavesOf(JSON.parse(text)).map(String).sort().join();

/** The first two reveals to the seat that differ, or null. One of them may be missing. */
function firstDifference(one, other, seat) {
  if (one.reveals.length + other.reveals.length === 0) return null;
  const [told, toldOther] = [revealsTo(one, seat), revealsTo(other, seat)];
  for (let at = 0; at < told.length || at < toldOther.length; at++) {
    if (told[at]?.[1] !== toldOther[at]?.[1]) return [told[at], toldOther[at]];
  }
  return null;
}

/**
 * A draw that only one of two steps makes, such as a tie-break, shifts all that follow. This gives each of the twin's
 * calls of `random` what that call drew in the play, or null if none has shifted.
 */
function alignedDraws(real, twin, forced) {
  const values = twin.draws.map(([, value]) => value);
  const unused = [...real.drawCalls];
  let hasShifted = false;
  for (const { site, start, end } of twin.drawCalls) {
    const at = unused.findIndex((call) => call.site === site);
    const [same] = at < 0 ? [] : unused.splice(at, 1);
    if (!same || same.start === start || same.end - same.start !== end - start) continue;
    for (let place = same.start; place < same.end; place++) {
      values[start + place - same.start] = forced[place] ?? real.draws[place][1];
      hasShifted = true;
    }
  }
  return hasShifted ? values : null;
}

/** `tally` is told all that is learned, apart from leaks. */
function createTwins(player, rng, steering, tally) {
  /**
   * The play's move, or the change's, as far as it is legal in the twin. A seat that cannot repeat its choice trades it
   * with a seat that can, as after a trade of roles, or else takes the one at the same place in its list.
   */
  const fittingMove = (from, realFrom, real, changed, atRandom) => {
    const wanted = [...(changed ?? realFrom.legal.map((_, seat) => choiceIn(real.history.move, seat, realFrom)))];
    const suits = (choice, seat) => player.mayChoose(from, choice, seat);
    const misfits = from.movers.filter((seat) => !suits(wanted[seat], seat));
    for (const seat of misfits) {
      if (suits(wanted[seat], seat)) continue;
      const traders = from.history.deal.seats.filter(
        (other) => !sameItems(from.legal[other], realFrom.legal[other]) && suits(wanted[other], seat),
      );
      const trader = atRandom ? undefined : rng.pick(traders.filter((other) => suits(wanted[seat], other)));
      const alike = atRandom ? undefined : from.legal[seat][realFrom.legal[seat].indexOf(wanted[seat])];
      if (trader === undefined) wanted[seat] = alike ?? rng.pick(from.legal[seat]);
      else [wanted[seat], wanted[trader]] = [wanted[trader], wanted[seat]];
    }
    return { move: player.moveOf(from, (seat) => wanted[seat]), fits: misfits.length === 0 };
  };

  /** A changed secret can shift what a later draw or choice means, so others are tried if every seat is told of it. */
  function* nextStep(from, steps, turn, change, { otherValue }, unaware) {
    const real = steps[turn];
    const forced = change.draws.get(turn) ?? real.history.forced;
    const moveFor = (atRandom) =>
      turn ? fittingMove(from, steps[turn - 1], real, change.choices.get(turn), atRandom) : {};
    const { move, fits } = moveFor(false);
    const first = yield* player.take(from, move, forced);
    const keepsUp = (step) => !step.terminal && unaware.some((seat) => !firstDifference(real, step, seat));
    const aligned = unaware.length > 0 && !keepsUp(first) && alignedDraws(real, first, forced);
    const second = aligned && (yield* player.take(from, move, aligned));
    if (second && keepsUp(second)) return second;
    const hasParted = turn > 0 && from.text !== steps[turn - 1].text;
    if (!hasParted || (fits && first.draws.length === 0) || unaware.length === 0 || keepsUp(first)) return first;
    for (let tries = 0; tries < TRIES_TO_KEEP_UP; tries++) {
      const values = first.draws.map(([, value]) => value);
      const place = rng.below(values.length);
      const redraws = values.length > 0 && (fits || rng.below(2));
      if (redraws) values[place] = otherValue(values[place], first.draws[place][0]);
      const step = yield* player.take(from, redraws ? move : moveFor(true).move, redraws ? values : forced);
      if (keepsUp(step)) return step;
    }
    return first;
  }

  const firstTurnOf = (change) => Math.min(...change.draws.keys(), ...change.choices.keys());
  const startOf = (steps, turn) => steps[turn - 1] ?? beforeOpening(steps[0].history.deal);

  /**
   * Gives `leak`, or `lasts`: the last turn at which some seat had been told the same in both. A seat that was told
   * something else is followed too while its views stay the same, to learn whether they ever show what it was told.
   */
  function* compare({ steps, ended }, change, changes) {
    const toldApart = new Map();
    const lastChange = Math.max(...change.draws.keys(), ...change.choices.keys());
    let seats = steps[0].history.deal.seats;
    let turn = firstTurnOf(change);
    let twin = startOf(steps, turn);
    let lasts = -1;
    for (; turn < steps.length && seats.length > 0; turn++) {
      const [from, real] = [twin, steps[turn]];
      twin = yield* nextStep(
        from,
        steps,
        turn,
        change,
        changes,
        seats.filter((seat) => !toldApart.has(seat)),
      );
      const choseAlike = (seat) =>
        choiceIn(twin.history.move, seat, from) === choiceIn(real.history.move, seat, steps[turn - 1]);
      seats = twin.terminal ? [] : turn === 0 ? seats : seats.filter(choseAlike);
      if (seats.length > 0) player.look(twin, seats);
      for (const seat of seats) {
        const told = toldApart.get(seat) ?? firstDifference(real, twin, seat);
        if (told) toldApart.set(seat, told);
        if (player.sameView(real, twin, seat)) continue;
        if (!told) return { leak: { seat, turn, histories: [real.history, twin.history] } };
        tally.shown(told);
        seats = seats.filter((other) => other !== seat);
      }
      const isHidden = twin.text !== real.text && seats.some((seat) => !toldApart.has(seat));
      steering.note(twin, isHidden);
      if (isHidden) lasts = turn;
      if (twin.text === real.text && turn >= lastChange) return { lasts };
    }
    if (ended && turn === steps.length) {
      for (const seat of seats) if (toldApart.has(seat)) tally.neverShown(toldApart.get(seat), seat, twin.history);
    }
    return { lasts };
  }

  /** Looks for two observations that differ by chance and are drawn as one board. */
  function* compareBoards({ steps }, change) {
    let turn = firstTurnOf(change);
    let twin = startOf(steps, turn);
    const chance = BOARDS_PER_TWIN / (steps.length - turn);
    for (; turn < steps.length; turn++) {
      const real = steps[turn];
      const { move, fits = true } = turn ? fittingMove(twin, steps[turn - 1], real) : {};
      if (!fits) return;
      twin = yield* player.take(twin, move, change.draws.get(turn) ?? real.history.forced);
      if (twin.terminal || twin.text === real.text) return;
      const seats = rng.fraction() < chance ? twin.history.deal.seats : [];
      player.look(twin, seats);
      const seat = rng.pick(seats.filter((one) => real.seen[one] !== twin.seen[one]));
      if (seat === undefined) continue;
      const observations = [real.seen[seat], twin.seen[seat]];
      const [first, second] = observations;
      if (player.board(first) === player.board(second) && unordered(first) !== unordered(second)) {
        tally.notOnBoard(observations, seat, real.history);
      }
    }
  }

  /** Draws again at each call of `random` that has not yet been seen to matter. */
  function* redraw({ steps }) {
    const tried = new Set();
    for (const [turn, real] of steps.entries()) {
      for (const { site, start, end } of real.drawCalls) {
        const record = tally.drawSite(site);
        // A choice among one in mid-game is usually a tie-break that was not needed.
        if (record.matters || tried.has(site) || (start === end && turn > 0)) continue;
        tried.add(site);
        const another = (range) => [0, range - 1][record.tries] ?? rng.below(range);
        const values = real.draws.map(([range, value], place) =>
          start <= place && place < end ? another(range) : value,
        );
        const twin = yield* player.take(startOf(steps, turn), real.history.move, values);
        const outcomeOf = ({ text, rewards, reveals }) => JSON.stringify([text, rewards, reveals]);
        record.tries++;
        record.matters = outcomeOf(twin) !== outcomeOf(real);
      }
    }
  }

  return { compare, compareBoards, redraw };
}
