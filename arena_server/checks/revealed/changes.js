// The ways in which a twin differs from its play. A `change` gives, by turn, the draws and the choices that it has in
// place of the play's own.

const SECRETS_PER_STEP = 400;

/** The order in which `random.shuffle` leaves the places 0 to n - 1, given its n - 1 draws. */
function orderOf(draws) {
  const order = Array.from({ length: draws.length + 1 }, (_, place) => place);
  draws.forEach((draw, place) => {
    [order[place], order[place + draw]] = [order[place + draw], order[place]];
  });
  return order;
}

/** The inverse of `orderOf`. */
function drawsFor(wanted) {
  const order = wanted.map((_, place) => place);
  return wanted.slice(0, -1).map((item, place) => {
    const found = order.indexOf(item, place);
    order[found] = order[place];
    return found - place;
  });
}

/**
 * What can be changed in a play: each draw, each place of a shuffle and each choice. `lasts` becomes the latest turn
 * at which some seat had not been told of a change there.
 */
function secretsOf(steps, rng) {
  const [draws, choices] = [[], []];
  steps.forEach((step, turn) => {
    const shuffled = new Set();
    for (const { start, end, shuffled: items } of step.drawCalls) {
      if (!items || start === end || shuffled.size > SECRETS_PER_STEP) continue;
      const places = Array.from({ length: end - start + 1 }, (_, place) => ({ turn, start, end, place, lasts: null }));
      for (let place = start; place < end; place++) shuffled.add(place);
      draws.push({ turn, places, items, lasts: null });
    }
    const single = step.draws.map((_, place) => place).filter((place) => !shuffled.has(place));
    const some =
      single.length > SECRETS_PER_STEP ? Array.from({ length: SECRETS_PER_STEP }, () => rng.pick(single)) : single;
    draws.push(...some.map((place) => ({ turn, place, lasts: null })));
    for (const seat of steps[turn - 1]?.movers ?? []) {
      if (steps[turn - 1].legal[seat].length > 1) choices.push({ turn, seat, lasts: null });
    }
  });
  return { draws, choices };
}

function createChanges(steps, rng) {
  const { draws, choices } = secretsOf(steps, rng);
  const drawsAt = (change, turn) => {
    change.draws.set(turn, [...(change.draws.get(turn) ?? steps[turn].draws.map(([, value]) => value))]);
    return change.draws.get(turn);
  };
  const choicesAt = (change, turn) => {
    const { history } = steps[turn];
    const own = () => history.deal.seats.map((seat) => choiceIn(history.move, seat, steps[turn - 1]));
    change.choices.set(turn, [...(change.choices.get(turn) ?? own())]);
    return change.choices.get(turn);
  };

  /** Of a few, the first that may still be secret at `focus`, or else the one that lasted longest. */
  const likelySecret = (secrets, focus) => {
    let best;
    for (let tries = 0; tries < 5; tries++) {
      const secret = rng.pick(secrets);
      if (secret.lasts === null || secret.lasts >= focus) return secret;
      if (!best || secret.lasts > best.lasts) best = secret;
    }
    return best;
  };
  /** A neighbour keeps the most of what follows from the draw, and an end of the range is often a special case. */
  const otherValue = (value, range) => {
    const ways = [value + 1, value + range - 1, value === 0 ? range - 1 : 0].map((one) => one % range);
    const way = rng.below(6);
    return way < 3 ? ways[way] : (value + 1 + rng.below(range - 1)) % range;
  };

  /** Where a tie or a pair has been revealed, one of its secrets cannot change without the other. */
  const changesEqualsToo = () => rng.below(3) === 0;

  const swapPlaces = (change, { turn, places, items }, focus) => {
    // Cards are dealt from one end of a deck, and most of the rest may never be used.
    const fromEnd = Math.floor(places.length * rng.fraction() ** 3);
    const first = rng.below(2) ? likelySecret(places, focus) : places.at(rng.below(2) ? fromEnd : -1 - fromEnd);
    const second = likelySecret(places.toSpliced(first.place, 1), focus);
    const values = drawsAt(change, turn);
    const order = orderOf(values.slice(first.start, first.end));
    const pairs = [[first, second]];
    if (changesEqualsToo()) {
      const textAt = ({ place }) => logText(items[order[place]]);
      const texts = places.length > SECRETS_PER_STEP ? [] : places.map(textAt);
      const equalOf = (one) => rng.pick(places.filter((other) => other !== one && texts[other.place] === textAt(one)));
      const equals = [first, second].map(equalOf);
      if (!equals.includes(undefined) && textAt(first) !== textAt(second)) pairs.push(equals);
    }
    for (const [{ place }, { place: other }] of pairs) [order[place], order[other]] = [order[other], order[place]];
    values.splice(first.start, first.end - first.start, ...drawsFor(order));
    return pairs.length > 1 ? [] : [first, second];
  };
  const changeDraw = (change, secret) => {
    const { turn, place } = secret;
    const [range] = steps[turn].draws[place];
    const values = drawsAt(change, turn);
    // Trading two draws keeps their sum, and anything else that is revealed of them together.
    const alike = (other) => other.turn === turn && !other.places && steps[turn].draws[other.place][0] === range;
    const partner = rng.below(4) ? null : rng.pick(draws.filter((other) => other !== secret && alike(other)));
    const before = values[place];
    if (!partner) values[place] = otherValue(before, range);
    else if (values[partner.place] === before && changesEqualsToo())
      values[place] = values[partner.place] = otherValue(before, range);
    else if (rng.below(2)) [values[place], values[partner.place]] = [values[partner.place], before];
    else [values[place], values[partner.place]] = [(before + 1) % range, (values[partner.place] + range - 1) % range];
    return partner ? [] : [secret];
  };
  /** A tie with another seat's input, or a number that is one off, which a wide range's draws hardly ever are. */
  const relatedChoices = (turn, seat, chosen) => {
    const { action, input } = unpacked(chosen[seat]);
    const earlier = steps.slice(Math.max(1, turn - chosen.length), turn).map(({ history }) => history.move);
    const others = Array.isArray(steps[turn].history.move) ? chosen : earlier;
    const ties = others.filter((one) => one !== chosen[seat] && one?.startsWith(action + BEFORE_INPUT));
    return [...ties, ...(Number.isInteger(input) ? [packed(action, input + (rng.below(2) ? 1 : -1))] : [])];
  };
  const changeChoice = (change, secret) => {
    const { turn, seat } = secret;
    const { legal, movers } = steps[turn - 1];
    const chosen = choicesAt(change, turn);
    const related = isRecord(unpacked(chosen[seat])) && rng.below(2) ? relatedChoices(turn, seat, chosen) : [];
    if (related.length > 0) {
      chosen[seat] = rng.pick(related);
      return [secret];
    }
    const traders = movers.filter((other) => chosen[other] !== chosen[seat] && legal[other].includes(chosen[seat]));
    const trader = rng.below(2) ? rng.pick(traders) : undefined;
    if (trader !== undefined) {
      [chosen[seat], chosen[trader]] = [chosen[trader], chosen[seat]];
      return [secret];
    }
    const choice = legal[seat][otherValue(Math.max(0, legal[seat].indexOf(chosen[seat])), legal[seat].length)];
    const equals = movers.filter((other) => chosen[other] === chosen[seat] && legal[other].includes(choice));
    const changed = equals.length > 1 && changesEqualsToo() ? equals : [seat];
    for (const one of changed) chosen[one] = choice;
    return changed.length > 1 ? [] : [secret];
  };

  /** One more difference on top of `earlier`, if any, made by the turn `focus`. Null if nothing can differ by then. */
  const change = (focus, earlier, drawsOnly) => {
    const [drawn, chosen] = [draws, drawsOnly ? [] : choices].map((all) => all.filter(({ turn }) => turn <= focus));
    if (drawn.length + chosen.length === 0) return null;
    const pool = chosen.length === 0 || (drawn.length > 0 && rng.below(2)) ? drawn : chosen;
    const recent = rng.below(4) ? [] : pool.filter(({ turn }) => turn >= focus - 1);
    const secret = likelySecret(recent.length > 0 ? recent : pool, focus);
    const made = { draws: new Map(earlier?.draws), choices: new Map(earlier?.choices), size: 1 + (earlier?.size ?? 0) };
    const changed = (secret.places ? swapPlaces : pool === drawn ? changeDraw : changeChoice)(made, secret, focus);
    return { ...made, secrets: earlier ? [] : changed };
  };
  return { change, otherValue };
}
