// Steps a game for the leak search, and records what each step drew, revealed and ran.
//
// A `history` is all that is needed to repeat a play: `{ deal, before, turn, move, forced }`. A `step` is its last
// step with the results. Nothing here gives a verdict: Python plays whatever is found again, as a match would.

// Work is counted in units of about ten microseconds.
const CHARS_PER_UNIT = 250;
const UNITS_PER_LOAD = 4; // Whatever the source's length, which a comment would change.
const CONDITIONS_PER_UNIT = 40;
const DRAWS_PER_UNIT = 4;
const ACTIONS_PER_UNIT = 15;

const CHOICE_CHARS_KEPT = 2e6;
const INPUTS_TRIED = 6; // Of each action, at each step.
// Here a choice with an input is one text, so that choices compare with ===. No id or JSON text has this half of a pair.
const BEFORE_INPUT = "\ud800";
const TOO_LARGE = Symbol("too large");

const packed = (action, input) => action + BEFORE_INPUT + JSON.stringify(input);
/** A copy, as `step` and a trace take it. */
function unpacked(move) {
  if (Array.isArray(move)) return move.map(unpacked);
  const [action, text] = move?.split(BEFORE_INPUT) ?? [null];
  return text === undefined || text === "null" ? action : { action, input: JSON.parse(text) };
}

const beforeOpening = (deal) => ({ history: { deal, turn: -1 }, text: null });
const choiceIn = (move, seat, step) => (step.legal[seat].length === 0 ? null : Array.isArray(move) ? move[seat] : move);
const sameItems = (one, other) => one.length === other.length && one.every((item, place) => item === other[place]);

/** The functions that instrument.py has the source call. Outcome `n` is a true condition, and `n + 1` a false one. */
function createProbes(host, outcomes) {
  const stamps = new Int32Array(outcomes);
  const bySite = new Map();
  let stamp = 0;
  let ran = [];
  let conditions = 0;
  const condition = (outcome, value) => {
    const reached = value ? outcome : outcome + 1;
    conditions++;
    if (stamps[reached] !== stamp) {
      stamps[reached] = stamp;
      ran.push(reached);
    }
    return value;
  };
  const noting = (site, name) => (argument) => {
    const call = host.current();
    const start = call.draws.length;
    const result = random[name](argument);
    call.drawCalls?.push({ site, start, end: call.draws.length, shuffled: name === "shuffle" ? [...argument] : null });
    return result;
  };
  const locate = (site, given) =>
    given === reveal
      ? createReveal(host.current, site)
      : { int: noting(site, "int"), choice: noting(site, "choice"), shuffle: noting(site, "shuffle") };
  const at = (site, given) => {
    if (given !== reveal && given !== random) return given;
    if (!bySite.has(site)) bySite.set(site, locate(site, given));
    return bySite.get(site);
  };
  return {
    functions: [condition, at],
    recordInto(list) {
      stamp++;
      ran = list;
    },
    conditionsRun: () => conditions,
  };
}

/** `source` is the game's own, or its instrumented form with so many `outcomes`. */
function createPlayer(host, { source, probeNames, outcomes, pure, simultaneous, hiddenTurns, task }) {
  const probes = createProbes(host, outcomes);
  const compiled = compile(source, probeNames.join());
  const factory = () => compiled(...probes.functions);
  const askedBefore = host.asked(); // `host.inputs` runs fresh instances of the game.
  let [knownChoices, knownChars] = [new Map(), 0]; // Most seats see the same in a twin as in its play.
  let work = 0;
  let game;
  let state;
  let untouched = null; // The step that `game` and `state` still stand for.

  const open = (step) => {
    if (untouched === step) return;
    game = host.load(false, factory);
    state = step.text && JSON.parse(step.text);
    untouched = pure ? step : null;
    work += UNITS_PER_LOAD + (step.text?.length ?? 0) / CHARS_PER_UNIT;
  };
  const finish = (result) => {
    if (host.current().broken) throw new Fault("ambient", "broke a rule");
    work++;
    return result;
  };
  const textOf = (value) => {
    const text = JSON.stringify(value);
    work += text.length / CHARS_PER_UNIT;
    return text;
  };

  /** Yields before the game's code runs, so that the caller can pause there and knows what was running. */
  function* take(from, move, forced = NOTHING_FORCED, openDraws = openStream) {
    const { deal } = from.history;
    const turn = from.history.turn + 1;
    const history = { deal, before: from.history, turn, move, forced, draws: null };
    yield history;
    const ran = [];
    probes.recordInto(ran);
    open(from);
    untouched = null;
    const call = Object.assign(host.current(), { draws: [], drawCalls: [], reveals: [], locates: outcomes > 0 });
    const { draws, drawCalls, reveals } = call;
    call.draw = openDraws([deal.key, turn, forced], draws);
    const { init, step } = game;
    const { players } = deal;
    const outcome = finish(turn === 0 ? { state: init(deal.argument, { players }) } : step(state, copyOf(move)));
    Object.assign(call, { draw: null, reveals: null });
    if (forced.length > 0) history.draws = draws;
    work += draws.length / DRAWS_PER_UNIT + reveals.length / 2;
    const [text, rewards, terminal] = [textOf(outcome.state), outcome.rewards, outcome.terminal === true];
    if (turn > 0 && rewards.length !== players) throw new Fault("rewards", "are not one for each seat");
    return {
      history,
      text,
      rewards,
      terminal,
      draws,
      drawCalls,
      reveals,
      ran,
      ids: null,
      legal: null,
      movers: null,
      seen: [],
    };
  }
  const copyOf = (move) => (host.hasInputs() ? unpacked(move) : simultaneous ? [...move] : move);

  const ask = (step, name, seat) => {
    open(step);
    const view = game[name];
    return finish(view(state, seat));
  };
  /** Adds every seat's legal `ids`, its `legal` choices, and the observations of `seats`. */
  const look = (step, seats) => {
    probes.recordInto(step.ran);
    for (const seat of seats) step.seen[seat] ??= textOf(ask(step, "observe", seat));
    if (step.legal || step.terminal) return step;
    step.legal = step.history.deal.seats.map((seat) => [...ask(step, "legal_actions", seat)]);
    step.movers = step.history.deal.seats.filter((seat) => step.legal[seat].length > 0);
    for (const seat of step.movers) work += step.legal[seat].length / ACTIONS_PER_UNIT;
    if (step.movers.length === 0 || (step.movers.length > 1 && !simultaneous)) throw new Fault("turns", "are broken");
    step.ids = step.legal;
    if (host.hasInputs()) step.legal = step.ids.map((ids, seat) => (ids.length > 0 ? withInputs(step, seat) : ids));
    return step;
  };

  /** A proof needs every input. A sample gives one schema the same few in a play and in its twins. */
  const withInputs = (step, seat) => {
    step.seen[seat] ??= textOf(ask(step, "observe", seat));
    const [seen, ids, { deal, turn }] = [step.seen[seat], step.ids[seat], step.history];
    const seed = task === "prove" ? 0 : deal.key[0] + turn;
    const key = `${seed} ${seen} ${JSON.stringify(ids)}`;
    if (!knownChoices.has(key)) {
      if (knownChars > CHOICE_CHARS_KEPT) [knownChoices, knownChars] = [new Map(), 0];
      knownChoices.set(key, choicesOf(seen, ids, seed));
      knownChars += key.length + knownChoices.get(key).join().length + 200;
    }
    return knownChoices.get(key);
  };
  const choicesOf = (seen, ids, seed) => {
    const schemas = finish(host.inputs.schemasOf(seen, ids));
    return ids.flatMap((action) => {
      if (!Object.hasOwn(schemas, action)) return [action];
      const found = finish(
        task === "prove"
          ? host.inputs.findAll(seen, action, schemas[action])
          : host.inputs.find(seen, action, schemas[action], createFractions(seed), INPUTS_TRIED).found,
      );
      if (!found) throw TOO_LARGE;
      if (found.length === 0) throw new Fault("inputs", "left a legal action with no input");
      work += 3 * found.length;
      return found.map((input) => packed(action, input));
    });
  };
  /** A choice from another play may have an input that is accepted here, and was not among those drawn. */
  const mayChoose = (step, choice, seat) => {
    if (choice === null) return step.legal[seat].length === 0;
    if (step.legal[seat].includes(choice)) return true;
    const [action, text] = choice.split(BEFORE_INPUT);
    if (text === undefined || !step.ids[seat].includes(action)) return false;
    const [schema] = Object.values(host.inputs.schemasOf(step.seen[seat], [action]));
    const [input, refusal] = finish(
      schema ? host.inputs.judge(step.seen[seat], action, schema, JSON.parse(text)) : [null, true],
    );
    return !refusal && JSON.stringify(input) === text;
  };

  /** The move in which each mover makes `choose(seat)`. */
  const moveOf = ({ legal, movers }, choose) =>
    simultaneous ? legal.map((actions, seat) => (actions.length > 0 ? choose(seat) : null)) : choose(movers[0]);

  /**
   * Plays on one live state, which is several times as fast as copying it, to find histories that run rare code. Such a
   * play may differ from a real one, so it proves nothing, and its errors are not the game's.
   */
  function* scout(deal, choose, fraction, noteAndGoOn) {
    untouched = null;
    const { init, step, observe, legal_actions } = host.load(false, factory);
    const { players, seats } = deal;
    let { history } = beforeOpening(deal);
    work += UNITS_PER_LOAD;
    for (let turn = 0, live, move; ; turn++) {
      history = { deal, before: history, turn, move, forced: NOTHING_FORCED, draws: null };
      yield history;
      const [ran, draws] = [[], []];
      probes.recordInto(ran);
      const call = Object.assign(host.current(), { draws, draw: openStream([deal.key, turn, NOTHING_FORCED], draws) });
      try {
        const outcome = turn === 0 ? { state: init(deal.argument, { players }) } : step(live, copyOf(move));
        live = outcome.state;
        if (outcome.terminal) return;
        const seen = seats.map((seat) => observe(live, seat));
        const legal = seats.map((seat) => legal_actions(live, seat));
        const movers = seats.filter((seat) => legal[seat].length > 0);
        move = moveOf({ legal, movers }, (seat) => {
          const action = choose(legal[seat]);
          if (!host.hasInputs()) return action;
          const choice = finish(host.inputs.drawChoice(textOf(seen[seat]), [action], fraction));
          return choice === action ? action : packed(action, choice.input);
        });
        for (const seat of movers) work += legal[seat].length / ACTIONS_PER_UNIT;
      } catch {
        return;
      } finally {
        call.draw = null;
        work += 2 + 2 * players + draws.length / DRAWS_PER_UNIT;
      }
      if (!noteAndGoOn(history, ran)) return;
    }
  }

  return {
    take,
    look,
    scout,
    moveOf,
    mayChoose,
    work: () =>
      work + (host.asked() - askedBefore) * (UNITS_PER_LOAD + 2) + probes.conditionsRun() / CONDITIONS_PER_UNIT,
    sameView: (one, other, seat) =>
      one.seen[seat] === other.seen[seat] &&
      one.rewards?.[seat] === other.rewards?.[seat] &&
      sameItems(one.ids[seat], other.ids[seat]) &&
      (hiddenTurns || sameItems(one.movers, other.movers)),
    board(observation) {
      untouched = null;
      const { render } = host.load(false, factory);
      work += 4 * UNITS_PER_LOAD;
      const { html, css } = finish(render(JSON.parse(observation)));
      return textOf([html, css]);
    },
  };
}

const revealsTo = (step, seat) => step.reveals.filter(([, , seats]) => !seats || seats.includes(seat));

function historiesTo(last) {
  const histories = [];
  for (let history = last; history.turn >= 0; history = history.before) histories.push(history);
  return histories.reverse();
}

/** As a trace takes it: the moves, and `[turn, place, value]` for each draw that is not the seed's own. */
function describePlay(last) {
  const histories = historiesTo(last);
  const draws = histories.flatMap(({ deal, turn, forced, draws: made }) => {
    // A step that did not return has no record of what it drew.
    if (!made) return forced.flatMap((value, place) => (value === null ? [] : [[turn, place, value]]));
    const own = openStream([deal.key, turn, NOTHING_FORCED], []);
    return made.flatMap(([range, value], place) => (own(range) === value ? [] : [[turn, place, value]]));
  });
  const { seed, players } = last.deal;
  return { seed, players, actions: histories.slice(1).map((history) => unpacked(history.move)), draws };
}
